"""The fetcher threads. They share a schedule under one lock, never held during a fetch or wait.

Idle threads sleep until they are told of work. One of them also keeps the time for whatever is due
next, and a thread that takes a request wakes one more, so a burst of work fans out with no herd.
"""

import contextvars
import math
import threading
import time
from collections.abc import Callable
from copy import copy
from queue import SimpleQueue

from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.threaded.attempts import Failure, FetchFunction, Result, attempt
from webcrawl.threaded.context import CrawlContext, current_crawl
from webcrawl.threaded.rules import Rules
from webcrawl.threaded.schedule import Schedule

Change = UrlRecord | HostRecord


class FetcherThreads:
    """Runs a schedule to its end. The calling thread saves what the fetcher threads change."""

    def __init__(
        self,
        schedule: Schedule,
        fetch_fn: FetchFunction,
        rules: Rules,
        save: Callable[[list[Change]], None] | None,
    ) -> None:
        self._schedule = schedule
        self._fetch_fn = fetch_fn
        self._rules = rules
        self._save = save
        self._lock = threading.Lock()
        self._work = threading.Condition(self._lock)
        self._threads: list[threading.Thread] = []
        self._alarm = math.inf  # when the idle thread that keeps the time will wake
        self._is_stopped = False
        self._fault: BaseException | None = None
        self._unsaved: list[Change] = []
        # The calling thread waits here, since Ctrl-C can't leave this queue half locked.
        self._news: SimpleQueue[None] = SimpleQueue()

    def run(self, crawl: CrawlContext) -> None:
        """However this ends, the threads have ended, and what they fetched is saved."""
        try:
            self._collect_changes()
            self._flush()
            with self._lock:  # no fetch begins before all threads have
                for number in range(self._rules.max_workers):
                    self._start_thread(f"webcrawl-{number}", crawl)
            while not self._is_stopped:
                self._news.get()
                while not self._news.empty():
                    self._news.get()
                self._flush()
        finally:
            self._stop()
            crawl.close()  # aborts the fetches under way
            for thread in self._threads:
                thread.join()
            self._collect_changes()
            self._flush()
        if self._fault:
            raise self._fault

    def _start_thread(self, name: str, crawl: CrawlContext) -> None:
        context = contextvars.copy_context()
        context.run(current_crawl.set, crawl)
        # A daemon, so that a second Ctrl-C gets the process out of a fetch that hangs.
        thread = threading.Thread(
            target=context.run, args=[self._fetch_all], name=name, daemon=True
        )
        thread.start()
        self._threads.append(thread)

    def _stop(self) -> None:
        self._is_stopped = True
        with self._lock:
            self._work.notify_all()
        self._news.put(None)

    def _flush(self) -> None:
        if self._save and (changes := self._unsaved[:]):
            self._save(changes)
            del self._unsaved[: len(changes)]

    def _fetch_all(self) -> None:
        try:
            with self._lock:
                record = self._next()
            while record:
                result = attempt(self._fetch_fn, record, self._rules.user_agent)
                with self._lock:
                    self._finished(record, result)
                    record = self._next()
        except BaseException as fault:  # such as SystemExit from the fetch function
            self._fault = self._fault or fault
        finally:
            self._stop()

    def _finished(self, record: UrlRecord, result: Result) -> None:
        if self._is_stopped and isinstance(result, Failure) and not result.retry_after:
            return  # the stop may have caused the failure, so it costs no attempt
        self._schedule.finished(record, result, time.monotonic())
        self._collect_changes()
        self._news.put(None)

    def _next(self) -> UrlRecord | None:
        while not self._is_stopped:
            now = time.monotonic()
            record = self._schedule.take(now)
            due = self._schedule.next_due()
            if record:
                if due is not None and (due <= now or due < self._alarm):
                    self._work.notify()
                return record
            if self._schedule.is_over():
                break
            if due is None or due >= self._alarm:
                self._work.wait()
            else:
                self._alarm = due
                self._work.wait(min(due - now, threading.TIMEOUT_MAX))
                if self._alarm == due:
                    self._alarm = math.inf
        return None

    def _collect_changes(self) -> None:
        urls, hosts = self._schedule.pages.changed, self._schedule.changed_hosts
        if self._save:
            # In one step, so that a page is never saved without its links.
            self._unsaved.extend([*map(copy, urls), *hosts])
        urls.clear()
        hosts.clear()
