"""The group commit: append to the files, sync them, then write the batch in one step.

Whatever belongs together (a page's records, its outcome, its links) is added with no `await` in
between, so a commit holds all of it or none.
"""

import asyncio
from collections.abc import Callable

from webcrawl.archive.writer import ArchiveWriter
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import Batch, Store
from webcrawl.worker.hosts import HeldHost

_MAX_DETAIL_CHARS = 300


class Abandoned(Exception):
    """The worker has stopped, and its unfinished URLs will be taken again."""


class Ledger:
    def __init__(
        self, store: Store, worker: str, archive: ArchiveWriter, hurry: Callable[[bool], None]
    ) -> None:
        self.store = store
        self.worker = worker
        self.archive = archive
        self.batch = Batch()
        self.on_settle: Callable[[UrlRecord], None] = lambda record: None
        self._hurry = hurry
        self._changed_hosts: set[HeldHost] = set()
        self._committed = asyncio.Event()
        self._is_open = True

    def settle(
        self,
        record: UrlRecord,
        state: State,
        reason: Reason,
        detail: str = "",
        due: float | None = None,
    ) -> None:
        record.state, record.reason, record.due = state, reason, due
        record.facts.pop("detail", None)
        if detail:
            record.facts["detail"] = detail[:_MAX_DETAIL_CHARS]
        self.on_settle(record)
        self.batch.outcomes.append(record)

    def save_host(self, host: HeldHost) -> None:
        self._changed_hosts.add(host)

    def commit_soon(self) -> None:
        """Something waits for it."""
        self._hurry(False)

    def commit_now(self) -> None:
        self._hurry(True)

    async def next_commit(self) -> None:
        if self._is_open:
            await self._committed.wait()
        if not self._is_open:
            raise Abandoned

    def close(self) -> None:
        """Whatever is not committed is dropped."""
        self._is_open = False
        self._committed.set()
        self.archive.close()

    def commit(self, seal_at: int) -> Batch:
        batch, self.batch = self.batch, Batch()
        batch.hosts = [host.to_record() for host in self._changed_hosts]
        self._changed_hosts.clear()
        batch.files = self.archive.sync(seal_at)
        if batch:
            self.store.commit(self.worker, batch)
        self.archive.seal_full_files()
        self._committed.set()
        self._committed.clear()
        return batch
