"""The sites in short, for the summary, `status` and the dashboard: counts, and the worst few."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import UrlRecord
from webcrawl.report.remedy import command
from webcrawl.report.sites import SiteRow, read_sites, seeds_by_site
from webcrawl.report.verdicts import Verdict
from webcrawl.report.wording import columns, counted, next_try_in

# How many hosts with a seed are read: when a few seconds can be spared, and when they can't.
MOST_SEED_HOSTS, FEW_SEED_HOSTS = 60_000, 2000
_WORST = 5


@dataclass(frozen=True)
class SiteDigest:
    """Its fields are those of the JSON."""

    verdicts: dict[Verdict, int]
    worst: list[SiteRow]
    is_partial: bool  # the crawl has more sites than were read


def read_digest(crawl: Crawl, most_hosts: int) -> SiteDigest:
    """Of the sites of the first hosts that have a seed, so that the cost has a bound."""
    seeds = seeds_by_site(crawl, most_hosts=most_hosts + 1)
    verdicts = Counter[Verdict]()

    def incomplete() -> Iterator[SiteRow]:
        for row in read_sites(crawl, seeds):
            verdicts[row.verdict] += 1
            if row.verdict is not Verdict.COMPLETE:
                yield row

    worst = nlargest(_WORST, incomplete(), key=SiteRow.severity)
    return SiteDigest(dict(verdicts.most_common()), worst, is_partial(seeds, most_hosts))


def is_partial(seeds: dict[str, list[UrlRecord]], most_hosts: int) -> bool:
    return sum(map(len, seeds.values())) > most_hosts


def digest_lines(crawl: Crawl, digest: SiteDigest) -> Iterator[str]:
    if not (sites := sum(digest.verdicts.values())):
        return
    verdicts = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in digest.verdicts.items())
    yield f"{'Of the first ' * digest.is_partial}{counted(sites, 'site')}: {verdicts}."
    now = crawl.now()
    yield from columns(
        [[r.site, r.verdict, counted(r.pages, "page"), why(r, now)] for r in digest.worst], (2,)
    )
    remedy = "" if digest.verdicts.keys() == {Verdict.COMPLETE} else ", with its remedy"
    yield f"`{command(crawl, 'sites')}` lists each site{remedy}."


def why(row: SiteRow, now: float) -> str:
    """The row's cause in words, with the time until its next try."""
    if row.next_try is None:
        return row.detail
    return f"{row.detail}; {next_try_in(row.next_try - now)}"
