"""What to fetch next, and when: a state machine that does no I/O and is given the time.

A URL is in one place at a time: waiting for robots.txt, in its host's queue, in flight, waiting for
a retry, or finished. A token and a share of `max_pages` are taken only as it goes into flight.
"""

import heapq
import random
from collections.abc import Callable, Iterable
from itertools import count

from webcrawl.frontier.limits import BURST_SECONDS, TokenBucket
from webcrawl.model.host_state import HostState
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.policy.politeness import MAX_CRAWL_DELAY, MAX_RETRY_AFTER
from webcrawl.policy.retry import backoff, is_last_attempt
from webcrawl.policy.robots import Robots
from webcrawl.policy.urls import host_of
from webcrawl.threaded.attempts import Failure, Result
from webcrawl.threaded.hosts import Host, Hosts
from webcrawl.threaded.origins import Origins, Stop, is_prerequisite, next_hop, origin_served
from webcrawl.threaded.pages import Pages
from webcrawl.threaded.rules import Rules
from webcrawl.threaded.targets import NAMES_HOST, Target

_FIRST_BACKOFF, _MAX_BACKOFF = 0.1, 60.0
_NO_RULES = Robots("", "*")


class Schedule:
    """The Crawler's frontier. Threads `take` a request, and report its result to `finished`."""

    def __init__(
        self, rules: Rules, max_pages: int, chance: Callable[[], float] | None = None
    ) -> None:
        self.pages = Pages(rules)
        self.changed_hosts: list[HostRecord] = []  # those with a pause that a restart must keep
        self._rules = rules
        self._max_pages = max_pages
        self._chance = chance or random.Random().random
        self._hosts = Hosts(rules)
        self._origins = Origins()
        rate = rules.rate_per_sec
        self._bucket = TokenBucket(rate, max(0.0, min(BURST_SECONDS, 1 - 1 / rate)))
        self._retries: list[tuple[float, int, UrlRecord]] = []
        self._retry_numbers = count()
        self._pages_in_flight = 0

    def start(
        self,
        seed: Target,
        now: float,
        earlier: Iterable[UrlRecord] = (),
        snoozed: Iterable[HostRecord] = (),
    ) -> None:
        for host in snoozed:
            self._snooze_as_asked(self._hosts[host.name], host.next_at - now, now)
        self._queue(self.pages.start(seed, earlier), now)

    def is_over(self) -> bool:
        if self._hosts.in_flight:
            return False
        return self._is_full() or not (self._retries or self._hosts.has_urls())

    def next_due(self) -> float | None:
        """When to call `take` again. None if only a finished request can bring more work."""
        if self._is_full():
            return None
        due = self._hosts.next_due()
        times = [] if due is None else [max(due, self._bucket.ready_at())]
        return min([*times, *(retry[0] for retry in self._retries[:1])], default=None)

    def take(self, now: float) -> UrlRecord | None:
        """A request that may go now. The caller must pass it to `finished`."""
        while self._retries and self._retries[0][0] <= now:
            retry = heapq.heappop(self._retries)[2]
            self._hosts.retrying[retry.host] -= 1
            if not self._hosts.retrying[retry.host]:
                del self._hosts.retrying[retry.host]
            self._make_ready(retry, now, first=True)
        if self._is_full() or self._bucket.ready_at() > now:
            return None
        if record := self._hosts.take(now):
            self._bucket.take(now)
            self._pages_in_flight += not is_prerequisite(record)
        return record

    def finished(self, record: UrlRecord, result: Result, now: float) -> None:
        host = self._hosts[record.host]
        self._hosts.finished(host, is_owed_a_turn=is_prerequisite(record))
        self._pages_in_flight -= not is_prerequisite(record)
        if isinstance(result, Failure) and is_last_attempt(record, self._rules.max_attempts):
            result = result._replace(is_final=True)
        record.attempts += 1
        if isinstance(result, Failure) and result.retry_after:
            self._snooze_as_asked(host, min(result.retry_after, MAX_RETRY_AFTER), now)
            self._note_pause(host)
        if is_prerequisite(record):
            self._prerequisite_finished(record, result, now)
        elif isinstance(result, Failure):
            will_retry = self._retry(record, result, now)
            state = State.QUEUED if will_retry else State.DEAD
            self.pages.record_outcome(record, state, result.reason, result.error)
        elif isinstance(result, Target):
            self._queue(self.pages.redirect(record, result), now, first=True)
        elif isinstance(result, list):
            self._queue(self.pages.succeed(record, result), now)
        self._hosts.snooze(host, now + host.delay)

    def _is_full(self) -> bool:
        return len(self.pages.fetched) + self._pages_in_flight >= self._max_pages

    def _queue(self, records: Iterable[UrlRecord], now: float, *, first: bool = False) -> None:
        for record in records:
            if record.host == NAMES_HOST:
                self._make_ready(record, now, first=first)
            elif not self._origins.knows(record):
                if prerequisite := self._origins.wait(record):
                    self._make_ready(prerequisite, now, first=True)
            elif stop := self._origins.stop_for(record):
                self.pages.record_outcome(record, *stop)
            else:
                self._make_ready(record, now, first=first)

    def _make_ready(self, record: UrlRecord, now: float, *, first: bool = False) -> None:
        stop = self._hosts[record.host].parked
        if stop is None:
            self._hosts.add(record, now, first=first)
        elif is_prerequisite(record):
            self._queue(self._origins.learn(origin_served(record), stop), now)
        else:
            self.pages.record_outcome(record, *stop)

    def _retry(self, record: UrlRecord, failure: Failure, now: float) -> bool:
        if failure.is_final:
            return False
        wait = backoff(record.attempts, _FIRST_BACKOFF, _MAX_BACKOFF, self._chance())
        heapq.heappush(self._retries, (now + wait, next(self._retry_numbers), record))
        self._hosts.retrying[record.host] += 1
        return True

    def _prerequisite_finished(self, prerequisite: UrlRecord, result: Result, now: float) -> None:
        if isinstance(result, Target):
            if hop := next_hop(prerequisite, result):
                self._make_ready(hop, now, first=True)
            else:
                self._obey(origin_served(prerequisite), _NO_RULES, now)
        elif not (isinstance(result, Failure) and result.is_outage):
            robots = result if isinstance(result, Robots) else _NO_RULES
            for origin in self._origins.ruled_by(prerequisite):
                self._obey(origin, robots, now)
        elif not self._retry(prerequisite, result, now):
            reason = Reason.ROBOTS_UNREACHABLE
            stop = Stop(State.PARKED, reason, f"{reason.phrase}: {result.error}")
            self._queue(self._origins.learn(origin_served(prerequisite), stop), now)

    def _obey(self, origin: str, robots: Robots, now: float) -> None:
        host, asked = self._hosts[host_of(origin)], robots.crawl_delay
        if asked is not None and asked > MAX_CRAWL_DELAY:
            self._park(host, Reason.CRAWL_DELAY, asked, now)
        else:
            host.obey(self._rules.default_crawl_delay if asked is None else asked)
            if host.delay:
                self._hosts.snooze(host, now + host.delay)
                self._note_pause(host)
        self._queue(self._origins.learn(origin, robots), now)

    def _snooze_as_asked(self, host: Host, seconds: float, now: float) -> None:
        self._hosts.snooze(host, now + seconds)
        if seconds > max(MAX_CRAWL_DELAY, host.delay):
            self._park(host, Reason.RETRY_AFTER, seconds, now)

    def _park(self, host: Host, reason: Reason, seconds: float, now: float) -> None:
        host.parked = Stop(State.PARKED, reason, f"{reason.phrase}: {seconds:.0f} s")
        while host.urls:
            self._make_ready(host.urls.popleft(), now)

    def _note_pause(self, host: Host) -> None:
        state = HostState(delay=float(host.delay))
        self.changed_hosts.append(HostRecord(host.name, host.next_at, state=state))
