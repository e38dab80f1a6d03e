"""Rereading on all cores, in order and in flat memory, past pages that crash or hang the parser."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import TypeVar

from webcrawl.archive.locator import FileLocator
from webcrawl.corpus.rereading import Reading, Source, Unread, reread
from webcrawl.extract.maintext import TextStyle
from webcrawl.worker.inbound.isolation import MAX_PARSE_SECONDS

T = TypeVar("T")
Result = Reading | Unread

_CHUNK_PAGES = 32
_CHUNKS_PER_WORKER = 3
_PULSE_SECONDS = 0.25


class Pool:
    def __init__(self, locator: FileLocator, style: TextStyle, workers: int) -> None:
        self._settings = locator, style
        self._workers = workers
        self._executor: ProcessPoolExecutor | None = None

    def reread(
        self, tasks: Iterable[tuple[T, Source]], pulse: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[T, Result]]:
        """`pulse` is called now and then while it waits."""
        tasks = iter(tasks)
        pending: deque[tuple[list[tuple[T, Source]], Future[list[Result]]]] = deque()
        while True:
            while len(pending) < self._workers * _CHUNKS_PER_WORKER:
                if not (chunk := list(islice(tasks, _CHUNK_PAGES))):
                    break
                pending.append((chunk, self._submit([source for _, source in chunk])))
            if not pending:
                return
            chunk, future = pending.popleft()
            results = self._wait(future, pulse)
            if results is None:  # any pending page may be to blame, so each of these goes alone
                results = [self._alone(source, pulse) for _, source in chunk]
                pending = deque((c, self._submit([s for _, s in c])) for c, _ in pending)
            yield from zip((task for task, _ in chunk), results, strict=True)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def _alone(self, source: Source, pulse: Callable[[], None]) -> Result:
        if results := self._wait(self._submit([source]), pulse):
            return results[0]
        place = f"byte {source.offset:,} of {source.file.name}"
        return Unread(f"the page at {place} crashed or hung the parser")

    def _submit(self, sources: list[Source]) -> Future[list[Result]]:
        # A forked child would share our lock and our connection to the store.
        self._executor = self._executor or ProcessPoolExecutor(
            self._workers, multiprocessing.get_context("spawn"), _follow_parent
        )
        try:
            return self._executor.submit(_reread_all, *self._settings, sources)
        except BrokenProcessPool as error:
            failed: Future[list[Result]] = Future()
            failed.set_exception(error)
            return failed

    def _wait(self, future: Future[list[Result]], pulse: Callable[[], None]) -> list[Result] | None:
        while wait([future], _PULSE_SECONDS).not_done:
            pulse()
        try:
            return future.result()
        except BrokenProcessPool:
            self.close()
            return None


def _follow_parent() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _reread_all(locator: FileLocator, style: TextStyle, sources: list[Source]) -> list[Result]:
    results = []
    for source in sources:
        signal.setitimer(signal.ITIMER_VIRTUAL, 2 * MAX_PARSE_SECONDS)  # it may be parsed twice
        results.append(reread(locator, style, source))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return results
