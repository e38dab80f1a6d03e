"""`verify --expect`: which URLs of a list the archive lacks, and why."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.model.reasons import NOT_THE_PAGE, Reason, State
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.operate.lookup import Archive
from webcrawl.operate.reading import batches
from webcrawl.operate.subjects import likeliest_spelling
from webcrawl.policy.urls import (
    host_of,
    prerequisite_id,
    resolve,
    resolve_with_route,
    site_of,
    url_id,
)
from webcrawl.report.effective_status import final_records
from webcrawl.report.remedy import command
from webcrawl.report.sites import read_sites, seeds_by_site
from webcrawl.report.verdicts import Verdict
from webcrawl.seeds.listing import BadLine
from webcrawl.seeds.reader import Seed, read_url_list

logger = logging.getLogger(__name__)

_STEP = 1000
_NEVER_SEEN = "never_seen"


@dataclass
class MissingUrl:
    """Its fields are those of the JSON."""

    url: str
    state: State | None  # None if the crawl has never seen it
    reason: str
    why: str
    remedy: str = ""


@dataclass
class Expectation:
    """How a list of URLs compares with the archive."""

    expected: int = 0
    redirected: int = 0  # of those that are held
    skipped_lines: int = 0
    missing: list[MissingUrl] = field(default_factory=list)


def read_expected(paths: list[str]) -> list[Iterator[Seed | BadLine]]:
    """Raises CrawlError at once for an unusable file, since the check of the files takes long."""
    return [read_url_list(Path(path).expanduser()) for path in paths]


def compare(
    crawl: Crawl, lists: list[Iterator[Seed | BadLine]], damaged: Collection[str]
) -> Expectation:
    """`damaged` names the files at fault. A URL that is listed twice counts once."""
    result, archive, seen = Expectation(), Archive(crawl), set[UrlId]()
    for step in batches(_spellings(crawl, lists, result), _STEP):
        known = crawl.store.find_urls({url_id(url) for urls in step for url in urls})
        known |= _prerequisites_among(crawl, [url for urls in step for url in urls], known)
        records = []
        for urls in step:
            url = next((url for url in urls if url_id(url) in known), None)
            url = url or likeliest_spelling(crawl.store, urls)
            if url_id(url) not in seen:
                seen.add(url_id(url))
                if record := known.get(url_id(url)):
                    records.append(record)
                else:
                    result.missing.append(_explained(crawl, url, url))
        for record, end in zip(records, final_records(crawl.store, records), strict=True):
            if missing := _lack(crawl, archive, record, end, damaged):
                result.missing.append(missing)
            else:
                result.redirected += end is not record
    result.expected = len(seen)
    _blame_sites(crawl, [url for url in result.missing if url.reason == _NEVER_SEEN])
    return result


def _prerequisites_among(
    crawl: Crawl, urls: list[str], known: dict[UrlId, UrlRecord]
) -> dict[UrlId, UrlRecord]:
    """For the URLs that have no capture under their own id."""
    lacking = (u for u in urls if url_id(u) not in known or not known[url_id(u)].meta.captures)
    ids = {prerequisite_id(url): url_id(url) for url in lacking}
    return {ids[found]: record for found, record in crawl.store.find_urls(ids).items()}


def _spellings(
    crawl: Crawl, lists: list[Iterator[Seed | BadLine]], result: Expectation
) -> Iterator[list[str]]:
    for line in (line for lines in lists for line in lines):
        if isinstance(line, BadLine):
            logger.warning("Skipped line %d: %s: %s", line.number, line.problem, line.text)
            result.skipped_lines += 1
        elif url := (resolve if crawl.options.render == "never" else resolve_with_route)(line.url):
            yield [url, "http" + url.removeprefix("https")] if line.bare else [url]


def _lack(
    crawl: Crawl, archive: Archive, record: UrlRecord, end: UrlRecord, damaged: Collection[str]
) -> MissingUrl | None:
    """A page's last good version counts, whatever later visits met. A shell or a wall doesn't."""
    captures = [c for c in end.meta.captures if c.status < 300 or c.copy_of]
    if record.reason in NOT_THE_PAGE and end is not record:  # it redirects to a wall
        is_held = record.meta.visits and not record.meta.visits.gone
        return None if is_held else _explained(crawl, record.url, record.url)
    if not captures or (end.reason in NOT_THE_PAGE and not end.meta.visits):
        return _explained(crawl, record.url, end.url)
    if damaged and (f"warc/{captures[-1].file}" in damaged or captures[-1].copy_of):
        try:
            archive.page(end, captures[-1])
        except CrawlError as error:
            remedy = f"{command(crawl, 'verify --repair')}, then crawl again"
            return MissingUrl(record.url, end.state, "damaged", f"{error}.", remedy)
    if end.meta.detail == "truncated":
        why = "Only its beginning is archived, as the connection broke at each attempt."
        remedy = command(crawl, "crawl --recrawl once")
        return MissingUrl(record.url, end.state, "truncated", why, remedy)
    return None


def _explained(crawl: Crawl, url: str, end: str) -> MissingUrl:
    from webcrawl.operate.explaining import explain  # slow to import; plain `verify` needs none

    found = explain(crawl, end, with_story=False)
    why = f"It leads to {end}. " * (end != url) + found.sentence
    why += f" ({found.rule})" if found.rule else ""
    if found.reason is Reason.REDIRECTED:
        why += " Its redirects reach no page."
    reason = found.host_failure or (State.QUEUED if found.state is State.QUEUED else found.reason)
    return MissingUrl(url, found.state, reason or _NEVER_SEEN, why, found.remedy)


def _blame_sites(crawl: Crawl, unseen: list[MissingUrl]) -> None:
    """The link to a URL may be on a page that its site did not give."""
    if not unseen:
        return
    seeds = seeds_by_site(crawl, {site_of(host_of(missing.url)) for missing in unseen})
    sites = {row.site: row for row in read_sites(crawl, seeds)}
    for missing in unseen:
        missing.why = "The crawl has never seen it: no page or sitemap that it read names it."
        row = sites.get(site_of(host_of(missing.url)))
        if row and row.verdict is not Verdict.COMPLETE:
            missing.why += f" Its site's verdict is {row.verdict}: {row.detail}."
            missing.remedy = row.remedy or missing.remedy
