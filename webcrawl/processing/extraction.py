"""Choosing where a page is extracted: in the worker, which is cheapest, or in the pool.

While the worker extracts a page, its lock file names that page, so after a crash the page is a
suspect. Suspects and heavy pages go to the pool, where two more crashes prove a page unreadable.
The death of the worker alone never counts against a page.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from webcrawl.archive.locks import WriterLock
from webcrawl.crawl.membership import note_parsing
from webcrawl.crawl.transaction import Abandoned
from webcrawl.extract.html import is_heavy
from webcrawl.extract.media import PDF
from webcrawl.extract.page import EXTRACTORS, Needs, Page, extract
from webcrawl.extract.pool import ExtractorPool, Unreadable, run_here
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord


@dataclass
class Extraction:
    """Runs `extract` for one worker. That worker's `lock` is None once the worker has died."""

    pool: ExtractorPool
    lock: WriterLock | None
    uses_only_pool: bool  # this process has crashed before

    async def run(
        self,
        host: HostQueue,
        record: UrlRecord,
        url: str,
        needs: Needs,
        body: bytes,
        content_type: str | None,
        media: str,
    ) -> Page:
        """Raises Unreadable, or Abandoned if the worker has died.

        `record` is the URL to suspect after a crash, and `media` the body's media type.
        """
        if media not in EXTRACTORS:
            return Page()
        task = partial(extract, url, body, content_type, media, needs)
        if media == PDF:
            return await self._read_pdf(task)
        # Between two pauses, waiting pages are extracted back to back, with the CPU's cache warm.
        await asyncio.sleep(0)
        stats, is_suspect = host.stats, record.meta.is_suspect
        if not (self.uses_only_pool or is_suspect or stats.breaks_parser or is_heavy(body)):
            note_parsing(self._own_lock(), record)
            try:
                page = run_here(task)
            finally:
                note_parsing(self._own_lock(), None)
            await asyncio.sleep(0)
            self._own_lock()
            return page
        if is_suspect:  # so are the host's other pages, until this one is cleared
            stats.breaks_parser = stats.breaks_parser or "maybe"
        try:
            page = await asyncio.wrap_future(self.pool.submit(task))
        except Unreadable:
            stats.breaks_parser = "yes"
            raise
        self._own_lock()
        if is_suspect and stats.breaks_parser == "maybe":
            stats.breaks_parser = None
        return page

    async def _read_pdf(self, task: Callable[[], Page]) -> Page:
        """A PDF that breaks its reader is archived all the same."""
        try:
            page = await asyncio.wrap_future(self.pool.submit(task))
        except Unreadable:
            page = Page(without_text=Reason.DAMAGED_PDF)
        self._own_lock()
        return page

    def _own_lock(self) -> WriterLock:
        if self.lock is None:
            raise Abandoned
        return self.lock
