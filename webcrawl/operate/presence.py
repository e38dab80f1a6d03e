"""A command among the workers: waiting for them, and for a moment being a worker or a writer."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from webcrawl.archive.locks import WriterLock
from webcrawl.crawl.crawl import Crawl, make_folders
from webcrawl.crawl.membership import clear_up_after
from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.report.workers import living_workers
from webcrawl.store.protocol import Store

_PATIENCE = 5.0
_LEASE = 60.0
POLL_SECONDS = 0.1


def wait_for_workers(store: Store) -> tuple[int, int]:
    """How many have since had a heartbeat, at which they read any change, and how many have not."""
    before = {worker.name: worker.report.at for worker in living_workers(store)}
    deadline = time.monotonic() + _PATIENCE
    while True:
        workers = living_workers(store)
        late = sum(before.get(worker.name) == worker.report.at for worker in workers)
        if not late or time.monotonic() > deadline:
            return len(workers) - late, late
        time.sleep(POLL_SECONDS)


@contextmanager
def as_worker(store: Store, command: str) -> Iterator[str]:
    """A name that may hold hosts and claims for under a minute. A crawl doesn't end meanwhile."""
    name, now = f"{command}-{secrets.token_hex(4)}", store.now()
    report = WorkerReport(at=now, command=command, busy=True, full=True)
    store.join(WorkerRecord(name, now + _LEASE, report))
    try:
        yield name
    finally:
        store.retire(name)


@contextmanager
def new_writer(crawl: Crawl) -> Iterator[str]:
    """A writer's name. In the end what it committed is sealed, and the rest removed.

    The writer has a lock like a worker's, so after a kill the next run does that.
    """
    make_folders(crawl.out)  # on Redis, a command may be the first to write on this machine
    lock = WriterLock.for_new_writer(crawl.out, crawl.store.crawl_id)
    try:
        yield lock.writer
    finally:
        clear_up_after(crawl, lock)
