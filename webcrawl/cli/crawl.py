"""`webcrawl crawl`: the spider `web`, from any folder."""

import logging
from argparse import Namespace
from importlib import import_module

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.options import DEFINITIONS


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [SEEDS ...] [options]"
    parser.epilog = "example:\n  webcrawl crawl seeds.txt --out crawl --max-pages 1000"
    parser.add_argument("words", nargs="*", metavar="SEEDS", help="seed files, URLs or domains")
    parser.add_options(DEFINITIONS)


def run(arguments: Namespace) -> int:
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from webcrawl.components.bridge import Bridge
    from webcrawl.components.configuration import given_options, tune_process
    from webcrawl.spiders.web import WebSpider
    from webcrawl.worker.crawl import check

    given = options_given(arguments)
    if arguments.words:
        given["seeds"] = " ".join([*arguments.words, given.get("seeds", "")]).strip()
    settings = Settings()
    settings.setmodule(import_module("webcrawl.settings"), priority="project")
    check(given_options(settings, given))

    settings.set("LOG_INSTALL_ROOT_HANDLER", False)
    for handler in logging.getLogger().handlers:
        handler.addFilter(_is_for_the_user)
    process = AsyncCrawlerProcess(settings)
    logging.getLogger("scrapy").setLevel(logging.WARNING)
    process.crawl(WebSpider, **given)
    tune_process()
    process.start()
    return int(process.bootstrap_failed or Bridge.any_failed)


def _is_for_the_user(record: logging.LogRecord) -> bool:
    return record.name.startswith("webcrawl") or record.levelno >= logging.WARNING
