"""`webcrawl crawl`: the spider `web`, from any folder."""

import os
from argparse import Namespace

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.components.tuning import tune_after_imports, tune_before_imports
from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS

_MAX_WORKERS = 512


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [SEEDS ...] [options]"
    parser.epilog = "example:\n  webcrawl crawl seeds.txt --out crawl --max-pages 1000"
    parser.add_argument("words", nargs="*", metavar="SEEDS", help="seed files, URLs or domains")
    parser.add_options(DEFINITIONS)
    parser.add_argument(
        "--workers",
        default="1",
        metavar="X",
        help="Processes on this machine, or auto for one a core (default: 1)",
    )


def run(arguments: Namespace) -> int:
    tune_before_imports()
    from webcrawl.cli.process import project_settings, run_spider
    from webcrawl.components.configuration import checked_options

    workers = _worker_count(arguments.workers)
    given = options_given(arguments)
    if arguments.words:
        given["seeds"] = " ".join([*arguments.words, given.get("seeds", "")]).strip()
    settings = project_settings()
    options = checked_options(settings, given)
    if workers == 1:
        return run_spider(settings, given)
    from webcrawl.cli.supervisor import Supervisor

    tune_after_imports()
    return Supervisor(options, workers).run()


def _worker_count(text: str) -> int:
    if text.strip().lower() == "auto":
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not (text.strip().isdecimal() and len(text) < 10 and 1 <= int(text) <= _MAX_WORKERS):
        raise CrawlError(f"bad value {text!r} for workers: expected 1 to {_MAX_WORKERS}, or auto")
    return int(text)
