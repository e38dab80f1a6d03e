"""Running extraction in other processes, so that a page that crashes the parser costs only itself.

A crawl sends PDFs and heavy or suspect pages here, and `reextract` every page. Each process is a
fresh interpreter on a pair of pipes. `multiprocessing` would either fork a threaded worker, with
its locks and sockets, or import the user's script again.
"""

import os
import pickle
import resource
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import islice
from subprocess import PIPE, Popen
from threading import get_ident
from typing import Any, TypeVar

from webcrawl.model import CrawlError

T = TypeVar("T")
K = TypeVar("K")

HANG_SECONDS = 20.0  # of CPU time, so a frozen or busy machine is no evidence of a hang
_TRIES = 2  # one death may be the machine's doing
_CHUNK_TASKS = 32
_CHUNKS_PER_PROCESS = 3
_TICK_SECONDS = 0.25
_BROKEN_PIPE = (OSError, EOFError, pickle.UnpicklingError)
_is_pool_process = False


class Unreadable(Exception):
    """The parser failed on a page, crashed on it or hung."""


def run_here(task: Callable[[], T]) -> T:
    """Run an extraction in this process, which a hang ends: no handler can interrupt C code."""
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS, 1)
    try:
        return task()
    except CrawlError:
        raise
    except Exception as error:
        raise Unreadable(f"{type(error).__name__}: {error}") from error
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@contextmanager
def memory_limit(size: int) -> Iterator[None]:
    """Holds only in a pool's process, which may die of it, and only where the system allows."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if _is_pool_process:
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


class ExtractorPool:
    """Up to `size` processes, each started when first needed. Tasks must be picklable."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._threads = ThreadPoolExecutor(size, "extractor")
        self._processes: dict[int, Popen[bytes]] = {}  # by the thread that waits for each
        self._is_closed = False

    def submit(self, task: Callable[[], T]) -> Future[T]:
        """The future raises Unreadable if the task fails, or kills its process twice."""
        return self._threads.submit(lambda: self._run([task])[0])

    def map(
        self, tasks: Iterable[tuple[K, Callable[[], T]]], tick: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[K, T | Unreadable]]:
        """Each task's key and result, in order and in flat memory. Calls `tick` while it waits."""

        def done(future: Future[Any]) -> Any:
            while wait([future], _TICK_SECONDS).not_done:
                tick()
            return error if isinstance(error := future.exception(), Unreadable) else future.result()

        tasks = iter(tasks)
        pending: deque[tuple[list[tuple[K, Callable[[], T]]], Future[list[T]]]] = deque()
        while (chunk := list(islice(tasks, _CHUNK_TASKS))) or pending:
            if chunk:
                pending.append((chunk, self._threads.submit(self._run, [t for _, t in chunk])))
            if not chunk or len(pending) > self._size * _CHUNKS_PER_PROCESS:
                chunk, future = pending.popleft()
                if isinstance(results := done(future), Unreadable):  # find which tasks fail
                    results = map(done, [self.submit(task) for _, task in chunk])
                yield from zip((key for key, _ in chunk), results, strict=True)

    def close(self) -> None:
        self._is_closed = True
        for process in list(self._processes.values()):
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._processes:
            _end(self._processes.popitem()[1])

    def _run(self, tasks: list[Callable[[], T]]) -> list[T]:
        for _ in range(_TRIES):
            if self._is_closed:
                raise CrawlError("extraction was stopped")
            process = self._processes[get_ident()] = self._processes.get(get_ident()) or _start()
            try:
                return _call(process, tasks)
            except _BROKEN_PIPE:
                status = _end(self._processes.pop(get_ident()))
        if status == -signal.SIGVTALRM:
            raise Unreadable(f"not parsed in {HANG_SECONDS:g} s, twice")
        raise Unreadable(f"the parser ended with status {status}, twice")


def _start() -> Popen[bytes]:
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    # The path may hold a scrapyd egg. numpy would start a thread for each core.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    try:
        process = Popen(command, stdin=PIPE, stdout=PIPE, env=env, start_new_session=True)
        _call(process, [])  # so that no page is blamed for a broken installation
    except _BROKEN_PIPE as error:
        raise CrawlError(f"cannot start a process for extraction: {error}") from error
    return process


def _call(process: Popen[bytes], tasks: list[Callable[[], T]]) -> list[T]:
    assert process.stdin and process.stdout
    pickle.dump(tasks, process.stdin)
    process.stdin.flush()
    results: list[T] | Exception = pickle.load(process.stdout)
    if isinstance(results, Exception):
        raise results
    return results


def _end(process: Popen[bytes]) -> int:
    with suppress(OSError), process:  # closes its pipes
        process.kill()
    return process.wait()


def serve() -> None:
    """The life of a pool's process. It ends with its parent, whose pipes then close."""
    global _is_pool_process
    _is_pool_process = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    results = os.dup(1)
    os.dup2(2, 1)  # a library's own output must not land among the results
    with suppress(*_BROKEN_PIPE), os.fdopen(results, "wb") as pipe:
        while True:
            tasks = pickle.load(sys.stdin.buffer)
            try:
                pickle.dump([run_here(task) for task in tasks], pipe)
            except (Unreadable, CrawlError) as error:
                pickle.dump(error, pipe)
            pipe.flush()
