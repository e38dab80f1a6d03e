"""The group commit: append to the files, sync them, then write one batch to the store.

Whatever belongs together (a page's records, its outcome, its links) is added with no `await` in
between, so a commit holds all of it or none. After a crash, the files are cut back to the lengths
in the last commit.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Protocol

from webcrawl.archive.warc import Earlier, iso_date
from webcrawl.archive.writer import ArchiveWriter, LargeCapture
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.warcinfo import about_crawl
from webcrawl.model.http import Exchange
from webcrawl.model.records import HostRecord, UrlId, UrlRecord
from webcrawl.model.rendered import Conversion
from webcrawl.model.url_meta import Capture, Location
from webcrawl.store.protocol import Batch


class Abandoned(Exception):
    """The worker has stopped. Its unfinished URLs are still in the store, for the next one."""


class LeasedHost(Protocol):
    """A host whose record the worker may write."""

    def to_record(self) -> HostRecord: ...


class Transaction:
    """All that one worker has done since its last commit.

    The worker commits about once a second. `hurry(at_once)` asks it to commit earlier.
    """

    def __init__(
        self, crawl: Crawl, worker: str, hurry: Callable[[bool], None] = lambda at_once: None
    ) -> None:
        self.crawl = crawl
        self.worker = worker
        self.archive = ArchiveWriter(crawl.out, worker, partial(about_crawl, crawl))
        self.batch = Batch()
        self.withdrawn: list[UrlId] = []  # pages that lost their text, so a copy must replace them
        self._hurry = hurry
        self._hosts: set[LeasedHost] = set()
        self._committed = asyncio.Event()
        self._is_open = True

    def save_host(self, host: LeasedHost) -> None:
        """The host is written as it stands at the commit, with any later changes."""
        self._hosts.add(host)

    def uncommitted_hosts(self) -> set[LeasedHost]:
        return set(self._hosts)

    def add_capture(
        self,
        record: UrlRecord,
        response: Exchange,
        digest: str,
        media_type: str,
        earlier: Earlier | None = None,
        rendered: Conversion | None = None,
        large: LargeCapture | None = None,
    ) -> tuple[Location, str]:
        """Archive a response, and list it on its URL. Returns its WARC record's place and id."""
        archive = self.archive
        if large:
            at, record_id = archive.add_large(large)
        else:
            at, record_id = archive.add_capture(response, digest, media_type, earlier, rendered)
        captures, date = record.meta.captures, iso_date(response.started)
        if earlier and [c.digest for c in captures[-2:]] == [digest] * 2 and captures[-1].copy_of:
            captures = captures[:-1]  # of a run of unchanged checks, only the newest is listed
        copy_of = earlier.url if earlier else None
        new = Capture(at.file, at.offset, at.length, date, response.status, digest, copy_of)
        record.meta.captures = (*captures, new)
        return at, record_id

    def commit_soon(self, *, at_once: bool = False) -> None:
        """For when other work waits for the commit, such as fetching a URL just enqueued."""
        self._hurry(at_once)

    async def committed(self) -> None:
        """Wait for the next commit. Raises Abandoned if there will be none."""
        if self._is_open:
            await self._committed.wait()
        if not self._is_open:
            raise Abandoned

    async def flush(self) -> None:
        """Have the batch committed now, and wait for that."""
        self._hurry(True)
        await self.committed()

    def commit(self, seal_at: int) -> Batch:
        """Files of `seal_at` bytes or more are sealed. Returns what was written."""
        batch, self.batch = self.batch, Batch()
        batch.hosts = [host.to_record() for host in self._hosts]
        self._hosts.clear()
        batch.files = self.archive.sync(seal_at)
        if batch:
            self.crawl.store.commit(self.worker, batch)
        self.archive.seal_full_files()
        self._committed.set()
        self._committed.clear()
        return batch

    def close(self) -> None:
        """Drop whatever is not committed."""
        self._is_open = False
        self._committed.set()
        self.archive.close()
