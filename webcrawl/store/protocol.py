"""The store: a crawl's only durable state. It records decisions and makes none.

Each worker gets a new name when it starts. If it misses its heartbeats, another worker retires
that name, and every later write that carries it raises Fenced. This is called fencing.

A commit is atomic. Each call takes a whole batch, so round trips don't grow with a page's links.
Calls block, so one whose work grows with the crawl is a generator of short steps.
"""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Protocol, Self

from msgspec.structs import replace

from webcrawl.model.reasons import LIFTABLE, Reason, State
from webcrawl.model.records import FileRecord, HostRecord, UrlId, UrlRecord, Votes, WorkerRecord

FORMAT_VERSION = 2
LIVELY_SECONDS = 4.0  # a worker that has been silent for longer is given no hosts


class Fenced(Exception):
    """This worker was taken for dead, and others may hold its hosts."""


class StoreUnavailable(Exception):
    """The store did not answer. The call may or may not have taken effect."""


class Revision(NamedTuple):
    """A change to a URL that the writer doesn't hold. It is made only if the URL still is so."""

    state: State
    reason: Reason
    becomes: UrlRecord


class IndexedContent(NamedTuple):
    """An entry of the content-seen index, under the fingerprints that find it."""

    fingerprints: Sequence[int]  # one that is already taken stays with its first entry
    entry: str  # what a later copy needs to know of the page


@dataclass(slots=True)
class Batch:
    """One commit. The fields apply in this order, but scope and votes first, and releases last."""

    outcomes: list[UrlRecord] = field(default_factory=list)  # of URLs that the writer holds
    revisions: list[Revision] = field(default_factory=list)
    # A link is added if its URL is unseen. If seen, a queued link replaces a LIFTABLE refusal,
    # and a seed replaces any URL that is queued or was refused as a trap, and flags any other.
    # A URL with captures is never replaced, as they'd be lost. `in_sitemap` flags any URL.
    links: list[UrlRecord] = field(default_factory=list)
    hosts: list[HostRecord] = field(default_factory=list)
    unparked: dict[str, Reason] = field(default_factory=dict)  # hosts, if parked for that reason
    released: list[str] = field(default_factory=list)  # hosts; their leased URLs are queued again
    prefixes: dict[str, int] = field(default_factory=dict)  # of the scope; each only rises
    inlinks: Counter[str] = field(default_factory=Counter)  # by host, among those of `links`
    votes: dict[str, Votes] = field(default_factory=dict)  # by site; a distance only falls
    unindexed: list[IndexedContent] = field(default_factory=list)  # those still on that entry
    indexed: list[IndexedContent] = field(default_factory=list)
    unclaimed: list[int] = field(default_factory=list)  # ends the writer's own claims on these
    spent: Counter[str] = field(default_factory=Counter)  # of each limit; see `reserve`
    stats: Counter[str] = field(default_factory=Counter)
    files: list[FileRecord] = field(default_factory=list)  # each replaces the one of its name
    lost_files: list[str] = field(default_factory=list)  # their records are removed
    blobs: dict[str, str] = field(default_factory=dict)  # by name; an empty one is removed

    def __bool__(self) -> bool:
        return any(getattr(self, name) for name in self.__slots__)


def distinct_links(links: list[UrlRecord]) -> Collection[UrlRecord]:
    """One link for each URL: the first, unless a later one would replace it."""
    chosen: dict[UrlId, UrlRecord] = {}
    for link in links:
        first = chosen.setdefault((link.host, link.key), link)
        if first is link:
            continue
        outranks = first.reason in LIFTABLE or (link.seed and not first.seed)
        if outranks and link.state is State.QUEUED:
            chosen[link.id] = link
        if link.in_sitemap != first.in_sitemap:
            chosen[link.id] = replace(chosen[link.id], in_sitemap=True)
    return chosen.values()


class Peers(NamedTuple):
    """The other workers, as totals, so that a heartbeat costs the same in a fleet of any size."""

    number: int = 0
    busy: int = 0
    with_room: int = 0  # for more hosts
    their_hosts: int = 0
    expired: Sequence[str] = ()

    @classmethod
    def among(cls, workers: list[WorkerRecord], own_name: str, now: float) -> Self:
        others = [worker for worker in workers if worker.name != own_name]
        reports = [worker.report for worker in others]
        loads = [r.hosts for r in reports if r.at > now - LIVELY_SECONDS and not r.full]
        expired = [worker.name for worker in others if worker.expires < now]
        return cls(len(others), sum(r.busy for r in reports), len(loads), sum(loads), expired)


class HeartbeatReply(NamedTuple):
    """What a worker learns of the rest of the crawl at each heartbeat."""

    revision: int  # rises with each `write_values`
    peers: Peers
    wanted: list[str]  # hosts of this worker that another has asked for by name


class Refill(NamedTuple):
    """An order for more URLs for one host's back queue."""

    host: str
    size: int
    priorities: Sequence[int]  # the front queues to draw from, in order


class Want(NamedTuple):
    """How much of a crawl-wide limit a worker asks to reserve."""

    amount: int
    limit: int
    in_use: int = 0  # stays reserved whatever is granted, as those requests are under way


class Grant(NamedTuple):
    """The answer to a Want."""

    amount: int
    spent: int
    rivals: int  # other workers that want some


class UrlQuery(NamedTuple):
    """The filters of a scan. A URL must pass each one that is given."""

    states: Collection[State] = ()
    reasons: Collection[Reason] = ()
    sites: Collection[str] = ()
    seeds_only: bool = False


# One host's URLs by state, reason and flags. The leased ones count as queued.
UrlCounts = dict[tuple[State, Reason, int], int]


class Failing(NamedTuple):
    """The hosts that fail for one reason, have URLs left and are not parked; and those URLs."""

    hosts: int
    queued: int
    waiting: int


class Counts(NamedTuple):
    """The crawl's counters, which the store keeps up with each commit."""

    urls: dict[tuple[State, Reason], int]  # a parked host's URLs count here as they were
    held_back: dict[tuple[State, Reason], int]  # of those, by the reason their host is parked
    parked_hosts: dict[Reason, int]
    stats: dict[str, int]
    failing: dict[Reason, Failing]

    @property
    def failing_hosts(self) -> Counter[Reason]:
        return Counter({reason: count.hosts for reason, count in self.failing.items()})

    @property
    def failing_urls(self) -> int:
        """Those that are left on the failing hosts."""
        return sum(count.queued + count.waiting for count in self.failing.values())

    def has_reached(self, max_pages: int | None) -> bool:
        return max_pages is not None and self.stats.get("pages", 0) >= max_pages


class Store(Protocol):
    """What SQLite and Redis both provide. One test suite holds them to the same behaviour."""

    crawl_id: str  # tells this crawl's files from another's
    partitions: int = 1  # a call may reach each of them

    def now(self) -> float:
        """Unix time by the crawl's clock, without a round trip. See clock.py."""

    def close(self) -> None: ...

    def read_values(self) -> dict[str, str]:
        """The crawl's few shared values, such as its options."""

    def write_values(self, values: Mapping[str, str]) -> None: ...

    def read_blob(self, name: str) -> str:
        """A value too large to be read with the others, or "" if there is none."""

    def join(self, worker: WorkerRecord) -> None: ...

    def heartbeat(self, worker: WorkerRecord) -> HeartbeatReply: ...

    def retire(self, worker: str, *, only_if_expired: bool = False) -> None:
        """Fence a worker, finish its last commit, then free its hosts, claims and reservations."""

    def lease_hosts(
        self, worker: str, priorities: Sequence[int], limit: int, until: float
    ) -> list[HostRecord]:
        """Free hosts that are due by `until`: by their best URL's priority, then longest due."""

    def wait_lists(self, priorities: Sequence[int], after: str, limit: int) -> list[str]:
        """The names of those that hold a host of these priorities, in order."""

    def lease_waiting(
        self, worker: str, priorities: Sequence[int], limits: Mapping[str, int]
    ) -> list[HostRecord]:
        """The first hosts of each named wait list, in the order of `lease_hosts`, due or not."""

    def lease_named(self, worker: str, hosts: Collection[str]) -> list[HostRecord]:
        """Those that are free, even if parked or new. The holders of the rest are told."""

    def take_urls(self, worker: str, refills: Sequence[Refill], until: float) -> list[UrlRecord]:
        """Lease URLs of held hosts: queued ones first in, first out, then those due by `until`.

        Due URLs may have half of a refill, and whatever the queued ones leave.
        """

    def reserve(self, worker: str, wants: Mapping[str, Want]) -> dict[str, Grant]:
        """Replace the worker's reservations. Each gets what is neither spent nor another's.

        A worker makes all these calls through one connection, which knows what it reserved last.
        """

    def claim(self, worker: str, pages: Sequence[Sequence[int]]) -> list[list[str] | None]:
        """For each page's fingerprints: the entries of those committed, with the rest claimed.

        None, and nothing claimed, while an earlier page has an open claim on any of them.
        """

    def commit(self, worker: str | None, batch: Batch) -> None:
        """Write durably, all or nothing. A command that holds nothing passes no worker."""

    def unpark_in_steps(self, reason: Reason | None = None) -> Iterator[None]:
        """Let parked hosts be leased again, but for those that wake by themselves."""

    def unpark_hosts(self, reason: Reason | None = None) -> None:
        deque(self.unpark_in_steps(reason), maxlen=0)

    def prefixes(self, names: Collection[str]) -> dict[str, int]: ...

    def votes(self, sites: Collection[str]) -> dict[str, Votes]:
        """Of those sites that have any."""

    def counts(self) -> Counts:
        """Read from counters, never by a scan."""

    def next_due(self, priorities: Sequence[int]) -> float | None:
        """When the first free host with one of these priorities can be leased; 0 if on a list."""

    def find_urls(self, ids: Collection[UrlId]) -> dict[UrlId, UrlRecord]: ...

    def find_host(self, name: str) -> HostRecord | None: ...

    def scan_urls(self, query: UrlQuery) -> Iterator[list[UrlRecord]]:
        """The URLs that the query asks for. Each list, even an empty one, is a short step."""

    def urls(self, **filters: Any) -> Iterator[UrlRecord]:
        """The same scan as one stream, by UrlQuery's fields. The caller may write meanwhile."""
        return chain.from_iterable(self.scan_urls(UrlQuery(**filters)))

    def parked_hosts(self, reason: Reason | None = None) -> Iterator[HostRecord]: ...

    def failing_hosts(self, reason: Reason) -> Iterator[HostRecord]:
        """Those that `Counts.failing` counts."""

    def first_seeds(self) -> Iterator[UrlRecord]:
        """One seed of each host that has any, with no scan of the other URLs."""

    def hosts_of(self, sites: Collection[str]) -> Iterator[tuple[HostRecord, UrlCounts]]:
        """The sites' hosts, less their `rules`. The counts are kept up with each commit."""

    def files(self, writer: str | None = None) -> list[FileRecord]: ...

    def workers(self) -> list[WorkerRecord]: ...
