"""`spider.state`, saved with each commit, so that it matches the requests that are done."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import json
from scrapy import Spider, signals
from scrapy.extensions.spiderstate import SpiderState as PickledState

from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.stored_values import Codec, Unstorable, overwrite
from webcrawl.crawl.transaction import Transaction
from webcrawl.model import CrawlError
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Batch, StoreUnavailable

logger = logging.getLogger(__name__)

_BLOB = "spider state"


class SpiderState:
    """Each key is stored apart, so that one odd value doesn't cost the rest.

    With a JOBDIR, such values are left to Scrapy's own file, which only a clean stop writes.
    """

    def __init__(self, lifecycle: Lifecycle, jobdir: str | None) -> None:
        assert lifecycle.crawler.spider
        self._lifecycle, self._spider = lifecycle, lifecycle.crawler.spider
        self._pickled = PickledState(jobdir) if jobdir else None
        self._saved = self._first = ""  # blobs
        self._odd_keys: set[Any] = set()
        if isinstance(getattr(self._spider, "state", {}), dict):  # not `-a state=CA`
            self._load()
            lifecycle.runner.before_commit.append(self._add_to)
            lifecycle.runner.after_lost_batch.append(self._roll_back)
            lifecycle.crawler.signals.connect(self._closed, signals.spider_closed)
        lifecycle.runner.may_commit = self._is_settled

    @property
    def _state(self) -> dict[Any, Any]:
        state = getattr(self._spider, "state", None)
        return state if isinstance(state, dict) else {}

    def _is_settled(self) -> bool:
        """A commit in the middle of a callback would save its changes, and still repeat it."""
        slot = self._lifecycle.crawler.engine.scraper.slot
        return not (slot and slot.active and (self._state or self._lifecycle.live.by_id))

    def _load(self) -> None:
        spider: Any = self._spider
        state, blob = getattr(spider, "state", {}), self._lifecycle.crawl.store.read_blob(_BLOB)
        if self._pickled:
            self._pickled.spider_opened(spider)
            state.update(
                (key, value)
                for key, value in spider.state.items()
                if not (blob and self._encode(key, value))
            )
        _restore(state, _decoded(blob))
        spider.state, self._saved = state, blob or "[]"
        self._first = self._blob()

    def _roll_back(self) -> None:
        """A batch was lost, and its requests will change the state again."""
        self._saved = self._lifecycle.crawl.store.read_blob(_BLOB)
        state, stored = self._state, _decoded(self._saved or self._first)
        for key in state.keys() - stored.keys() - self._odd_keys:
            del state[key]
        _restore(state, stored)

    def _add_to(self, transaction: Transaction) -> None:
        if transaction.batch and (blob := self._blob()) != self._saved:
            transaction.batch.blobs[_BLOB] = self._saved = blob

    def _closed(self, spider: Spider) -> None:
        """The spider's `closed` runs after the last commit."""
        if self._lifecycle.runner.failure:
            return
        if (blob := self._blob()) != self._saved:
            with suppress(CrawlError, StoreUnavailable):
                self._lifecycle.crawl.store.commit(None, Batch(blobs={_BLOB: blob}))
        if self._pickled and self._odd_keys & self._state.keys():
            self._pickled.spider_closed(spider)
        elif self._pickled:
            Path(self._pickled.statefn).unlink(missing_ok=True)

    def _blob(self) -> str:
        return as_json([part for pair in self._state.items() for part in self._encode(*pair)])

    def _encode(self, key: Any, value: Any) -> list[Any]:
        try:
            return [Codec().encode(key), Codec().encode(value)]
        except (Unstorable, RecursionError) as error:
            if key not in self._odd_keys:
                self._odd_keys.add(key)
                logger.warning("A crash would lose spider.state[%r]: %s.", key, error)
            return []


def _restore(state: dict[Any, Any], stored: dict[Any, Any]) -> None:
    """In place, since the spider may have another name for a value."""
    state.update({key: overwrite(state.get(key), value) for key, value in stored.items()})


def _decoded(blob: str) -> dict[Any, Any]:
    try:
        return dict(Codec().decode(["dict", json.decode(blob or "[]")]))
    except ValueError as error:
        raise CrawlError(f"cannot read spider.state: {error}") from error
