"""A worker among its peers: joining, heartbeats, and clearing up after workers that died."""

import logging
import os
import socket
from collections.abc import Iterable

from webcrawl.archive.locks import WriterLock, writers_in
from webcrawl.archive.repair import repair_files
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import UrlRecord, WorkerRecord, WorkerReport
from webcrawl.store.protocol import Batch, Peers, Revision

logger = logging.getLogger(__name__)

_SAFE_PART_OF_LEASE = 0.75
_SWEEP_SECONDS = 1.0
_START_SECONDS = 5.0  # that a new worker may need to join


def note_parsing(lock: WriterLock, record: UrlRecord | None) -> None:
    """Name the page being parsed in the lock file, so that a crash leaves a suspect."""
    lock.write_note(f"{record.host} {record.key}" if record else "")


def clear_up_after(crawl: Crawl, lock: WriterLock) -> None:
    """Fence the writer whose lock the caller holds, cut its files back, and release the lock."""
    store, is_clear = crawl.store, False
    try:
        host, _, key = lock.read_note().partition(" ")
        if key.lstrip("-").isdecimal():
            for record in store.find_urls([(host, int(key))]).values():
                record.meta.is_suspect = True
                store.commit(None, Batch(revisions=[Revision(record.state, record.reason, record)]))
        store.retire(lock.writer)
        repair_files(crawl.out, store, lock.writer)
        is_clear = True
    finally:
        lock.release(remove=is_clear)


def clear_up(crawl: Crawl, writers: Iterable[str] | None = None) -> None:
    """After those writers, or all of this folder, if dead. A free lock proves a death at once."""
    writers = writers_in(crawl.out, crawl.store.crawl_id) if writers is None else writers
    for writer in sorted(writers):
        if lock := WriterLock.acquire(crawl.out, writer):
            clear_up_after(crawl, lock)


class Membership:
    """One worker's name in the store, and what its last heartbeat told it of the others."""

    def __init__(self, crawl: Crawl, name: str) -> None:
        self._crawl = crawl
        self._name = name
        self._swept_at = 0.0
        self._held = 0
        self._expected, self._expected_until = 0, 0.0
        self.peers = Peers()
        self.wanted: set[str] = set()  # hosts of this worker that a peer has asked for
        self.revision = -1  # of the crawl's shared values
        self.may_fetch_until = 0.0  # after that a peer may have taken this worker's hosts

    def join(self) -> None:
        self._sweep()
        self._meet(Peers.among(self._crawl.store.workers(), self._name, self._crawl.now()))
        self._crawl.store.join(self._record(WorkerReport(busy=True)))

    def beat(self, report: WorkerReport) -> None:
        reply = self._crawl.store.heartbeat(self._record(report))
        self.may_fetch_until = report.at + _SAFE_PART_OF_LEASE * self._crawl.options.lease
        self._held, self.revision, self.wanted = report.hosts, reply.revision, set(reply.wanted)
        self._meet(reply.peers)
        if report.at - self._swept_at > _SWEEP_SECONDS:
            self._sweep()

    def expect_peers(self, number: int) -> None:
        """They count at once, since a busy host takes as long to give up as a worker to start."""
        self._expected = self.peers.with_room + number
        self._expected_until = self._crawl.now() + _START_SECONDS

    def fair_share(self) -> float | None:
        """The mean number of hosts, if this worker has more and others could take some."""
        expected = self._expected if self._crawl.now() < self._expected_until else 0
        mean = (self._held + self.peers.their_hosts) / (max(self.peers.with_room, expected) + 1)
        return mean if self._held > mean else None

    def _record(self, report: WorkerReport) -> WorkerRecord:
        report.machine, report.pid = socket.gethostname(), os.getpid()
        report.out, report.at = str(self._crawl.out), self._crawl.now()
        return WorkerRecord(self._name, report.at + self._crawl.options.lease, report)

    def _meet(self, peers: Peers) -> None:
        """A peer past its lease is retired, but still counts until the store shows it gone."""
        self.peers = peers
        for name in peers.expired:
            logger.info("Worker %s is silent; taking its hosts over.", name)
            self._crawl.store.retire(name, only_if_expired=True)

    def _sweep(self) -> None:
        self._swept_at = self._crawl.now()
        writers = writers_in(self._crawl.out, self._crawl.store.crawl_id)
        clear_up(self._crawl, writers - {self._name})
