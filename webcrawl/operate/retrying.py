"""Giving dead, parked and cut URLs another chance, without waiting for the next run."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.requeue import refilter
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.operate.presence import POLL_SECONDS, as_worker
from webcrawl.operate.reading import batches
from webcrawl.operate.subjects import find_typed
from webcrawl.policy.health import recover
from webcrawl.policy.urls import is_under, site_of
from webcrawl.store.protocol import Batch

# These would only be parked again, or their hosts have asked us to stay away.
NOT_BY_RETRY = {
    Reason.BLOCKED: "use unblock",
    Reason.PAUSED: "use resume",
    Reason.SITE_BUDGET: "set a higher max_pages_per_site",
    Reason.PAGE_BUDGET: "set a higher max_pages",
    Reason.LOW_TRUST: "add the site as a seed, or match it in allow_traps",
    Reason.SCROLL_LIMIT: "crawl with a higher max_scrolls or scroll_timeout, and --recrawl once",
    Reason.NEEDS_LOGIN: "crawl again, with the credentials in the seed",
    Reason.CRAWL_DELAY: "set a delay as long in host_overrides",
    Reason.RETRY_AFTER: "the host is tried again when the pause that it asked for is over",
}
_SET_ASIDE = (State.DEAD, State.PARKED, State.REFUSED)
_STEP = 2000
_HANDOVER_SECONDS = 40.0  # a host's holder first waits for responses


def retry(crawl: Crawl, urls: list[str], hosts: list[str], reasons: list[Reason]) -> Counter[str]:
    """Counts the `urls` queued, the `hosts` revived, and the URLs that a rule `still_refuses`."""
    for reason in NOT_BY_RETRY.keys() & reasons:
        raise CrawlError(f"retry does not lift {reason}: {NOT_BY_RETRY[reason]}")
    counts: Counter[str] = Counter()
    if urls:
        named = [_known(crawl, url) for url in urls]
        _revive(crawl, {record.host for record in named}, counts, _disallowing(named))
        _requeue(crawl, [record for record in named if record.state in _SET_ASIDE], counts)
    if urls and not hosts and not reasons:
        return counts
    parked = (
        host.name
        for reason in crawl.store.counts().parked_hosts.keys() - NOT_BY_RETRY.keys()
        if not reasons or reason in reasons
        for host in crawl.store.parked_hosts(reason)
        if not hosts or is_under(host.name, hosts)
    )
    for some_hosts in batches(parked, _STEP):
        _revive(crawl, some_hosts, counts)
    for step in batches(_chosen(crawl, hosts, reasons), _STEP):
        _revive(crawl, {record.host for record in step}, counts, _disallowing(step))
        _requeue(crawl, step, counts)
    return counts


def requeue(crawl: Crawl, records: list[UrlRecord]) -> int:
    """Filter the URLs again by today's rules, and commit. Returns how many were queued."""
    if revisions := refilter(crawl, FrontQueues(crawl, {}), records):
        crawl.store.commit(None, Batch(revisions=revisions))
    return sum(revision.becomes.state is State.QUEUED for revision in revisions)


def _known(crawl: Crawl, url: str) -> UrlRecord:
    if record := find_typed(crawl, url):
        return record
    raise CrawlError(f"the crawl has not seen {url}; add makes it a seed")


def _chosen(crawl: Crawl, hosts: list[str], reasons: Collection[Reason]) -> Iterator[UrlRecord]:
    """Refusals only if their reason is named, or if they are a named host's traps."""
    states = _SET_ASIDE if reasons or hosts else (State.DEAD, State.PARKED)
    for record in crawl.store.urls(states=states, reasons=reasons, sites=set(map(site_of, hosts))):
        is_meant = reasons or record.state is not State.REFUSED or record.reason is Reason.TRAP
        is_of_hosts = not hosts or is_under(record.host, hosts)
        if is_meant and is_of_hosts and record.reason not in NOT_BY_RETRY:
            yield record


def _requeue(crawl: Crawl, records: list[UrlRecord], counts: Counter[str]) -> None:
    for record in records:
        if record.reason is Reason.TRAP:
            record.meta.is_listed = True  # like a sitemap's entry, exempt from a learned cut
        record.meta.is_wanted |= record.reason is Reason.VARIANT
    queued = requeue(crawl, records)
    counts.update(urls=queued, still_refuses=len(records) - queued)


def _disallowing(records: list[UrlRecord]) -> set[str]:
    return {record.host for record in records if record.reason is Reason.ROBOTS}


def _revive(
    crawl: Crawl, names: Iterable[str], counts: Counter[str], rereading: Collection[str] = ()
) -> None:
    """Only a host's holder may change it, so each is leased for a moment.

    The hosts in `rereading` are to read robots.txt again, as its stored copy would refuse again.
    """
    store = crawl.store
    left = {host.name for host in map(store.find_host, names) if host and _was_given_up(host)}
    counts["hosts"] += len(left)
    if not (left := left.union(rereading)):
        return
    deadline = time.monotonic() + _HANDOVER_SECONDS
    with as_worker(store, "retry") as worker:
        while left:
            if held := store.lease_named(worker, left):
                released = [host.name for host in held]
                hosts = [_revived(host, rereads=host.name in rereading) for host in held]
                store.commit(worker, Batch(hosts=hosts, released=released))
                left.difference_update(released)
            elif time.monotonic() > deadline:
                raise CrawlError(f"a worker holds {min(left)}, and did not hand it over")
            else:
                time.sleep(POLL_SECONDS)


def _was_given_up(host: HostRecord) -> bool:
    if host.parked:
        return host.parked not in NOT_BY_RETRY
    return any(health.gave_up_at for health in host.state.health.values())


def _revived(host: HostRecord, *, rereads: bool) -> HostRecord:
    for health in host.state.health.values():
        recover(health)
    host.state.failing_origin = ""
    parked = host.parked if host.parked in NOT_BY_RETRY else None
    stale = {origin: replace(rules, read_at=0.0) for origin, rules in (host.rules or {}).items()}
    return replace(host, parked=parked, rules=stale if rereads else None)
