"""Rows of URLs, streamed from the store."""

from collections.abc import Collection, Iterator
from typing import Any

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason, State
from webcrawl.operate.subjects import is_under
from webcrawl.policy.urls import site_of
from webcrawl.report.effective_status import PENDING, STEERED, EffectiveStatuses, final_record

COLUMNS = ("url", "state", "reason", "detail", "depth", "attempts", "fetched_at", "target")


def list_urls(
    crawl: Crawl,
    *,
    states: Collection[State] = (),
    reasons: Collection[Reason] = (),
    hosts: Collection[str] = (),
    seeds: bool = False,
) -> Iterator[dict[str, Any]]:
    """A seed's outcome is that of the end of its redirects, which is then its `target`."""
    store, statuses, names = (
        crawl.store,
        EffectiveStatuses(crawl.store, crawl.steering),
        list(hosts),
    )
    # The store's filters know nothing of parked hosts and redirects, so they only narrow.
    may_be_pending = not {State.QUEUED, State.PARKED, State.REFUSED}.isdisjoint(states)
    is_of_hosts = not {*STEERED, *store.counts().parked_hosts}.isdisjoint(reasons)
    for record in store.urls(
        states=() if seeds else {*states, *(PENDING if may_be_pending else ())},
        reasons=() if seeds or is_of_hosts else reasons,
        sites={site_of(name) for name in names},
        seeds_only=seeds,
    ):
        if names and not is_under(record.host, names):
            continue
        last = final_record(store, record) if seeds else record
        state, reason, detail = statuses.of(last)
        if (states and state not in states) or (reasons and reason not in reasons):
            continue
        captures = last.meta.captures
        fetched_at = captures[-1].date if captures else None
        target = record.meta.target if last is record else last.url
        cells = record.url, state, reason, detail, record.depth, last.attempts, fetched_at, target
        yield dict(zip(COLUMNS, cells, strict=True))
