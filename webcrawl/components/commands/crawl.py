"""`scrapy crawl`, with one clear line and a non-zero status when the crawl can't run."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from scrapy.commands.crawl import Command as StockCommand

from webcrawl.components.crawl_options import checked_options
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.start_errors import shorten_start_errors
from webcrawl.components.tuning import tune_after_imports
from webcrawl.model import CrawlError
from webcrawl.report.wording import printable
from webcrawl.store.protocol import StoreUnavailable


class Command(StockCommand):
    """Checks the options of the spider `web` before Scrapy starts."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if args == ["web"]:
            try:
                checked_options(self.settings, opts.spargs)
            except (CrawlError, StoreUnavailable) as error:
                line = f"webcrawl: {printable(str(error))}"
                if log_file := self.settings["LOG_FILE"]:  # where a scrapyd user will look
                    with suppress(OSError), Path(log_file).open("a", encoding="utf-8") as file:
                        print(line, file=file)
                sys.exit(line)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        tune_after_imports()
        shorten_start_errors()
        super().run(args, opts)
        if Lifecycle.any_failed:
            self.exitcode = 1
