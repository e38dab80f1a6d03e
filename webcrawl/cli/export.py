"""`webcrawl export`."""

import json
import re
from argparse import ArgumentTypeError, Namespace
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.corpus.export import export
from webcrawl.corpus.formats import WRITERS
from webcrawl.corpus.selection import DROPS, Filters
from webcrawl.model import CrawlError
from webcrawl.policy.urls import host_of, resolve
from webcrawl.report.wording import counted, printable
from webcrawl.worker.crawl import Crawl


def configure(parser: Parser) -> None:
    add = parser.add_argument
    add("target", nargs="?", metavar="FILE", help="(default: OUT/export/corpus.parquet)")
    parser.add_options(["out", "store"])
    add("--format", choices=list(WRITERS), help="(default: by the ending of FILE)")
    add("--language", type=_languages, action="extend", metavar="en,de", help="Only these")
    add("--site", type=_sites, action="extend", metavar="a.org,b.org", help="With subdomains")
    add("--min-words", type=_count, metavar="N", help="Only texts at least this long")
    add("--max-words", type=_count, metavar="N", help="Only texts at most this long")
    add("--min-quality", type=_score, metavar="X", help="Only scores of at least this, 0 to 1")
    add("--since", type=_moment, metavar="DATE", help="Only pages fetched then or later, in UTC")
    add(
        "--opt-outs",
        dest="refusals",
        choices=["honour", "record"],
        help="honour drops documents that refuse AI training (default: as the crawl does)",
    )
    add("--json", action="store_true", help="Print the report as JSON")


def run(arguments: Namespace) -> int:
    least, most = arguments.min_words, arguments.max_words
    if least is not None and most is not None and least > most:
        raise CrawlError(f"--min-words {least} is more than --max-words {most}")
    crawl = Crawl.find(options_given(arguments))
    with closing(crawl.store):
        filters = Filters(
            opt_outs=arguments.refusals or crawl.options.opt_outs,
            site=tuple(arguments.site or ()),
            language=tuple(arguments.language or ()),
            since=arguments.since,
            min_words=least,
            max_words=most,
            min_quality=arguments.min_quality,
        )
        given = arguments.target or f"{Path(crawl.options.out, 'export')}/"
        report = export(crawl, *_target_and_format(given, arguments.format), filters)
    print(json.dumps(report) if arguments.json else _in_words(report))
    return 0


def _target_and_format(given: str, asked: str | None) -> tuple[Path, str]:
    target = Path(given)
    if given.endswith("/") or target.is_dir():
        target /= f"corpus.{asked or 'parquet'}"
    elif given == "-" or (target.exists() and not target.is_file()):
        raise CrawlError(f"cannot export to {given}: an export is a file, with a card beside it")
    by_name = next((name for name in WRITERS if target.name.lower().endswith(f".{name}")), None)
    if by_name and asked and not by_name.startswith(asked):
        raise CrawlError(f"--format {asked} does not suit the name {target}")
    if file_format := by_name or asked:
        return target, file_format
    raise CrawlError(
        f"{target} must end in .parquet, .jsonl or .jsonl.gz, unless --format is given"
    )


def _in_words(report: dict[str, Any]) -> str:
    written = counted(report["documents"], "document")
    lines = [f"Wrote {written} to {report['file']}, and a data card to {report['card']}."]
    lines += [f"  {n:,} dropped. {DROPS[name]}." for name, n in report["dropped"].items()]
    if waiting := report["without_text"].get("text_off"):
        lines.append(f"Run `webcrawl reextract` for the text of {counted(waiting, 'more page')}.")
    return "\n".join(map(printable, lines))


def _languages(text: str) -> list[str]:
    codes = [code.strip() for code in text.lower().split(",")]
    for code in codes:
        if not re.fullmatch("[a-z]{2}|und", code):
            raise ArgumentTypeError(f"{code!r} is not a two-letter language code, such as en")
    return codes


def _sites(text: str) -> list[str]:
    hosts = []
    for name in map(str.strip, text.split(",")):
        if (url := resolve(name if "://" in name else f"http://{name}")) is None:
            raise ArgumentTypeError(f"{name!r} is not a site, such as example.org")
        hosts.append(host_of(url))
    return hosts


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _score(text: str) -> float:
    if not re.fullmatch(r"0|1|0?\.\d+|1\.0+", text):
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
    return float(text)


def _moment(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"{text!r} is not a date such as 2026-03-01") from None
    return f"{moment.isoformat(timespec='seconds')}Z"
