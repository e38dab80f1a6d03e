"""`scrapy crawl`, with one clear line and a non-zero status when the crawl can't run."""

import argparse
import sys

from scrapy.commands.crawl import Command as StockCommand

from webcrawl.components.bridge import Bridge
from webcrawl.components.configuration import given_options, tune_process
from webcrawl.model import CrawlError
from webcrawl.report.wording import printable
from webcrawl.store.protocol import StoreUnavailable
from webcrawl.worker.crawl import check


class Command(StockCommand):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if args == ["web"]:
            try:
                check(given_options(self.settings, opts.spargs))
            except (CrawlError, StoreUnavailable) as error:
                sys.exit(f"webcrawl: {printable(str(error))}")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        tune_process()
        super().run(args, opts)
        if Bridge.any_failed:
            self.exitcode = 1
