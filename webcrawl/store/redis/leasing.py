"""Leases hosts, and then their URLs, to workers on Redis."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import ceil
from typing import Any

from webcrawl.model.reasons import State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.store.protocol import Refill
from webcrawl.store.redis.codec import host_record, time_text, url_record
from webcrawl.store.redis.journal import Journal
from webcrawl.store.redis.keyspace import Call, Keyspace

_URLS_PER_CALL = 2000
_POLLS_PER_ROUND = 8  # of each partition, by the whole fleet
_LEAST_POLLED = 8  # partitions, by each worker


class Leasing:
    """Takes the best due hosts from the partitions' ready queues."""

    def __init__(self, keys: Keyspace, journal: Journal) -> None:
        self._keys = keys
        self._journal = journal
        self.workers = 1  # in the crawl, as of the last heartbeat

    def lease_hosts(
        self, worker: str, priorities: Sequence[int], limits: Mapping[str, int], until: float
    ) -> list[HostRecord]:
        """`limits` are by wait list, where the empty name is the ready queue."""
        keys = self._keys
        args = {"priorities": _as_texts(priorities), "limits": limits, "due_by": time_text(until)}
        quotas: dict[int, Mapping[str, int]] = dict.fromkeys(keys.partitions, limits)
        ranks: dict[str, int] = {}
        if len(keys.partitions) > 1:
            polled = self._polled() if "" in limits else keys.partitions
            peeks = keys.run([Call(p, "peek", args, worker) for p in polled])
            found = sorted(
                (rank, float(due), name, wait_list, partition)
                for partition, peek in zip(polled, peeks, strict=True)
                for rank, due, name, wait_list in peek
            )
            left, taken = Counter(limits), defaultdict[int, Counter[str]](Counter)
            for _, _, name, wait_list, partition in found:
                if left[wait_list] > 0:
                    left[wait_list] -= 1
                    taken[partition][wait_list] += 1
                    ranks[name] = len(ranks)
            quotas = dict(taken)
        calls = [Call(p, "lease_hosts", args | {"limits": n}, worker) for p, n in quotas.items()]
        hosts = _hosts_in(keys.run(calls))
        return sorted(hosts, key=lambda host: ranks.get(host.name, len(ranks)))

    def wait_lists(self, priorities: Sequence[int], after: str, limit: int) -> list[str]:
        args = {"priorities": _as_texts(priorities), "after": after, "limit": limit}
        answers = self._keys.run([Call(p, "wait_lists", args) for p in self._polled()])
        return sorted({name for names in answers for name in names})[:limit]

    def lease_named(self, worker: str, hosts: Collection[str]) -> list[HostRecord]:
        names = defaultdict(list)
        for name in dict.fromkeys(hosts):
            names[self._keys.partition_of(name)].append(name)
        answers = self._keys.run(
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
        self._journal.settle(self._journal.overview())
        answers = self._keys.everywhere("dues", priorities=_as_texts(priorities))
        return min((float(due) for dues in answers for due in dues), default=None)

    def _polled(self) -> Sequence[int]:
        """In a large fleet, only some partitions, or each would be asked by every worker."""
        partitions = self._keys.partitions
        number = max(_LEAST_POLLED, ceil(_POLLS_PER_ROUND * len(partitions) / self.workers))
        return partitions if number >= len(partitions) else random.sample(partitions, number)


def _as_texts(priorities: Iterable[int]) -> list[str]:
    return [str(priority) for priority in priorities]


def _hosts_in(answers: list[Any]) -> list[HostRecord]:
    return [host_record(row) for answer in answers for row in answer["hosts"]]
