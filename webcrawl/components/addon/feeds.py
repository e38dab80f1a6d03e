"""Whole feeds across a resume.

A local JSON Lines file that is appended to simply goes on. Any other feed is written anew, from the
item journal: it may have been overwritten, never uploaded, or left with no closing bracket.
"""

import asyncio
import json
import logging
import mmap
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage, apply_uri_params
from scrapy.settings import BaseSettings

from webcrawl.components.addon.journal import ItemJournal, feed_id
from webcrawl.components.feeds import Feeds, OnFailure, feeds_in, is_appended, is_local, shown_uri
from webcrawl.components.tracking import tracking_of
from webcrawl.model import CrawlError

logger = logging.getLogger(__name__)

_MAX_UNNEEDED_BYTES = 50_000_000  # of a journal that none of this run's feeds would need
_CLOCK_SLACK = 1.0
_REPLAY_STEP = 100


def check_feeds(settings: BaseSettings, spider: Spider, journal: ItemJournal, afresh: str) -> None:
    """Before a resume. Raises CrawlError for a feed that would lose items, or lack some."""
    for uri, options in feeds_in(settings).items():
        shown = shown_uri(uri)
        goes_on, has_content = is_appended(uri, options), _has_content(uri, spider)
        if not goes_on and (journal.is_dropped or (journal.is_new and has_content)):
            raise CrawlError(
                f"the feed {shown} can't be made whole, as no copy of this crawl's earlier items "
                f"is here. Take the rest with -o rest.jsonl or, to start afresh, {afresh}"
            )
        if (journal.is_new or journal.is_dropped) and not has_content:
            logger.warning("The feed %s gets only the rest of this crawl's items.", shown)
        for file in journal.files.values():
            is_to_be_cut = file.feed == feed_id(uri) and not (goes_on or options.get("overwrite"))
            path, own_until = Path(file.path), journal.written_at + _CLOCK_SLACK
            if is_to_be_cut and path.exists() and path.stat().st_mtime > own_until:
                raise CrawlError(
                    f"the feed {path} has changed since this crawl wrote to it. Move it away, or "
                    "name another, which then gets all of this crawl's items"
                )


class WholeFeeds(Feeds):
    """Gives each feed the earlier items that it lacks, and then journals each new item."""

    def __init__(self, crawler: Crawler, on_failure: OnFailure, journal: ItemJournal) -> None:
        super().__init__(crawler, on_failure)
        self._journal = journal
        self._feeds = feeds_in(crawler.settings) if self._exporter else {}
        self._ids = [feed_id(uri) for uri in self._feeds]
        self._needs_journal = not all(is_appended(*feed) for feed in self._feeds.items())
        self._prepared: set[str] = set()
        crawler.signals.connect(self._on_scraped, signals.item_scraped)
        crawler.signals.connect(self._catch_up, signals.spider_opened)

    @property
    def _slots(self) -> list[FeedSlot]:
        return self._exporter.slots if self._exporter else []

    async def _catch_up(self, spider: Spider) -> None:
        try:
            had = {slot.uri_template: self._items_in(slot) for slot in self._slots}
            self._prepare_files()
            if min(had.values(), default=self._journal.items) < self._journal.items:
                await self._replay(had, spider)
            self._journal.note_feeds(self._ids)
        except (OSError, ValueError) as error:
            self._fail(error)

    def _items_in(self, slot: FeedSlot) -> int:
        """How many of the journal's items the feed has, and will keep."""
        uri, path = slot.uri_template, _path_of(slot)
        known = self._journal.files.get(str(path))
        was_emptied = path and known and _length(path) <= known.length
        if was_emptied or not is_appended(uri, self._feeds[uri]):
            return 0
        return self._journal.items_in.get(feed_id(uri), 0)

    async def _replay(self, had: dict[str, int], spider: Spider) -> None:
        assert self._exporter
        for number, item in enumerate(self._journal.earlier_items()):
            others = [slot for slot in self._slots if number < had[slot.uri_template]]
            self._exporter.slots = [slot for slot in self._slots if slot not in others]
            try:
                self._prepare_files()
                self._exporter.item_scraped(item, spider)
            except (TypeError, ValueError):  # as in Scrapy, that costs only this item
                logger.exception("Cannot export an item of an earlier run")
            finally:
                self._exporter.slots += others
            if number % _REPLAY_STEP == 0:
                self._journal.touch()
                await asyncio.sleep(0)  # for heartbeats, and for full batches to be stored
        self.flush()

    def _on_scraped(self, item: Any, spider: Spider, response: Any = None) -> None:
        source = tracking_of(response.request).stored_source if response else None
        line = self._journal.line_for(item, source.record.id if source and source.record else None)
        if line is None:
            return
        try:
            self._prepare_files()
            if self._exporter and self._is_stock:
                self._exporter.item_scraped(item, spider)
            if self.flush():
                self._journal.add(line)
            if self._journal.size > _MAX_UNNEEDED_BYTES and not self._needs_journal:
                self._journal.drop(self._ids)
        except OSError as error:
            self._fail(error)

    def _prepare_files(self) -> None:
        """Before a file is opened: note its length, or cut off what must be written again."""
        for slot in self._slots:
            if slot.file or slot.uri in self._prepared or (path := _path_of(slot)) is None:
                continue
            self._prepared.add(slot.uri)
            uri, length = slot.uri_template, _length(path)
            known = self._journal.files.get(str(path))
            if is_appended(uri, self._feeds[uri]):
                length = _less_torn_line(path) if length else 0
            elif known:
                length = min(length, known.length)
            if length < _length(path):
                os.truncate(path, length)
            if known is None or length < known.length:
                start = 0 if self._feeds[uri].get("overwrite") else length
                self._journal.note_file(feed_id(uri), str(path), start)


def _has_content(uri: str, spider: Spider) -> bool:
    with suppress(KeyError, TypeError, ValueError):  # a name with the time in it is a new one
        uri = apply_uri_params(uri, {"name": spider.name, "batch_id": 1} | vars(spider))
    return is_local(uri) and _length(Path(FileFeedStorage(uri).path)) > 0


def _path_of(slot: FeedSlot) -> Path | None:
    return Path(slot.storage.path).absolute() if isinstance(slot.storage, FileFeedStorage) else None


def _length(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _less_torn_line(path: Path) -> int:
    """The file's length, less the half of an item that a crash may have left at its end."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        length, tail = len(content), content[content.rfind(b"\n") + 1 :]
    with suppress(ValueError):
        json.loads(tail)
        return length
    return length - len(tail) if tail.startswith(b"{") else length
