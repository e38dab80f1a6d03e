"""`webcrawl reextract`."""

import json
import os
from argparse import ArgumentTypeError, Namespace
from contextlib import closing

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.content.maintext import TextStyle
from webcrawl.corpus.reextraction import reextract
from webcrawl.report.wording import counted
from webcrawl.worker.crawl import Crawl


def configure(parser: Parser) -> None:
    parser.add_options(["out", "store"])
    parser.add_argument("--alt-text", action="store_true", help="Keep images' alt text")
    parser.add_argument("--markdown", action="store_true", help="Write the text as Markdown")
    parser.add_argument(
        "--workers", type=_workers, default="auto", metavar="N", help="(default: one per core)"
    )
    parser.add_argument("--json", action="store_true", help="Print the report as JSON")


def run(arguments: Namespace) -> int:
    crawl = Crawl.find(options_given(arguments))
    with closing(crawl.store):
        style = TextStyle(alt_text=arguments.alt_text, markdown=arguments.markdown)
        counts = reextract(crawl, style, arguments.workers)
    print(json.dumps(counts) if arguments.json else _in_words(counts))
    return 1 if counts["unreadable"] else 0


def _workers(text: str) -> int:
    if text == "auto":
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise ArgumentTypeError(f"{text!r} is neither auto nor a number from 1 to 1024")
    return int(text)


def _in_words(counts: dict[str, int]) -> str:
    lines = [f"Made {counted(counts['remade'], 'document')} again, and {counts['added']:,} new."]
    remarks = {
        "duplicates": "Left out {} with the text of another.",
        "unreadable": "Could not read {}; any old text of theirs is kept.",
        "left": "Left {} in files that are still open; run this again when the crawl has stopped.",
    }
    lines += [text.format(counted(counts[n], "page")) for n, text in remarks.items() if counts[n]]
    return "\n".join(lines)
