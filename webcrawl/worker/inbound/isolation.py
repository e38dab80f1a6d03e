"""Keeping a page that crashes or hangs the parser from stopping the crawl for ever.

Pages are read one step at a time, and the lock file names the one in hand. After a crash, that page
is a suspect. Suspects and heavy pages are parsed in a child process, alone, where a second and
third crash prove the page guilty. The death of the worker itself never counts against a page.
"""

import asyncio
import os
import resource
import signal
from collections.abc import Callable
from typing import NoReturn

import orjson

from webcrawl.archive.locks import WriterLock
from webcrawl.extract.html import is_heavy
from webcrawl.extract.page import Page
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.ledger import Abandoned

MAX_PARSE_SECONDS = 20.0  # of CPU time, so a frozen or busy machine is no evidence
_TRIES_ALONE = 2
_HOSTILE = "breaks_parser"  # the rest of such a host's pages are suspects too


class Unreadable(Exception):
    pass


def page_in_hand(lock: WriterLock) -> UrlId | None:
    """Of a writer that has died."""
    host, _, key = lock.read_note().partition(" ")
    return (host, int(key)) if key.lstrip("-").isdecimal() else None


class Isolation:
    def __init__(self, lock: WriterLock) -> None:
        self._lock: WriterLock | None = lock
        self._one_at_a_time = asyncio.Lock()

    def abandon(self) -> None:
        """The lock is about to be released."""
        self._lock = None

    async def parse(
        self, host: HeldHost, record: UrlRecord, body: bytes, steps: Callable[[], Page]
    ) -> Page:
        if not (is_heavy(body) or "suspect" in record.facts or _HOSTILE in host.notes):
            await asyncio.sleep(0)
            return self._step_here(record, steps)
        if "suspect" in record.facts:
            host.notes.setdefault(_HOSTILE, "maybe")
        async with self._one_at_a_time:
            for _ in range(_TRIES_ALONE):
                output, status = await _run_in_child(steps)
                if status == 0:
                    if "suspect" in record.facts and host.notes.get(_HOSTILE) == "maybe":
                        del host.notes[_HOSTILE]
                    return Page(**orjson.loads(output))
        host.notes[_HOSTILE] = "yes"
        if status == -signal.SIGVTALRM:
            raise Unreadable(f"not parsed in {MAX_PARSE_SECONDS:g} s, twice")
        raise Unreadable(f"the parser ended with status {status}, twice")

    def _step_here(self, record: UrlRecord, steps: Callable[[], Page]) -> Page:
        if self._lock is None:
            raise Abandoned
        self._lock.write_note(f"{record.host} {record.key}")
        # No handler could run while a parser holds the interpreter, so the signal ends the process.
        signal.setitimer(signal.ITIMER_VIRTUAL, MAX_PARSE_SECONDS)
        try:
            return steps()
        except Exception as error:
            raise Unreadable(f"{type(error).__name__}: {error}") from error
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self._lock.write_note("")


async def _run_in_child(steps: Callable[[], Page]) -> tuple[bytes, int]:
    reading_end, writing_end = os.pipe()
    if (child := os.fork()) == 0:
        _be_the_child(steps, writing_end)
    os.close(writing_end)
    reader = asyncio.StreamReader()
    try:
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(reading_end, "rb", 0)
        )
        try:
            output = await reader.read()
        finally:
            transport.close()
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return output, status


def _be_the_child(steps: Callable[[], Page], pipe: int) -> NoReturn:
    try:
        # It must not keep its parent's lock or sockets alive, nor die of the parent's Ctrl-C.
        signal.set_wakeup_fd(-1)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        os.dup2(pipe, 1)
        os.closerange(3, min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 1 << 20))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.setitimer(signal.ITIMER_VIRTUAL, MAX_PARSE_SECONDS)
        with os.fdopen(1, "wb") as output:
            output.write(orjson.dumps(steps()))
        os._exit(0)
    finally:
        os._exit(1)
