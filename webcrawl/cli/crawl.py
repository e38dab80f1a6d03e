"""`webcrawl crawl`: the spider `web`, from any folder."""

from argparse import Namespace

from webcrawl.cli.arguments import Parser, options_given, worker_count
from webcrawl.components.tuning import tune_after_imports, tune_before_imports
from webcrawl.options import DEFINITIONS


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [SEEDS ...] [options]"
    parser.epilog = "example:\n  webcrawl crawl seeds.txt --out crawl --max-pages 1000"
    parser.add_argument("words", nargs="*", metavar="SEEDS", help="seed files, URLs or domains")
    parser.add_options(DEFINITIONS)
    parser.add_workers(default="1")


def run(arguments: Namespace) -> int:
    tune_before_imports()
    from webcrawl.cli.process import project_settings, run_spider
    from webcrawl.components.crawl_options import checked_options

    workers = worker_count(arguments.workers)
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
