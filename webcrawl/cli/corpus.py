"""The commands that make new files from a crawl: export and reextract."""

import re
from argparse import ArgumentTypeError, Namespace
from datetime import time
from pathlib import Path

from webcrawl.archive.warc import iso_date
from webcrawl.cli.arguments import Parser, worker_count
from webcrawl.cli.operating import found_crawl, parse_common, show
from webcrawl.corpus.export import export
from webcrawl.corpus.formats import WRITERS
from webcrawl.corpus.reextraction import reextract
from webcrawl.corpus.selection import DROPS, Filters
from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.maintext import TextStyle
from webcrawl.model import CrawlError
from webcrawl.operate.subjects import as_time, require_host
from webcrawl.replay.export import REPLAY_FORMATS, export_archive
from webcrawl.replay.selection import Limits
from webcrawl.report.wording import counted

_FORMATS = [*WRITERS, *REPLAY_FORMATS]
_TEXT_FILTERS = {  # by their names among the arguments
    "language": "--language",
    "min_words": "--min-words",
    "max_words": "--max-words",
    "min_quality": "--min-quality",
    "refusals": "--opt-outs",
}


def run_export(parser: Parser) -> None:
    add = parser.add_argument
    add("target", nargs="?", metavar="FILE", help="(default: OUT/export/corpus.parquet)")
    add("--format", choices=_FORMATS, help="(default: by the ending of FILE)")
    add("--language", type=_languages, action="extend", metavar="en,de", help="Only these")
    add("--site", action="append", default=[], metavar="a.org,b.org", help="With subdomains")
    add("--min-words", type=_count, metavar="N", help="Only texts at least this long")
    add("--max-words", type=_count, metavar="N", help="Only texts at most this long")
    add("--min-quality", type=_score, metavar="X", help="Only scores of at least this, 0 to 1")
    add("--since", metavar="DATE", help="Only pages fetched then or later, in UTC")
    add("--until", metavar="DATE", help="Only captures up to then; not for text")
    add(
        "--opt-outs",
        dest="refusals",
        choices=["honour", "record"],
        help="honour drops documents that refuse AI training (default: as the crawl does)",
    )
    arguments = parse_common(
        parser,
        "export corpus.parquet --language en --min-words 50",
        "export site.wacz --site example.org",
    )

    sites = tuple(require_host(site) for listed in arguments.site for site in listed.split(","))
    since = None if arguments.since is None else iso_date(as_time(arguments.since))
    until = arguments.until and iso_date(as_time(arguments.until, day_means=time.max))
    with found_crawl(arguments) as crawl:
        given = arguments.target or f"{Path(crawl.options.out, 'export')}/"
        target, file_format = _target_and_format(given, arguments.format)
        export_as = _export_archive if file_format in REPLAY_FORMATS else _export_text
        export_as(crawl, arguments, target, file_format, Limits(sites, since, until))


def _export_archive(
    crawl: Crawl, arguments: Namespace, target: Path, file_format: str, limits: Limits
) -> None:
    for name, flag in _TEXT_FILTERS.items():
        if getattr(arguments, name) is not None:
            raise CrawlError(f"{flag} is for an export of text; {target} takes --site and dates")
    report = export_archive(crawl, target, file_format, limits)
    pages = f", listing {counted(report['pages'], 'page')}" if "pages" in report else ""
    show(arguments, report, [f"Wrote {counted(report['captures'], 'capture')} to {target}{pages}."])


def _export_text(
    crawl: Crawl, arguments: Namespace, target: Path, file_format: str, limits: Limits
) -> None:
    if limits.until:
        raise CrawlError("--until is for a WACZ file or an index: only the newest text is exported")
    least, most = arguments.min_words, arguments.max_words
    if least is not None and most is not None and least > most:
        raise CrawlError(f"--min-words {least} is more than --max-words {most}")
    filters = Filters(
        opt_outs=arguments.refusals or crawl.options.opt_outs,
        site=limits.sites,
        language=tuple(arguments.language or ()),
        since=limits.since,
        min_words=least,
        max_words=most,
        min_quality=arguments.min_quality,
    )
    report = export(crawl, target, file_format, filters)
    written = counted(report["documents"], "document")
    lines = [f"Wrote {written} to {report['file']}, and a data card to {report['card']}."]
    lines += [f"  {n:,} dropped. {DROPS[name]}." for name, n in report["dropped"].items()]
    if waiting := report["without_text"].get("text_off"):
        lines.append(f"Run `webcrawl reextract` for the text of {counted(waiting, 'more page')}.")
    show(arguments, report, lines)


def run_reextract(parser: Parser) -> int:
    parser.add_argument("--alt-text", action="store_true", help="Keep images' alt text")
    meaning = "Write the text as Markdown (default: as the crawl does)"
    parser.add_argument("--markdown", dest="as_markdown", action="store_true", help=meaning)
    parser.add_workers(default="auto")
    arguments = parse_common(parser, "reextract --markdown")

    workers = worker_count(arguments.workers)
    with found_crawl(arguments) as crawl:
        style = TextStyle(arguments.alt_text, arguments.as_markdown or crawl.options.markdown)
        counts = reextract(crawl, style, workers)
    lines = [f"Made {counted(counts['remade'], 'document')} again, and {counts['added']:,} new."]
    remarks = {
        "duplicates": "Left out {} with the text of another.",
        "unreadable": "Could not read {}; any old text of theirs is kept.",
        "left": "Left {} in files that are still open; run this again when the crawl has stopped.",
    }
    lines += [text.format(counted(counts[n], "page")) for n, text in remarks.items() if counts[n]]
    show(arguments, counts, lines)
    return 1 if counts["unreadable"] else 0


def _target_and_format(given: str, asked: str | None) -> tuple[Path, str]:
    target = Path(given)
    if given.endswith("/") or target.is_dir():
        target /= f"{'site' if asked in REPLAY_FORMATS else 'corpus'}.{asked or 'parquet'}"
    elif given == "-" or (target.exists() and not target.is_file()):
        raise CrawlError(f"cannot export to {given}: an export is a file, with a card beside it")
    by_name = next((name for name in _FORMATS if target.name.lower().endswith(f".{name}")), None)
    if by_name and asked and not by_name.startswith(asked):
        raise CrawlError(f"--format {asked} does not suit the name {target}")
    if file_format := by_name or asked:
        return target, file_format
    raise CrawlError(
        f"{target} must end in .parquet, .jsonl, .jsonl.gz, .wacz or .cdxj, or have a --format"
    )


def _languages(text: str) -> list[str]:
    codes = [code.strip() for code in text.lower().split(",")]
    for code in codes:
        if not re.fullmatch("[a-z]{2}|und", code):
            raise ArgumentTypeError(f"{code!r} is not a two-letter language code, such as en")
    return codes


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _score(text: str) -> float:
    if not re.fullmatch(r"0|1|0?\.\d+|1\.0+", text):
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
    return float(text)
