"""A status, as lines for a terminal."""

from collections.abc import Iterator

from webcrawl.model.reasons import State
from webcrawl.report.status import Status
from webcrawl.report.wording import columns, counted, size, span

_PHASES = {
    "running": "Running.",
    "paused": "Paused; `webcrawl resume` goes on.",
    "stopped": "Stopped; `webcrawl crawl` goes on.",
    "finished": "Finished.",
}


def status_lines(status: Status) -> Iterator[str]:
    left = status.seconds_left and f" About {span(status.seconds_left)} left for what is queued."
    yield _PHASES[status.phase] + (left or "")
    if status.outage:
        yield "Our own network seems to be down."
    elif status.bottleneck:
        yield f"Bottleneck: {status.bottleneck}. {status.advice}"
    if status.unread_seeds:
        yield f"{counted(status.unread_seeds, 'seed')} not read yet."
    yield from ("", *_figures(status))
    yield from ("", "URLs", *_urls(status))
    if status.hosts:
        yield from ("", "Hosts", *_hosts(status))
    if status.workers:
        yield from ("", "Workers", *_workers(status))
    paused = ["the crawl"] * status.is_paused + status.paused_hosts
    for title, subjects in (("Blocked", status.blocked), ("Paused", paused)):
        if subjects:
            more = f" and {len(subjects) - 10:,} more" if len(subjects) > 10 else ""
            yield from ("", f"{title}: {', '.join(subjects[:10])}{more}")


def _figures(status: Status) -> list[str]:
    totals, rates, is_running = status.totals, status.rates, status.phase == "running"
    rows = [
        [name, f"{totals[key]:,}", f"{rates[key]:.1f}/s" if is_running and key in rates else ""]
        for name, key in (
            ("pages", "pages"),
            ("texts", "documents"),
            ("requests", "requests"),
            ("errors", "failures"),
        )
    ]
    if revisits := totals["changed"] + totals["unchanged"]:
        rows.append(["revisits", f"{revisits:,}", f"{totals['changed']:,} changed"])
    rows.append(["received", size(totals["bytes"]), f"{size(rates['bytes'])}/s" * is_running])
    if status.free_disk is not None:
        rows.append(["free disk", size(status.free_disk), ""])
    return columns(rows, right=(1, 2))


def _urls(status: Status) -> list[str]:
    rows = []
    for state, urls in status.states.items():
        if urls or state is State.QUEUED:
            rows.append([state, f"{urls:,}", ""])
        rows += [
            [f"  {row.reason}", f"{row.urls:,}", row.meaning]
            for row in status.reasons
            if row.state is state and state is not State.QUEUED
        ]
    return columns(rows, right=(1,))


def _hosts(status: Status) -> list[str]:
    rows = []
    for host in status.hosts:
        wait = f"parked: {host.waits_for}" if host.parked else f"waits for {host.waits_for}"
        if host.next_in >= 1:
            wait += f", {span(host.next_in)} more"
        rows.append([host.host, counted(host.urls, "URL"), wait])
    unnamed = sum(status.parked_hosts.values()) - sum(bool(host.parked) for host in status.hosts)
    return columns(rows, right=(1,)) + [f"  and {unnamed:,} more parked"] * (unnamed > 0)


def _workers(status: Status) -> list[str]:
    return columns(
        [
            [
                f"{worker.machine} pid {worker.pid}",
                f"seen {span(worker.silent_for)} ago" + ("" if worker.is_alive else " (silent)"),
                counted(worker.hosts, "host"),
                f"{worker.in_flight:,} in flight",
                f"{worker.pages_per_second:.1f} pages/s",
            ]
            for worker in status.workers
        ]
    )
