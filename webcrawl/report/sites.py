"""What each seed's site gave, and why the rest is missing.

The figures come from the counters that the store keeps for each host. Only for a site with no page
is a URL read: its seed, to see where that led.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import WITHOUT_DOCUMENT, Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.policy.scope import ADOPTED_SITE_PAGES, PrefixSource, site_prefix
from webcrawl.policy.urls import site_of
from webcrawl.report.effective_status import final_records, next_try
from webcrawl.report.remedy import Remedies
from webcrawl.report.site_totals import Gap, SiteTotals
from webcrawl.report.verdicts import MOVED, RULES, Rule, Verdict
from webcrawl.report.wording import counted, with_detail
from webcrawl.report.workers import living_workers

_STEP = 1000


@dataclass(slots=True)
class SiteRow:
    """One row of `webcrawl sites`. Its fields are those of the JSON."""

    site: str
    verdict: Verdict = Verdict.COMPLETE
    pages: int = 0
    documents: int = 0
    requests: int = 0
    refused: int = 0
    dead: int = 0
    left: int = 0
    missing: int = 0  # those of the refused, dead and left URLs that count against `complete`
    sitemap_urls: int | None = None
    sitemap_held: int | None = None
    reason: Reason | None = None
    detail: str = ""
    next_try: float | None = None  # Unix time
    moved_to: str | None = None
    remedy: str = ""
    urls: dict[str, int] = field(default_factory=dict)  # by state and reason

    def severity(self) -> tuple[bool, bool, float, int]:
        """Trouble ranks above a site that only needs time; then the share that is missing."""
        share = self.missing / (self.missing + self.pages) if self.pages else 1.0
        return self.verdict.is_trouble, self.verdict is not Verdict.COMPLETE, share, self.missing


def seeds_by_site(
    crawl: Crawl, only: Collection[str] = (), most_hosts: int | None = None
) -> dict[str, list[UrlRecord]]:
    """One seed for each host that has any."""
    seeds: dict[str, list[UrlRecord]] = {}
    for seed in islice(crawl.store.first_seeds(), most_hosts):
        site = site_of(seed.host)
        if not only or site in only:
            seeds.setdefault(site, []).append(seed)
    return seeds


def read_sites(crawl: Crawl, seeds: dict[str, list[UrlRecord]]) -> Iterator[SiteRow]:
    reader, sites = _Reader(crawl), iter(seeds.items())
    while step := dict(islice(sites, _STEP)):
        yield from reader.rows(step)


class _Reader:
    """Makes the rows of many sites with a few calls to the store."""

    def __init__(self, crawl: Crawl) -> None:
        self._store, options = crawl.store, crawl.options
        is_spent = crawl.store.counts().has_reached(options.max_pages)
        self._new_totals = partial(SiteTotals, crawl.steering, is_spent, options.max_pages_per_site)
        self._is_running = bool(living_workers(crawl.store))
        self._remedies = Remedies(crawl, is_running=self._is_running)

    def rows(self, seeds: dict[str, list[UrlRecord]]) -> Iterator[SiteRow]:
        totals = self._totals(seeds, {seed.host for some in seeds.values() for seed in some})
        barren = [site for site in seeds if not totals[site].pages]
        ends = final_records(self._store, [seeds[site][0] for site in barren])
        end_of = dict(zip(barren, ends, strict=True))
        moves = {
            site: end
            for site, end in end_of.items()
            if site_of(end.host) != site and not totals[site].missing
        }
        sources = self._store.prefixes({site_prefix(site_of(end.host)) for end in moves.values()})
        taken_up = [end for end in moves.values() if site_prefix(site_of(end.host)) in sources]
        new = self._totals({site_of(end.host) for end in taken_up}, {e.host for e in taken_up})
        for site in seeds:
            row, end = _figures(site, totals[site]), end_of.get(site)
            if end and site in moves:
                new_site = site_of(end.host)
                source = sources.get(site_prefix(new_site))
                yield self._moved(row, end, new[new_site] if source else None, source)
            else:
                yield self._judged(row, totals[site], site, end or seeds[site][0])

    def _totals(self, sites: Collection[str], seed_hosts: set[str]) -> dict[str, SiteTotals]:
        totals = {site: self._new_totals() for site in sites}
        for host, counts in self._store.hosts_of(sites):
            totals[site_of(host.name)].add(host, counts, has_seed=host.name in seed_hosts)
        return totals

    def _moved(
        self, old: SiteRow, end: UrlRecord, totals: SiteTotals | None, source: int | None
    ) -> SiteRow:
        """The seed led to another site, of which the crawl took one page, or else `totals`."""
        if totals is None:
            host = self._store.find_host(end.host) or HostRecord(end.host)
            host.state.requests = 0  # they are shared with every seed that leads there
            totals = self._new_totals()
            totals.add(host, {(end.state, end.reason, end.flags): 1}, has_seed=True)
        has_own_row = source == PrefixSource.SEED
        row = old if has_own_row else _figures(old.site, totals)
        row.requests += 0 if has_own_row else old.requests
        self._judged(row, totals, site_of(end.host), end)
        row.moved_to, note = end.url, f"it leads to {end.url}"
        is_at_limit = row.reason is Reason.SITE_BUDGET and row.pages == ADOPTED_SITE_PAGES
        if has_own_row:
            note += ", whose site has a row of its own"
        elif row.verdict is Verdict.COMPLETE or is_at_limit:
            row.verdict, row.remedy = MOVED.verdict, self._remedies.of(MOVED, row.site, end.url, [])
            note += ", where the crawl went on" if source else ", and only that page was taken"
            row.detail = row.detail if source else ""
        row.detail = "; ".join(filter(None, [note, row.detail]))
        return row

    def _judged(self, row: SiteRow, totals: SiteTotals, site: str, seed: UrlRecord) -> SiteRow:
        """`seed` is the end of its redirects if the site gave no page."""
        if not (gaps := totals.gaps()):
            row.verdict = Verdict.COMPLETE if totals.pages else Verdict.NOT_FOUND
            row.detail = _notes(totals) if totals.pages else f"no page: {seed.reason.phrase}"
            return row
        by_verdict = defaultdict(list)
        for gap in sorted(gaps, key=lambda gap: (gap.holds_queue, gap.urls), reverse=True):
            if not totals.pages and gap.reason is seed.reason and not gap.detail:
                gap.detail = seed.meta.detail
            by_verdict[_rule_for(gap, totals).verdict].append(gap)
        row.verdict, main = max(by_verdict.items(), key=lambda item: _weight(item[1]))
        gap, row.missing = main[0], sum(gap.urls for gap in gaps)
        row.reason = None if gap.reason is Reason.LINK else gap.reason
        row.detail = _described(gap, main, site)
        if gap.has_next_try and (self._is_running or gap.host.wakes):
            row.next_try = round(max(next_try(self._store, gap.host), self._store.now()), 1)
        row.remedy = self._remedies.of(_rule_for(gap, totals), site, seed.url, main)
        return row


def _figures(site: str, totals: SiteTotals) -> SiteRow:
    row = SiteRow(site, pages=totals.pages, documents=totals.documents, requests=totals.requests)
    for (state, reason), urls in totals.urls.most_common():
        row.urls[f"{state} {reason}"] = urls
        if state is State.REFUSED:
            row.refused += urls
        elif state is State.DEAD:
            row.dead += urls
        elif state is not State.DONE:
            row.left += urls
    if totals.in_sitemap:
        row.sitemap_urls, row.sitemap_held = totals.in_sitemap, totals.held_of_sitemap
    return row


def _rule_for(gap: Gap, totals: SiteTotals) -> Rule:
    rule = RULES[gap.reason]
    if rule.verdict is Verdict.DOWN and totals.pages and not gap.holds_queue:
        return rule._replace(verdict=Verdict.FAILING)  # just one port or subdomain is down
    has_answered = any(health.answered for health in gap.host.state.health.values())
    if gap.reason is Reason.TIMEOUT and not (totals.pages or has_answered):
        return RULES[Reason.CONNECT_FAILED]
    if gap.reason is Reason.CLIENT_ERROR and gap.detail == "HTTP 403":  # only a seed's gap has it
        return RULES[Reason.CHALLENGED]
    return rule


def _weight(gaps: list[Gap]) -> tuple[bool, int]:
    return gaps[0].holds_queue, sum(gap.urls for gap in gaps)


def _described(gap: Gap, gaps: list[Gap], site: str) -> str:
    alike = [other for other in gaps if other.reason is gap.reason]
    urls, host = counted(sum(other.urls for other in alike), "URL"), gap.host.name
    if host != site and all(other.host is gap.host for other in alike):
        urls += f" on {host}"
    phrase = "not fetched yet" if gap.reason is Reason.LINK else gap.reason.phrase
    return f"{urls}: {with_detail(phrase, gap.detail if gap.detail != host else '')}"


def _notes(totals: SiteTotals) -> str:
    """What a complete site's figures would leave the reader to wonder about."""
    notes = []
    textless = Counter({reason: totals.urls[State.DONE, reason] for reason in WITHOUT_DOCUMENT})
    [(reason, pages)] = textless.most_common(1)
    if pages and not totals.documents:
        notes.append(f"{counted(pages, 'page')} {reason.phrase}")
    if totals.pages == 1:
        notes.append("it gave only one page")
    if totals.was_rendered:
        notes.append('rendered, so pages behind any button but "load more" are not known')
    if aside := sum(gap.urls for gap in totals.incidental):
        notes.append(f"{counted(aside, 'incidental URL')} refused")
    return "; ".join(notes)
