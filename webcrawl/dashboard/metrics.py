"""A status in Prometheus's format. No label grows with the hosts or URLs of a crawl."""

from collections.abc import Iterator
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from webcrawl.report.status import Status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_COUNTERS = {
    "pages": ("pages", "Pages kept"),
    "documents": ("documents", "Texts kept"),
    "changed": ("changed_pages", "Revisits that found a change"),
    "unchanged": ("unchanged_pages", "Revisits that found none"),
    "requests": ("requests", "Requests sent, robots.txt and retries included"),
    "failures": ("failures", "Failed attempts"),
    "bytes": ("received_bytes", "Body bytes received"),
}


class Metrics(NamedTuple):
    """Presents one status to prometheus_client as metric families."""

    status: Status

    def collect(self) -> Iterator[Metric]:
        status = self.status
        for total, (name, meaning) in _COUNTERS.items():
            yield CounterMetricFamily(f"webcrawl_{name}", meaning, status.totals[total])
        living = [worker for worker in status.workers if worker.is_alive]
        silent = len(status.workers) - len(living)
        for name, meaning, value in (
            ("workers", "Workers that are reporting", len(living)),
            ("silent_workers", "Workers that have fallen silent", silent),
            ("requests_in_flight", "Requests in flight", sum(w.in_flight for w in living)),
            ("held_hosts", "Hosts that workers hold", sum(w.hosts for w in living)),
            ("paused", "1 while the operator has paused the crawl", status.is_paused),
            ("stalled", "1 while workers run and no host gives pages", status.phase == "stalled"),
            ("network_outage", "1 while our own network seems down", status.outage),
            ("free_disk_bytes", "The least free space of any worker's folder", status.free_disk),
            ("time_left_seconds", "Estimate for what is queued", status.seconds_left),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"webcrawl_{name}", meaning, value)

        states = GaugeMetricFamily("webcrawl_urls", "URLs by state", labels=["state"])
        for state, urls in status.states.items():
            states.add_metric([state], urls)
        reasons = GaugeMetricFamily(
            "webcrawl_urls_by_reason", "URLs by state and reason", labels=["state", "reason"]
        )
        for row in status.reasons:
            reasons.add_metric([row.state, row.reason], row.urls)
        yield from (states, reasons)
        for name, meaning, by_reason in (
            ("parked_hosts", "Parked hosts", status.parked_hosts),
            ("failing_hosts", "Hosts that fail, and are still being tried", status.failing_hosts),
        ):
            family = GaugeMetricFamily(f"webcrawl_{name}", meaning, labels=["reason"])
            for reason, hosts in by_reason.items():
                family.add_metric([reason], hosts)
            yield family
