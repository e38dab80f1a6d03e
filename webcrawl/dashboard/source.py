"""The dashboard's data. One thread uses the store, so more viewers add no load to it."""

import threading
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.model.reasons import State
from webcrawl.operate.explaining import explain
from webcrawl.operate.lookup import Archive
from webcrawl.report.status import Status, read_status
from webcrawl.store import redis_address
from webcrawl.store.protocol import StoreUnavailable

SAMPLE_SECONDS = 2.0
POINTS = 300


class History:
    """The charts' samples: the last few minutes in full, and all the rest thinned out.

    Totals are kept, not rates, so dropping a sample loses no events.
    """

    def __init__(self) -> None:
        self._recent: deque[list[float]] = deque(maxlen=POINTS)
        self._whole: list[list[float]] = []
        self._seen = 0
        self._stride = 1

    def add(self, status: Status) -> None:
        queued = status.states[State.QUEUED] + status.states[State.WAITING]
        sample = [round(status.at, 2), status.totals["pages"], status.totals["failures"], queued]
        self._recent.append(sample)
        if self._seen % self._stride == 0:
            self._whole.append(sample)
        if len(self._whole) > POINTS:
            self._whole, self._stride = self._whole[::2], 2 * self._stride
        self._seen += 1

    def series(self) -> dict[str, list[list[float]]]:
        """Each sample is time, pages, failures and queued URLs."""
        return {"recent": list(self._recent), "whole": list(self._whole)}


class Source:
    """Reads a crawl's status from its store for the dashboard, and samples it for the charts."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._crawl = self._thread.submit(Crawl.find, given).result()
        self._history = History()
        self._status: Status | None = None
        self._sampled_at = 0.0
        self._closed = threading.Event()
        threading.Thread(target=self._keep_sampling, daemon=True).start()

    def status(self) -> Status:
        return self._thread.submit(self._fresh_status).result()

    def overview(self) -> dict[str, Any]:
        return self._thread.submit(self._overview).result()

    def explain(self, url: str) -> dict[str, Any]:
        return self._thread.submit(self._explain, url).result()

    def close(self) -> None:
        self._closed.set()
        self._thread.submit(self._crawl.store.close)
        self._thread.shutdown()

    def _keep_sampling(self) -> None:
        """Sample the status on a timer, so that the charts go on while nobody looks."""
        while not self._closed.wait(SAMPLE_SECONDS / 4):
            with suppress(CrawlError, StoreUnavailable, RuntimeError):  # the last, once closed
                self.status()

    def _fresh_status(self) -> Status:
        if self._status is None or time.monotonic() - self._sampled_at >= SAMPLE_SECONDS:
            crawl, self._sampled_at = self._crawl, time.monotonic()
            self._status = None  # an old one would hide that the store is down
            crawl.reload()
            self._status = read_status(crawl)
            self._history.add(self._status)
        return self._status

    def _overview(self) -> dict[str, Any]:
        options = self._crawl.options
        return {
            "status": asdict(self._fresh_status()),
            "history": self._history.series(),
            "name": self._crawl.store.crawl_id if redis_address(options) else self._crawl.out.name,
            "max_pages": options.max_pages,
        }

    def _explain(self, url: str) -> dict[str, Any]:
        self._crawl.reload()
        found, title = explain(self._crawl, url), None
        if found.captures:
            with suppress(CrawlError):  # the page's file may be on another machine
                title = Archive(self._crawl).get(found.url).read().about.get("title")
        return asdict(found) | {"title": title}
