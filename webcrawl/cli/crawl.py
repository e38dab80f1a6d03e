"""`webcrawl crawl`: the spider `web`, from any folder."""

import logging

from webcrawl.cli.arguments import Parser, options_given, worker_count
from webcrawl.components import restart
from webcrawl.components.tuning import tune_after_imports, tune_before_imports
from webcrawl.options import DEFINITIONS

logger = logging.getLogger(__name__)


def run_crawl(parser: Parser) -> int:
    parser.usage = "%(prog)s [SEEDS ...] [options]"
    parser.epilog = "example:\n  webcrawl crawl seeds.txt --out crawl --max-pages 1000"
    parser.add_argument("words", nargs="*", metavar="SEEDS", help="seed files, URLs or domains")
    parser.add_options(DEFINITIONS)
    parser.add_workers(None, "one, and more while it is short of CPU")
    arguments = parser.parse()

    has_crashed = restart.resume()
    tune_before_imports()
    from webcrawl.cli.process import project_settings, run_spider
    from webcrawl.components.crawl_options import checked_options, for_restart, settled

    workers = None if arguments.workers is None else worker_count(arguments.workers)
    given = options_given(arguments)
    if arguments.words:
        given["seeds"] = " ".join([*arguments.words, given.get("seeds", "")]).strip()
    settings = project_settings()
    options = checked_options(settings, given)
    if has_crashed:
        logger.warning("The crawl crashed, most likely in the parser. It goes on, with no loss.")
        return run_spider(settings, for_restart(options), may_add_workers=workers is None)
    if workers is None or workers == 1:
        restart.arm()
        return run_spider(settings, settled(options), may_add_workers=workers is None)
    from webcrawl.cli.supervisor import Supervisor

    tune_after_imports()
    return Supervisor(options, workers).run()
