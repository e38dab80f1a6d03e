"""Scrapy's feed exports: no request counts as done while its items are not in their files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import BaseSettings
from scrapy.utils.conf import feed_complete_default_values_from_settings

from webcrawl.model import CrawlError
from webcrawl.seeds.quoting import shown

OnFailure = Callable[[CrawlError], None]

_LINE_FORMATS = ("jsonlines", "jsonl", "jl")
_MAX_SHOWN_URI_CHARS = 4096  # a message must name the whole feed


def feeds_in(settings: BaseSettings) -> dict[str, dict[str, Any]]:
    """By URI, as Scrapy's exporter will have them."""
    uri = settings["FEED_URI"]
    given = ({uri: {"format": settings["FEED_FORMAT"]}} if uri else {}) | settings.getdict("FEEDS")
    named = {str(k.absolute() if isinstance(k, Path) else k): v for k, v in given.items()}
    return {k: feed_complete_default_values_from_settings(v, settings, k) for k, v in named.items()}


def is_appended(uri: str, options: dict[str, Any]) -> bool:
    """Whether a resume can simply add to it: a local JSON Lines file that is not overwritten."""
    is_plain = options["format"] in _LINE_FORMATS and not options.get("postprocessing")
    return is_plain and is_local(uri) and not options.get("overwrite")


def is_local(uri: str) -> bool:
    return urlsplit(uri).scheme in ("", "file")


def shown_uri(uri: str) -> str:
    return shown(uri, _MAX_SHOWN_URI_CHARS)


class Feeds:
    """Flushes the feeds as each request ends, and reports a write that fails to `on_failure`."""

    def __init__(self, crawler: Crawler, on_failure: OnFailure) -> None:
        self._on_failure = on_failure
        self._exporter = exporter = crawler.get_extension(FeedExporter)
        self._early: set[int] = set()  # the ids of exported items whose signal is yet to come
        self._is_stock = getattr(type(exporter), "item_scraped", None) is FeedExporter.item_scraped
        # An item larger than the buffer fails as it is written, and Scrapy would only log that.
        if exporter and self._is_stock:
            crawler.signals.disconnect(exporter.item_scraped, signals.item_scraped)
            crawler.signals.connect(self._on_scraped, signals.item_scraped)

    def export_early(self, item: Any, spider: Spider) -> None:
        """For an item whose page is in the transaction: a commit could come before its signal."""
        if self._is_stock:
            self._early.add(id(item))
            self._export(item, spider)
            self.flush()

    def flush(self) -> bool:
        """An item in a buffer would be lost to kill -9. False if a write has failed."""
        for slot in self._exporter.slots if self._exporter else ():
            try:
                if flush := getattr(slot.file, "flush", None):  # no file before its first item
                    flush()
            except ValueError:
                pass  # closed, and so flushed
            except OSError as error:
                self._fail(error)
                return False
        return True

    def _on_scraped(self, item: Any, spider: Spider, response: Any = None) -> None:
        if id(item) in self._early:
            self._early.remove(id(item))
        else:
            self._export(item, spider)

    def _export(self, item: Any, spider: Spider) -> None:
        assert self._exporter is not None
        try:
            self._exporter.item_scraped(item, spider)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._on_failure(CrawlError(f"cannot write to a feed: {error}"))
