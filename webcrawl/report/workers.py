"""Which of a crawl's workers are alive."""

import socket
from pathlib import Path

from webcrawl.archive.locks import is_abandoned
from webcrawl.model.records import WorkerRecord
from webcrawl.store.protocol import Store

_SILENT_SECONDS = 10.0  # a worker reports every second


def crawling_workers(store: Store) -> list[WorkerRecord]:
    """Less the commands that have joined for a moment."""
    return [worker for worker in store.workers() if not worker.report.command]


def living_workers(store: Store) -> list[WorkerRecord]:
    return [worker for worker in crawling_workers(store) if is_alive(worker, store.now())]


def is_alive(worker: WorkerRecord, now: float) -> bool:
    """On this machine, a worker's lock shows its death before its silence does."""
    report = worker.report
    if now >= min(worker.expires, report.at + _SILENT_SECONDS):
        return False
    is_local = report.machine == socket.gethostname()
    return not (is_local and is_abandoned(Path(report.out), worker.name))
