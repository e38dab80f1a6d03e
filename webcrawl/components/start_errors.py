"""An error of ours in Scrapy's start-up, such as a full disk, as one line."""

import logging

from webcrawl.model import CrawlError
from webcrawl.report.wording import printable
from webcrawl.store.protocol import StoreUnavailable


def shorten_start_errors() -> None:
    """Scrapy starts a crawl in a task that nobody awaits, so asyncio or Twisted logs the error."""
    for name in ("asyncio", "twisted"):
        logging.getLogger(name).addFilter(_shorten)


def _shorten(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(error := record.exc_info[1], CrawlError | StoreUnavailable):
        record.msg, record.args, record.exc_info = "webcrawl: %s", (printable(str(error)),), None
    return True
