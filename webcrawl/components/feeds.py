"""Scrapy's feed exports, kept as far along as the crawl."""

from scrapy.extensions.feedexport import FeedExporter

from webcrawl.model import CrawlError
from webcrawl.seeds.quoting import shown


def flush_feeds(exporter: FeedExporter | None) -> None:
    """An item in a buffer would be lost to kill -9, though its request counts as done."""
    for slot in exporter.slots if exporter else ():
        try:
            if flush := getattr(slot.file, "flush", None):  # it has no file before its first item
                flush()
        except ValueError:
            pass  # closed, and so flushed
        except OSError as error:
            cause = error.strerror or error
            raise CrawlError(f"cannot write to the feed {shown(slot.uri)}: {cause}") from error
