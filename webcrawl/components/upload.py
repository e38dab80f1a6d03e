"""The extension that uploads sealed files while the crawl runs, and the last ones at its end."""

import asyncio
import logging
import os
from contextlib import suppress

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.archive.bucket import Bucket
from webcrawl.archive.uploads import Uploads
from webcrawl.components.lifecycle import Component
from webcrawl.model import CrawlError
from webcrawl.report.wording import counted, printable
from webcrawl.store.protocol import StoreUnavailable

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
_MAX_BACKOFF_SECONDS = 60.0
_FAILURES_IN_A_ROW = 2  # one may be the file's fault; more is the bucket's
_WAIT_WHEN_STOPPED = 5.0
_WAIT_AT_THE_END = 30.0  # and a second for each megabyte
_NAMED = 10


class Upload(Component):
    """Sends sealed files to the bucket in the background. A failure never stops the crawl."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._crawl = self.runner.crawl
        self._uploads = Uploads(self._crawl.out, self._crawl.store)
        self._ending = asyncio.Event()
        self._left: dict[str, int] = {}
        self._problem = ""
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._finish, signals.spider_closed)
        crawler.signals.connect(self._report, signals.engine_stopped)

    def hurry(self) -> None:
        """The user wants the process to end."""
        self._give_up_in(_WAIT_WHEN_STOPPED)

    def _give_up_in(self, seconds: float) -> None:
        if self._task:
            asyncio.get_running_loop().call_later(seconds, self._task.cancel)

    def _start(self) -> None:
        self._task = asyncio.ensure_future(self._keep_uploading())

    async def _finish(self, reason: str) -> None:
        self._ending.set()
        if self._task and self._crawl.options.upload:
            with suppress(CrawlError, StoreUnavailable):
                self._left = self._uploads.waiting(keep=self._crawl.options.keep_uploaded)
            self._give_up_in(_WAIT_AT_THE_END + sum(self._left.values()) / 1e6)
            if reason in ("shutdown", "error"):
                self.hurry()
            await asyncio.wait([self._task])
            self.crawler.stats.set_value("webcrawl/uploaded_files", self._uploads.uploaded)

    def _report(self) -> None:
        """Also reached in the middle of `_finish`, after a Ctrl-C."""
        if self._task:
            self._task.cancel()
        if self._left:
            more = len(self._left) - _NAMED
            logger.warning(
                "Not uploaded yet (%s); the next run in this folder sends them:\n  %s%s",
                self._problem or "the wait for the bucket is over",
                "\n  ".join(sorted(self._left)[:_NAMED]),
                f"\n  and {more:,} more" if more > 0 else "",
            )
        if uploaded := self._uploads.uploaded:
            files, bucket = counted(uploaded, "file"), self._crawl.options.upload
            logger.info("Uploaded %s to %s, from process %d.", files, bucket, os.getpid())

    async def _keep_uploading(self) -> None:
        pause = _LOOK_SECONDS
        while not self._ending.is_set():
            problem = await self._send_all()
            if problem and not self._problem:
                logger.warning("Uploads wait, and the crawl goes on: %s", problem)
            self._problem = problem
            pause = min(2 * pause, _MAX_BACKOFF_SECONDS) if problem else _LOOK_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), pause)
        self._problem = await self._send_all()

    async def _send_all(self) -> str:
        """Returns what went wrong, if anything did."""
        options = self._crawl.options  # `webcrawl set` may have changed them
        if not options.upload:
            self._left = {}
            return ""
        problem, failures = "", 0
        try:
            bucket = Bucket(options.upload)
            self._left = self._uploads.waiting(keep=options.keep_uploaded)
            for name in list(self._left):
                try:
                    await self._uploads.send(name, bucket, keep=options.keep_uploaded)
                except CrawlError as error:
                    problem, failures = str(error), failures + 1
                    if failures == _FAILURES_IN_A_ROW:
                        break
                else:
                    self._left.pop(name, None)
                    failures = 0
        except (CrawlError, StoreUnavailable) as error:
            problem = str(error)
        return printable(problem)
