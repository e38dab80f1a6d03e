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
        self, worker: str, priorities: Sequence[int], limits: Mapping[str, int], until: float
    ) -> list[HostRecord]:
        """`limits` are by wait list, where the empty name is the ready queue."""
        queues = _as_texts(priorities) if "" in limits else _wait_lists_of(priorities)
        partitions = self._partitions_with(queues, until, worker)
        args = {"priorities": _as_texts(priorities), "limits": limits, "due_by": time_text(until)}
        quotas: dict[int, Mapping[str, int]] = dict.fromkeys(partitions, limits)
        ranks: dict[str, int] = {}
        if len(partitions) > 1:
            peeks = self._journal.run_noting_ready([Call(p, "peek", args) for p in partitions])
            found = sorted(
                (rank, float(due), name, wait_list, partition)
                for partition, peek in zip(partitions, peeks, strict=True)
                for rank, due, name, wait_list in peek["hosts"]
            )
            left, taken = Counter(limits), defaultdict[int, Counter[str]](Counter)
            for _, _, name, wait_list, partition in found:
                if left[wait_list] > 0:
                    left[wait_list] -= 1
                    taken[partition][wait_list] += 1
                    ranks[name] = len(ranks)
            quotas = dict(taken)
        calls = [Call(p, "lease_hosts", args | {"limits": n}, worker) for p, n in quotas.items()]
        hosts = _hosts_in(self._journal.run_noting_ready(calls))
        return sorted(hosts, key=lambda host: ranks.get(host.name, len(ranks)))

    def wait_lists(self, priorities: Sequence[int], after: str, limit: int) -> list[str]:
        args = {"priorities": _as_texts(priorities), "after": after, "limit": limit}
        partitions = self._partitions_with(_wait_lists_of(priorities), float("inf"))
        answers = self._journal.run_noting_ready([Call(p, "wait_lists", args) for p in partitions])
        return sorted({n for answer in answers for names in answer["names"] for n in names})[:limit]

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
        queues = _as_texts(priorities) + _wait_lists_of(priorities)
        partitions = _due_by(overview.ready, queues, float("inf"))
        calls = [Call(partition, "peek", {"limits": {}}) for partition in partitions]
        summaries = [peek["ready"] for peek in self._journal.run_noting_ready(calls)]
        return min((due for each in summaries for due in _dues(each, queues)), default=None)

    def _partitions_with(self, queues: list[str], until: float, worker: str = "") -> list[int]:
        if len(self._keys.partitions) == 1:
            return [0]
        return _due_by(self._journal.overview(worker).ready, queues, until)


def _as_texts(priorities: Iterable[int]) -> list[str]:
    return [str(priority) for priority in priorities]


def _wait_lists_of(priorities: Iterable[int]) -> list[str]:
    return [f"w{priority}" for priority in priorities]


def _dues(summary: str, queues: list[str]) -> list[float]:
    return [float(due) for queue, due in orjson.loads(summary)["due"].items() if queue in queues]


def _due_by(summaries: Mapping[str, str], queues: list[str], until: float) -> list[int]:
    dues = {int(partition): _dues(summary, queues) for partition, summary in summaries.items()}
    return [partition for partition, times in dues.items() if times and min(times) <= until]


def _hosts_in(answers: list[Any]) -> list[HostRecord]:
    return [host_record(row) for answer in answers for row in answer["hosts"]]
