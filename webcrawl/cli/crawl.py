"""`webcrawl crawl`: the spider `web`, from any folder."""

import logging

from webcrawl.cli.arguments import Parser, options_given, worker_count
from webcrawl.cli.restart import restart_after_a_crash, restarted_from
from webcrawl.components.tuning import tune_after_imports, tune_before_imports
from webcrawl.options import DEFINITIONS

logger = logging.getLogger(__name__)


def run_crawl(parser: Parser) -> int:
    parser.usage = "%(prog)s [SEEDS ...] [options]"
    parser.epilog = "example:\n  webcrawl crawl seeds.txt --out crawl --max-pages 1000"
    parser.add_argument("words", nargs="*", metavar="SEEDS", help="seed files, URLs or domains")
    parser.add_options(DEFINITIONS)
    parser.add_workers(default="1")
    arguments = parser.parse()

    crashed_run = restarted_from()
    tune_before_imports()
    from webcrawl.cli.process import project_settings, run_spider
    from webcrawl.components.crawl_options import checked_options, for_restart
    from webcrawl.components.lifecycle import RESTARTED_FROM

    workers = worker_count(arguments.workers)
    given = options_given(arguments)
    if arguments.words:
        given["seeds"] = " ".join([*arguments.words, given.get("seeds", "")]).strip()
    settings = project_settings()
    options = checked_options(settings, given)
    if crashed_run is not None:
        logger.warning(
            "The crawl crashed, most likely in the parser. It goes on with nothing lost."
        )
        settings.set(RESTARTED_FROM, crashed_run)
        return run_spider(settings, for_restart(options))
    if workers == 1:
        restart_after_a_crash()
        return run_spider(settings, given)
    from webcrawl.cli.supervisor import Supervisor

    tune_after_imports()
    return Supervisor(options, workers).run()
