"""A command among the workers: waiting for them, and being one for a moment."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.report.status import crawling_workers, is_alive
from webcrawl.store.protocol import Store

_PATIENCE = 5.0
_LEASE = 60.0
POLL_SECONDS = 0.1


def living_workers(store: Store) -> list[WorkerRecord]:
    return [worker for worker in crawling_workers(store) if is_alive(worker, store.now())]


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
