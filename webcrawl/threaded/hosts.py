"""Which host gets the next free thread.

A host with nothing in flight comes first, in order of readiness. A busy host gets a further thread
only if no such host is ready, fewest threads first, and never the last one while such a host has
work to come. So a slow host can't gather all the threads.
"""

from collections import Counter

from webcrawl.frontier.back_queues import BackQueue, BackQueues
from webcrawl.model.records import UrlRecord
from webcrawl.threaded.origins import Stop
from webcrawl.threaded.rules import Rules


class Host(BackQueue):
    """A back queue with its delay. `ready_at` is for the host's first connection."""

    def __init__(self, name: str, default_delay: float) -> None:
        super().__init__(name, next_at=float("-inf"))
        self.parked: Stop | None = None
        self.delay = default_delay
        self._has_rules = False

    def obey(self, delay: float) -> None:
        """The first origin's delay replaces the default. Of several origins, the longest holds."""
        self.delay = max(self.delay, delay) if self._has_rules else delay
        self._has_rules = True


class Hosts:
    """Every host's back queue, and the ready queue of those that wait for a thread."""

    def __init__(self, rules: Rules) -> None:
        self.in_flight = 0
        self.retrying: Counter[str] = Counter()  # URLs that will come back, by host
        self._rules = rules
        self._all: dict[str, Host] = {}
        self._busy: dict[str, Host] = {}
        self._ready: BackQueues[Host] = BackQueues()
        # A host that spent its turn on robots.txt goes before the others. Otherwise a page that
        # links to 500 hosts would cost 500 robots.txt before the next page.
        self._owed: BackQueues[Host] = BackQueues()

    def __getitem__(self, name: str) -> Host:
        if name not in self._all:
            self._all[name] = Host(name, self._rules.default_crawl_delay)
            self._ready.add(self._all[name])
        return self._all[name]

    def add(self, record: UrlRecord, now: float, *, first: bool = False) -> None:
        host = self[record.host]
        if first:
            host.urls.appendleft(record)
        else:
            host.urls.append(record)
        if len(host.urls) == 1:
            self.snooze(host, now)  # the host joins the back of the ready queue

    def snooze(self, host: Host, until: float) -> None:
        host.next_at = max(host.next_at, until)
        (self._owed if host.name in self._owed.table else self._ready).schedule(host)

    def has_urls(self) -> bool:
        """Of hosts with nothing in flight."""
        return self._owed.next_due() is not None or self._ready.next_due() is not None

    def next_due(self) -> float | None:
        times = [self._owed.next_due(), self._ready.next_due()]
        times += [host.next_at for host in self._open_to_more()]
        return min((time for time in times if time is not None), default=None)

    def take(self, now: float) -> UrlRecord | None:
        if host := self._owed.pop_due(now):
            self._owed.remove(host)
            self._ready.add(host)
        host = host or self._ready.pop_due(now)
        if host is None:
            ready = [host for host in self._open_to_more() if host.next_at <= now]
            if not ready:
                return None
            host = min(ready, key=lambda host: host.in_flight)
        host.in_flight += 1
        self.in_flight += 1
        self._busy[host.name] = host
        return host.urls.popleft()

    def finished(self, host: Host, *, is_owed_a_turn: bool) -> None:
        """`snooze` must follow."""
        host.in_flight -= 1
        self.in_flight -= 1
        if not host.in_flight:
            del self._busy[host.name]
            if is_owed_a_turn:
                self._ready.remove(host)
                self._owed.add(host)

    def _open_to_more(self) -> list[Host]:
        workers = self._rules.max_workers
        if self.in_flight >= workers - 1 and (
            self.has_urls() or any(name not in self._busy for name in self.retrying)
        ):
            return []
        most = self._rules.host_connections or workers
        return [h for h in self._busy.values() if h.urls and not h.delay and h.in_flight < most]
