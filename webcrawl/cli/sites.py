"""`webcrawl sites`: a row for each seed's site, filtered and sorted."""

import gc
import sys
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import add_format, found_crawl, parse_common, show_rows
from webcrawl.crawl.seed_files import unread_seeds
from webcrawl.model import CrawlError
from webcrawl.operate.subjects import require_host
from webcrawl.policy.urls import site_of
from webcrawl.report.site_digest import why
from webcrawl.report.sites import SiteRow, read_sites, seeds_by_site
from webcrawl.report.verdicts import Verdict
from webcrawl.report.wording import columns, counted

_FIELDS = tuple(field.name for field in fields(SiteRow))
_COLUMNS = tuple(name for name in _FIELDS if name != "urls")
_FIGURES = ("pages", "documents", "requests", "refused", "dead", "left")
_NAMES = ("site", "verdict")


def run_sites(parser: Parser) -> None:
    parser.add_names("--verdict", Verdict, f"any of {', '.join(Verdict)}")
    parser.add_argument("--incomplete", action="store_true", help="any verdict but complete")
    meaning = "only the site of this host"
    parser.add_argument("--site", "--host", action="append", default=[], help=meaning)
    orders = ("worst", *_NAMES, *_FIGURES, "missing")
    meaning = "figures go from the largest down (default: worst)"
    parser.add_argument("--sort", choices=orders, default="worst", help=meaning)
    parser.add_argument("--reverse", action="store_true", help="in the opposite order")
    add_format(parser)
    arguments = parse_common(
        parser, "sites --incomplete", "sites --verdict down,failing --format csv > retry.csv"
    )

    gc.disable()  # the rows pile up and form no cycles, so collecting only costs time
    sites = {site_of(require_host(host)) for host in arguments.site}
    verdicts = set(arguments.verdict or Verdict)
    if arguments.incomplete:
        verdicts.discard(Verdict.COMPLETE)
    with found_crawl(arguments) as crawl:
        seeds = seeds_by_site(crawl, sites)
        if unknown := sites - seeds.keys():
            raise CrawlError(f"no seed is on {min(unknown)}; `webcrawl list --host` shows its URLs")
        rows = [row for row in read_sites(crawl, seeds) if row.verdict in verdicts]
        unread, now = unread_seeds(crawl.values, crawl.store.counts().stats), crawl.now()
    rows.sort(key=attrgetter("site"))
    key = SiteRow.severity if arguments.sort == "worst" else attrgetter(arguments.sort)
    rows.sort(key=key, reverse=(arguments.sort not in _NAMES) != arguments.reverse)
    plain = ({name: getattr(row, name) for name in _FIELDS} for row in rows)
    show_rows(arguments, plain, _COLUMNS, _table(rows, now))
    if not (seeds or unread):
        print("The crawl has no seeds, and so no sites.", file=sys.stderr)
    if unread:
        print(f"{counted(unread, 'seed')} not read yet, and so not listed.", file=sys.stderr)


def _table(rows: list[SiteRow], now: float) -> Iterator[str]:
    """A terminal gets the cause and the remedy below each row, and a pipe gets them in it."""
    header = [name.upper() for name in (*_NAMES, *_FIGURES, "sitemap")]
    cells = (
        [
            row.site,
            row.verdict,
            *(f"{getattr(row, name):,}" for name in _FIGURES),
            f"{row.sitemap_held:,} of {row.sitemap_urls:,}" if row.sitemap_urls else "-",
        ]
        for row in rows
    )
    title, *lines = (line[2:] for line in columns([header, *cells], range(2, len(header))))
    is_terminal = sys.stdout.isatty()
    yield title if is_terminal else f"{title}  CAUSE AND REMEDY"
    for row, line in zip(rows, lines, strict=True):
        notes = [note for note in (why(row, now), row.remedy) if note]
        if is_terminal:
            yield from (line, *(f"    {note}" for note in notes))
        else:
            yield f"{line}  {' -> '.join(notes)}".rstrip()
