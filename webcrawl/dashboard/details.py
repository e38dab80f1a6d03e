"""What the dashboard's panel opens: a URL, a site, or some of the URLs that have one reason."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from heapq import nlargest
from itertools import chain, islice
from typing import Any

from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason, State
from webcrawl.operate.explaining import explain
from webcrawl.operate.listing import list_urls
from webcrawl.operate.lookup import Archive
from webcrawl.operate.subjects import require_host
from webcrawl.policy.urls import site_of
from webcrawl.report.hosts import host_row
from webcrawl.report.site_digest import why
from webcrawl.report.site_totals import SiteTotals
from webcrawl.report.sites import SiteRow
from webcrawl.report.status import ReasonRow
from webcrawl.report.workers import living_workers

_SAMPLES = 20
_SAMPLED_SITES = 10
_HOSTS = 10


def of_url(crawl: Crawl, url: str) -> dict[str, Any]:
    found, title = explain(crawl, url), None
    if found.captures:
        with suppress(CrawlError):  # the page's file may be on another machine
            title = Archive(crawl).get(found.url).read().about.get("title")
    return asdict(found) | {"title": title}


def of_site(crawl: Crawl, host: str, sites: list[SiteRow]) -> dict[str, Any]:
    """A site with no seed has no row, but it has hosts and URLs."""
    store, site = crawl.store, site_of(require_host(host))
    totals, backlogs = SiteTotals(crawl.steering), Counter[str]()
    for record, counts in store.hosts_of([site]):
        totals.add(record, counts)
        backlogs[record.name] = record.backlog
    busiest = map(store.find_host, nlargest(_HOSTS, +backlogs, key=backlogs.__getitem__))
    row = next((row for row in sites if row.site == site), None)
    return {
        "site": site,
        "row": row and asdict(row) | {"why": why(row, crawl.now())},
        "is_running": bool(living_workers(store)),
        "hosts": [asdict(host_row(store, host, crawl.options)) for host in busiest if host],
        "reasons": [
            asdict(ReasonRow(*key, n, key[1].phrase)) for key, n in totals.urls.most_common()
        ],
    }


def samples(
    crawl: Crawl, state: str, reason: str, site: str, sites: list[SiteRow]
) -> dict[str, Any]:
    """With no state, the URLs that wait on a host that fails for the reason are among them."""
    try:
        states, cause = [State(state)] if state else [], Reason(reason)
    except ValueError as error:
        raise CrawlError(str(error)) from None
    places = (
        [require_host(site)]
        if site
        else list(islice(_sites_with(crawl, state, cause, sites), _SAMPLED_SITES))
    )
    each = max(_SAMPLES // max(len(places), 1), 1)
    rows: list[dict[str, Any]] = []
    for hosts in [[place] for place in dict.fromkeys(places)] or [[]]:
        found = list_urls(crawl, states, [cause], hosts, seeds=False)
        if hosts and not states:
            held_up = list_urls(crawl, [State.QUEUED], [], hosts, seeds=False)
            host = crawl.store.find_host(hosts[0])
            found = chain(found, held_up if host and host.failure else ())
        rows += islice(found, each)
    return {"meaning": cause.phrase, "urls": list({row["url"]: row for row in rows}.values())}


def _sites_with(crawl: Crawl, state: str, reason: Reason, sites: list[SiteRow]) -> Iterator[str]:
    """Hosts and sites that are known to have such URLs, which spares a scan of the whole store."""
    if not state:
        yield from (host.name for host in crawl.store.failing_hosts(reason))
    if state in ("", State.PARKED):
        yield from (host.name for host in crawl.store.parked_hosts(reason))
    wanted = f"{state} {reason}"
    yield from (
        row.site for row in sites if not row.moved_to and any(k.endswith(wanted) for k in row.urls)
    )
