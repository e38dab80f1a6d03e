"""This worker among the others: its heartbeat, and clearing up after those that died."""

import logging
import os
import socket
from typing import Any

from webcrawl.archive.locks import WriterLock, writers_in
from webcrawl.archive.repair import repair_files
from webcrawl.model.records import WorkerRecord
from webcrawl.store.protocol import Batch, Revision
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.inbound.isolation import page_in_hand

logger = logging.getLogger(__name__)

_SAFE_PART_OF_LEASE = 0.75
_LIVELY_SECONDS = 4.0
_SWEEP_SECONDS = 1.0


def clear_up_after(crawl: Crawl, lock: WriterLock) -> None:
    """Fence a writer whose lock we hold, and cut its files back. Then let the lock go."""
    store, is_clear = crawl.store, False
    try:
        if suspect := page_in_hand(lock):
            for record in store.find_urls([suspect]).values():
                record.facts["suspect"] = True
                store.commit(None, Batch(revisions=[Revision(record.state, record.reason, record)]))
        store.retire(lock.writer)
        repair_files(crawl.out, store, lock.writer)
        is_clear = True
    finally:
        lock.release(remove=is_clear)


class Fleet:
    def __init__(self, crawl: Crawl, name: str) -> None:
        self._crawl = crawl
        self._name = name
        self._about = {"machine": socket.gethostname(), "pid": os.getpid(), "out": str(crawl.out)}
        self._swept_at = 0.0
        self._held = 0
        self.peers: list[WorkerRecord] = []
        self.wanted: set[str] = set()
        self.revision = -1
        self.may_fetch_until = 0.0

    def join(self) -> None:
        self._sweep(self._crawl.store.now())
        self.peers = self._living(self._crawl.store.workers())
        self._crawl.store.join(self._record({"busy": True, "hosts": 0, "full": False}))

    def beat(self, report: dict[str, Any]) -> None:
        now = self._crawl.store.now()
        reply = self._crawl.store.heartbeat(self._record(report))
        self.may_fetch_until = now + _SAFE_PART_OF_LEASE * self._crawl.options.lease
        self._held = report["hosts"]
        self.revision, self.wanted = reply.revision, set(reply.wanted)
        self.peers = self._living(reply.workers)
        if now - self._swept_at > _SWEEP_SECONDS:
            self._sweep(now)

    def fair_share(self) -> float | None:
        """The mean number of hosts, if this worker has more and others could take some."""
        lively_since = self._crawl.store.now() - _LIVELY_SECONDS
        reports = [peer.report for peer in self.peers]
        others = [r["hosts"] for r in reports if r["at"] > lively_since and not r["full"]]
        mean: float = (self._held + sum(others)) / (len(others) + 1)
        return mean if self._held > mean else None

    def _record(self, report: dict[str, Any]) -> WorkerRecord:
        now = self._crawl.store.now()
        report = report | self._about | {"at": now}
        return WorkerRecord(self._name, now + self._crawl.options.lease, report)

    def _living(self, workers: list[WorkerRecord]) -> list[WorkerRecord]:
        """Those past their lease are retired, but still count until the store shows them gone."""
        peers = [worker for worker in workers if worker.name != self._name]
        for peer in peers:
            if peer.expires < self._crawl.store.now():
                logger.info("Worker %s is silent; taking its hosts over.", peer.name)
                self._crawl.store.retire(peer.name, only_if_expired=True)
        return peers

    def _sweep(self, now: float) -> None:
        """On this machine a free lock proves a death, with no wait for the lease."""
        self._swept_at = now
        crawl = self._crawl
        for writer in sorted(writers_in(crawl.out, crawl.store.crawl_id) - {self._name}):
            if lock := WriterLock.acquire(crawl.out, writer):
                clear_up_after(crawl, lock)
