"""The commands that make new files from a crawl: export and reextract."""

import re
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Collection
from contextlib import redirect_stdout, suppress
from datetime import time
from pathlib import Path

from webcrawl.archive.bucket import is_bucket_url
from webcrawl.archive.export_file import STANDARD_OUTPUT
from webcrawl.archive.warc import iso_date
from webcrawl.cli.arguments import Parser, worker_count
from webcrawl.cli.operating import found_crawl, parse_common, show
from webcrawl.corpus.export import export
from webcrawl.corpus.filters import DROPS, LICENSES, Filters
from webcrawl.corpus.formats import WRITERS
from webcrawl.corpus.reextraction import reextract
from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.language import SCRIPTS
from webcrawl.extract.maintext import TextStyle
from webcrawl.model import CrawlError
from webcrawl.operate.subjects import as_time, require_host
from webcrawl.options import values
from webcrawl.replay.export import REPLAY_FORMATS, export_archive
from webcrawl.replay.selection import Limits
from webcrawl.report.wording import counted

_FORMATS = [*WRITERS, *REPLAY_FORMATS]
_SMALLEST_SHARD = 1000
_TEXT_FILTERS = {  # by their names among the arguments
    "shard_size": "--shard-size",
    "language": "--language",
    "min_confidence": "--min-confidence",
    "script": "--script",
    "license": "--license",
    "min_words": "--min-words",
    "max_words": "--max-words",
    "min_quality": "--min-quality",
    "refusals": "--opt-outs",
}


def run_export(parser: Parser) -> None:
    add = parser.add_argument
    meaning = "a file, a folder, an s3:// URL, or - (default: OUT/export/corpus.parquet)"
    add("target", nargs="?", metavar="TARGET", help=meaning)
    add("--format", choices=_FORMATS, help="(default: by the ending of TARGET)")
    add("--shard-size", type=_size, metavar="500MB", help="Write a folder of shards, by language")
    add("--language", type=_languages, action="extend", metavar="en,de", help="Only these")
    add("--min-confidence", type=_score, metavar="X", help="Only languages this sure, 0 to 1")
    add("--script", type=_scripts, action="extend", metavar="Hant,Latn", help="Only these")
    meaning = "Only these; cc is any of Creative Commons, and any is any that is declared"
    add(
        "--license", "--licence", type=_licenses, action="extend", metavar="cc-by,cc0", help=meaning
    )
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
        "export s3://bucket/corpus/ --shard-size 500MB",
        "export site.wacz --site example.org",
    )

    sites = tuple(require_host(site) for listed in arguments.site for site in listed.split(","))
    since = None if arguments.since is None else iso_date(as_time(arguments.since))
    until = arguments.until and iso_date(as_time(arguments.until, day_means=time.max))
    with found_crawl(arguments) as crawl:
        given = arguments.target or f"{Path(crawl.options.out, 'export')}/"
        target, file_format = _target_and_format(given, arguments.format, arguments.shard_size)
        export_as = _export_archive if file_format in REPLAY_FORMATS else _export_text
        export_as(crawl, arguments, target, file_format, Limits(sites, since, until))


def _export_archive(
    crawl: Crawl, arguments: Namespace, target: str, file_format: str, limits: Limits
) -> None:
    for name, flag in _TEXT_FILTERS.items():
        if getattr(arguments, name) is not None:
            raise CrawlError(f"{flag} is for an export of text; {target} takes --site and dates")
    report = export_archive(crawl, target, file_format, limits)
    pages = f", listing {counted(report['pages'], 'page')}" if "pages" in report else ""
    show(arguments, report, [f"Wrote {counted(report['captures'], 'capture')} to {target}{pages}."])


def _export_text(
    crawl: Crawl, arguments: Namespace, target: str, file_format: str, limits: Limits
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
        min_confidence=arguments.min_confidence,
        script=tuple(arguments.script or ()),
        license=tuple(arguments.license or ()),
        since=limits.since,
        min_words=least,
        max_words=most,
        min_quality=arguments.min_quality,
    )
    report = export(crawl, target, file_format, filters, arguments.shard_size)
    written = counted(report["documents"], "document")
    written += f" in {counted(report['shards'], 'shard')}" if arguments.shard_size else ""
    lines = [f"Wrote {written} to {target}, and a data card to {report['card']}."]
    if target == STANDARD_OUTPUT:
        lines = [f"Wrote {written}."]
    if copies := report["from_copies"]:
        lines.append(f"  {copies:,} under a copy's URL, as the filters drop the first.")
    lines += [f"  {n:,} dropped. {DROPS[name]}." for name, n in report["dropped"].items()]
    if waiting := report["without_text"].get("text_off"):
        lines.append(f"Run `webcrawl reextract` for the text of {counted(waiting, 'more page')}.")
    with redirect_stdout(sys.stderr if target == STANDARD_OUTPUT else sys.stdout):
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


def _target_and_format(given: str, asked: str | None, shard_size: int | None) -> tuple[str, str]:
    if given == STANDARD_OUTPUT:
        if shard_size or asked in REPLAY_FORMATS:
            raise CrawlError("standard output takes one stream of text: jsonl, jsonl.gz or parquet")
        if asked not in (None, "jsonl") and sys.stdout.isatty():
            raise CrawlError(f"{asked} is not for a terminal; send it to a file or a pipe")
        return given, asked or "jsonl"
    in_bucket = is_bucket_url(given)
    if not in_bucket and re.match(r"\w{2,}:/", given):
        raise CrawlError(f"cannot export to {given}: give a path, an s3:// URL or -")
    target = given.rstrip("/") if in_bucket else str(Path(given))
    by_name = next((name for name in _FORMATS if given.lower().endswith(f".{name}")), None)
    is_folder = given.endswith("/") or (
        target.count("/") < 3 if in_bucket else Path(given).is_dir()
    )
    if shard_size and not is_folder and (by_name or Path(given).exists()):
        raise CrawlError(f"--shard-size needs a folder, and {given} names a file")
    if shard_size:
        return target, asked or "parquet"
    if is_folder:
        name = f"{'site' if asked in REPLAY_FORMATS else 'corpus'}.{asked or 'parquet'}"
        return f"{target}/{name}" if in_bucket else str(Path(target, name)), asked or "parquet"
    if Path(given).exists() and not Path(given).is_file():
        raise CrawlError(f"cannot export to {given}: give a file, or - for standard output")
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
            hint = "; for a script, add --script" if "-" in code else ""
            raise ArgumentTypeError(f"{code!r} is not a two-letter language code, such as en{hint}")
    return codes


def _scripts(text: str) -> list[str]:
    return _among(SCRIPTS, [code.strip().title() for code in text.split(",")])


def _licenses(text: str) -> list[str]:
    return _among(LICENSES, ["-".join(name.lower().split()) for name in text.split(",")])


def _among(known: Collection[str], names: list[str]) -> list[str]:
    for name in names:
        if name not in known:
            raise ArgumentTypeError(f"{name!r} is not one of {', '.join(sorted(known))}")
    return names


def _size(text: str) -> int:
    with suppress(ValueError):
        if (size := values.size(text)) >= _SMALLEST_SHARD:
            return size
    raise ArgumentTypeError(f"{text!r} is not a size of at least 1KB, such as 500MB")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _score(text: str) -> float:
    if not re.fullmatch(r"0|1|0?\.\d+|1\.0+", text):
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
    return float(text)
