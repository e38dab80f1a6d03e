"""The store on Redis, Redis Cluster or Kvrocks, which the workers of many machines share."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self

from webcrawl.model.reasons import Reason
from webcrawl.model.records import FileRecord, HostRecord, UrlId, UrlRecord, Votes, WorkerRecord
from webcrawl.store import protocol
from webcrawl.store.address import RedisAddress
from webcrawl.store.clock import ticks
from webcrawl.store.protocol import (
    Batch,
    Counts,
    Grant,
    HeartbeatReply,
    Peers,
    Refill,
    UrlCounts,
    UrlQuery,
    Want,
)
from webcrawl.store.redis import claims, counting, migration, scans
from webcrawl.store.redis.codec import host_record, time_text, worker_records, worker_text
from webcrawl.store.redis.journal import COMMANDS, Journal
from webcrawl.store.redis.keyspace import CONTROL, Call, Keyspace
from webcrawl.store.redis.leasing import Leasing

Clock = Callable[[], float]

_LARGEST_EXACT = 2**53  # of Lua's numbers


class RedisStore(protocol.Store):
    """The `Store` protocol as Lua scripts, over keys that are split into partitions."""

    def __init__(self, keys: Keyspace, clock: Clock | None = None) -> None:
        self._keys = keys
        self.servers = keys.servers
        self._clock = clock or keys.clock.now
        self._journal = Journal(keys, self._clock)
        self._leasing = Leasing(keys, self._journal)
        self._reserved_in: dict[str, set[int]] = {}  # by worker: the partitions, as far as known
        self.crawl_id, self.partitions = keys.crawl_id, len(keys.partitions)

    @classmethod
    def find(cls, address: RedisAddress, clock: Clock | None = None) -> Self | None:
        return cls._open(address, clock, create=False)

    @classmethod
    def create(cls, address: RedisAddress, clock: Clock | None = None) -> Self:
        """Or open, if it exists."""
        store = cls._open(address, clock, create=True)
        assert store
        return store

    @classmethod
    def _open(cls, address: RedisAddress, clock: Clock | None, *, create: bool) -> Self | None:
        keys = Keyspace(address)
        with ExitStack() as unless_opened:
            unless_opened.callback(keys.servers.close)
            if not keys.open(create=create):
                return None
            store = cls(keys, clock)
            if keys.format == 1:
                migration.migrate(keys, store._journal)
            store._journal.finish(store._journal.overview().journal)  # left by a crash, perhaps
            unless_opened.pop_all()
        return store

    def now(self) -> float:
        return self._clock()

    def close(self) -> None:
        self.servers.close()

    def read_values(self) -> dict[str, str]:
        return dict(self._keys.control("read_hash", hash="values"))

    def write_values(self, values: Mapping[str, str]) -> None:
        self._keys.control("write_values", values=dict(values))

    def read_blob(self, name: str) -> str:
        return self._keys.look_up("blobs", [name]).get(name, "")

    def join(self, worker: WorkerRecord) -> None:
        # The partitions first: once the control keys list a worker, its commits must apply.
        keys, home = self._keys, self._journal.home_of(worker.name)
        args = {"worker": worker.name}
        keys.run([Call(p, "join", args | {"is_home": p == home}) for p in keys.partitions])
        self._report("enlist", "", worker, **args)

    def heartbeat(self, worker: WorkerRecord) -> HeartbeatReply:
        keys, asked_at = self._keys, ticks()
        reply = self._report("heartbeat", worker.name, worker, clock_reading=keys.clock.reading())
        keys.keep_time(reply, asked_at, float(reply["latest_report"]))
        self._journal.finish_overdue(reply["journal"])
        *totals, expired = reply["peers"]
        peers = Peers._make((*totals, sorted(expired)))
        self._leasing.workers = peers.number + 1
        return HeartbeatReply(int(reply["revision"]), peers, sorted(reply["wanted"]))

    def _report(self, op: str, caller: str, worker: WorkerRecord, /, **args: Any) -> Any:
        now, report = self.now(), worker.report
        times = {"now": now, "at": report.at, "expires": worker.expires}
        times["lively_since"] = now - protocol.LIVELY_SECONDS
        args |= {name: time_text(moment) for name, moment in times.items()}
        args |= {"busy": report.busy, "full": report.full, "hosts": report.hosts}
        return self._keys.run([Call(CONTROL, op, args, caller, worker_text(worker).encode())])[0]

    def retire(self, worker: str, *, only_if_expired: bool = False) -> None:
        self._journal.retire(worker, only_if_expired=only_if_expired)

    def lease_hosts(
        self, worker: str, priorities: Sequence[int], limit: int, until: float
    ) -> list[HostRecord]:
        return self._leasing.lease_hosts(worker, priorities, {"": limit}, until)

    def wait_lists(self, priorities: Sequence[int], after: str, limit: int) -> list[str]:
        return self._leasing.wait_lists(priorities, after, limit)

    def lease_waiting(
        self, worker: str, priorities: Sequence[int], limits: Mapping[str, int]
    ) -> list[HostRecord]:
        return self._leasing.lease_hosts(worker, priorities, limits, float("inf"))

    def lease_named(self, worker: str, hosts: Collection[str]) -> list[HostRecord]:
        return self._leasing.lease_named(worker, hosts)

    def take_urls(self, worker: str, refills: Sequence[Refill], until: float) -> list[UrlRecord]:
        return self._leasing.take_urls(worker, refills, until)

    def reserve(self, worker: str, wants: Mapping[str, Want]) -> dict[str, Grant]:
        keys = self._keys
        last = self._reserved_in.pop(worker, keys.partitions) or [self._journal.home_of(worker)]
        parts: dict[int, dict[str, list[int]]] = {p: {} for p in last}  # an empty one ends all
        for name, want in wants.items():
            part = parts.setdefault(keys.partition_of(name), {})
            part[name] = [min(n, _LARGEST_EXACT) for n in want]
        answers = keys.run([Call(p, "reserve", {"wants": w}, worker) for p, w in parts.items()])
        self._reserved_in[worker] = {partition for partition, part in parts.items() if part}
        return {name: Grant(*map(int, got)) for part in answers for name, got in part.items()}

    def claim(self, worker: str, pages: Sequence[Sequence[int]]) -> list[list[str] | None]:
        return claims.claim(self._keys, worker, pages)

    def commit(self, worker: str | None, batch: Batch) -> None:
        self._journal.commit(worker, batch)

    def unpark_in_steps(self, reason: Reason | None = None) -> Iterator[None]:
        for parked in [reason] if reason else self.counts().parked_hosts:
            for names in scans.indexed_hosts(self._keys, f"parked:{parked}", names_only=True):
                self._journal.commit(None, Batch(unparked=dict.fromkeys(names, parked)))
                yield

    def prefixes(self, names: Collection[str]) -> dict[str, int]:
        return {name: int(value) for name, value in self._keys.look_up("marks", names).items()}

    def votes(self, sites: Collection[str]) -> dict[str, Votes]:
        return scans.votes(self._keys, sites)

    def counts(self) -> Counts:
        return counting.count(self._journal)

    def next_due(self, priorities: Sequence[int]) -> float | None:
        return self._leasing.next_due(priorities)

    def find_urls(self, ids: Collection[UrlId]) -> dict[UrlId, UrlRecord]:
        return scans.find_urls(self._keys, ids)

    def find_host(self, name: str) -> HostRecord | None:
        row = self._keys.ask(self._keys.partition_of(name), "find_host", name=name)
        return host_record(row) if row else None

    def scan_urls(self, query: UrlQuery) -> Iterator[list[UrlRecord]]:
        return scans.scan_urls(self._keys, query)

    def parked_hosts(self, reason: Reason | None = None) -> Iterator[HostRecord]:
        for parked in [reason] if reason else self.counts().parked_hosts:
            yield from self._hosts_in(f"parked:{parked}")

    def failing_hosts(self, reason: Reason) -> Iterator[HostRecord]:
        return self._hosts_in(f"failing:{reason}")

    def _hosts_in(self, index: str) -> Iterator[HostRecord]:
        return (host_record(row) for rows in scans.indexed_hosts(self._keys, index) for row in rows)

    def first_seeds(self) -> Iterator[UrlRecord]:
        return scans.first_seeds(self._keys)

    def hosts_of(self, sites: Collection[str]) -> Iterator[tuple[HostRecord, UrlCounts]]:
        return scans.hosts_of(self._keys, sites)

    def files(self, writer: str | None = None) -> list[FileRecord]:
        self._finish_commits(writer)  # since a length counts from its commit point
        found = scans.files(self._keys, writer)
        self._finish_commits(writer)  # since the URLs in a file may be applied after its length
        return found

    def _finish_commits(self, writer: str | None) -> None:
        # A command that writes files, such as a repair, commits under the name that all share.
        self._journal.finish([writer, COMMANDS] if writer else self._journal.overview().journal)

    def workers(self) -> list[WorkerRecord]:
        return worker_records(self._keys.control("read_hash", hash="workers"))
