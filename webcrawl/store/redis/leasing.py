"""Leases hosts, and then their URLs, to workers on Redis."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import orjson

from webcrawl.model.reasons import State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.store.protocol import Refill
from webcrawl.store.redis.codec import host_record, time_text, url_record
from webcrawl.store.redis.journal import Journal
from webcrawl.store.redis.keyspace import Call, Keyspace

_URLS_PER_CALL = 2000


class Leasing:
    """Takes the best due hosts from the partitions' ready queues, asking no idle partition."""

    def __init__(self, keys: Keyspace, journal: Journal) -> None:
        self._keys = keys
        self._journal = journal

    def lease_hosts(
        self, worker: str, priorities: Sequence[int], limit: int, until: float
    ) -> list[HostRecord]:
        partitions = list(self._keys.partitions)
        if len(partitions) > 1:
            partitions = _due_by(self._journal.overview(worker).ready, priorities, until)
        args = {"priorities": _as_texts(priorities), "limit": limit, "due_by": time_text(until)}
        quotas: Mapping[int, int] = dict.fromkeys(partitions, limit)
        ranks: dict[str, int] = {}
        if len(partitions) > 1:
            peeks = self._journal.run_noting_ready([Call(p, "peek", args) for p in partitions])
            best = sorted(
                (rank, float(due), name, partition)
                for partition, peek in zip(partitions, peeks, strict=True)
                for rank, due, name in peek["hosts"]
            )[:limit]
            quotas = Counter(partition for *_, partition in best)
            ranks = {name: rank for rank, (_, _, name, _) in enumerate(best)}
        calls = [Call(p, "lease_hosts", args | {"limit": n}, worker) for p, n in quotas.items()]
        hosts = _hosts_in(self._journal.run_noting_ready(calls))
        return sorted(hosts, key=lambda host: ranks.get(host.name, limit))

    def lease_named(self, worker: str, hosts: Collection[str]) -> list[HostRecord]:
        names = defaultdict(list)
        for name in dict.fromkeys(hosts):
            names[self._keys.partition_of(name)].append(name)
        answers = self._journal.run_noting_ready(
            [Call(p, "lease_named", {"names": names[p]}, worker) for p in list(names) or [0]]
        )
        if holders := {name: by for answer in answers for name, by in answer["holders"].items()}:
            self._keys.control("ask_for", worker, holders=holders)
        return _hosts_in(answers)

    def take_urls(self, worker: str, refills: Sequence[Refill], until: float) -> list[UrlRecord]:
        groups: dict[tuple[int, int], list[object]] = defaultdict(list)
        sizes: Counter[int] = Counter()
        for host, size, priorities in refills:
            partition = self._keys.partition_of(host)
            if size > 0:
                group = groups[partition, sizes[partition] // _URLS_PER_CALL]
                group.append((host, size, _as_texts(priorities)))
                sizes[partition] += size
        calls = [
            Call(partition, "take_urls", {"refills": group, "due_by": time_text(until)}, worker)
            for (partition, _), group in (groups or {(0, 0): []}).items()
        ]
        taken = {host: urls for answer in self._keys.run(calls) for host, urls in answer.items()}
        records = [url_record(host, *url) for host, _, _ in refills for url in taken.pop(host, ())]
        for record in records:
            record.state = State.LEASED
        return records

    def next_due(self, priorities: Sequence[int]) -> float | None:
        overview = self._journal.overview()
        if overview.journal or overview.retiring:
            self._journal.settle(overview)
            overview = self._journal.overview()
        # The overview may not know yet of hosts that have been leased since.
        args = {"priorities": [], "limit": 0}
        calls = [Call(p, "peek", args) for p in _due_by(overview.ready, priorities, float("inf"))]
        summaries = [peek["ready"] for peek in self._journal.run_noting_ready(calls)]
        return min((due for each in summaries for due in _dues(each, priorities)), default=None)


def _as_texts(priorities: Iterable[int]) -> list[str]:
    return [str(priority) for priority in priorities]


def _dues(summary: str, priorities: Sequence[int]) -> list[float]:
    dues = orjson.loads(summary)["due"]
    return [float(due) for priority, due in dues.items() if int(priority) in priorities]


def _due_by(summaries: Mapping[str, str], priorities: Sequence[int], until: float) -> list[int]:
    dues = {int(partition): _dues(summary, priorities) for partition, summary in summaries.items()}
    return [partition for partition, times in dues.items() if times and min(times) <= until]


def _hosts_in(answers: list[Any]) -> list[HostRecord]:
    return [host_record(row) for answer in answers for row in answer["hosts"]]
