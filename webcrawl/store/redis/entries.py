"""Turns a batch of changes into a journal entry: short steps, each for one partition."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import orjson
from xxhash import xxh3_64_digest

from webcrawl.model.reasons import State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import Batch, IndexedContent, distinct_links
from webcrawl.store.redis.codec import STATE_LETTERS, host_fields, key_text, time_text, url_text

# Redis serves nobody else during a step. Work is counted in URLs.
_STEP_WORK = 1000
_HOST_WORK = 4
_RELEASE_WORK = 25  # a released host's leased URLs are queued again


class Step(NamedTuple):
    """The part of a journal entry that one script call applies to one partition."""

    stage: int  # every step of one stage is applied before any of the next
    partition: int
    changes: bytes


class Entry(NamedTuple):
    """One commit as the journal stores it, so that any worker can finish applying it."""

    steps: list[Step]
    ending: bytes  # for the control keys, after the last step

    def dumps(self) -> bytes:
        return b"\n".join([*(b"%d %d %s" % step for step in self.steps), self.ending])

    @classmethod
    def loads(cls, text: bytes) -> Self:
        *lines, ending = text.split(b"\n")
        parts = (line.split(b" ", 2) for line in lines)
        return cls([Step(int(stage), int(where), rest) for stage, where, rest in parts], ending)


class EntryBuilder:
    """Sorts one batch's changes by partition, and cuts them into steps of bounded work."""

    def __init__(self, partition_of: Callable[[str], int], now: float) -> None:
        self._partition_of = partition_of
        self._now = time_text(now)
        self._steps: list[Step] = []
        self._stage = 0
        self._open: dict[int, dict[str, Any]] = {}
        self._work: dict[int, int] = defaultdict(int)

    def of_batch(self, batch: Batch) -> Entry:
        for site, votes in batch.votes.items():
            self._step(site, len(votes)).setdefault("votes", {})[site] = votes
        if batch.votes:  # whoever leases a host must find the votes that came with its links
            self._next_stage()
        self._add_urls("outcomes", ((record, url_text(record)) for record in batch.outcomes))
        revised = ((new, (STATE_LETTERS[s], why, url_text(new))) for s, why, new in batch.revisions)
        self._add_urls("revisions", revised)
        # A seed that is not queued replaces nothing, but still flags its URL.
        flags = [link for link in batch.links if link.seed and link.state is not State.QUEUED]
        links = (*distinct_links(batch.links), *flags)
        self._add_urls("links", ((link, url_text(link)) for link in links))
        for host in batch.hosts:
            change = self._change(host.name, 1)
            change["record"] = change.get("record", {}) | host_fields(host)
        for name, reason in batch.unparked.items():
            self._change(name, 1)["unpark"] = reason
        for name, number in batch.inlinks.items():
            self._change(name, 1)["inlinks"] = number
        self._add_fingerprints("forgotten", batch.unindexed)
        self._add_fingerprints("originals", batch.indexed)
        self._release(batch.released)
        return self._finish([key_text(key) for key in batch.unclaimed], batch.released)

    def _add_urls(self, field: str, changes: Iterable[tuple[UrlRecord, object]]) -> None:
        by_host: dict[str, tuple[list[str], list[object]]] = defaultdict(lambda: ([], []))
        for record, value in changes:
            keys, values = by_host[record.host]
            keys.append(key_text(record.key))
            values.append(value)
        for host, (keys, values) in by_host.items():
            for first in range(0, len(keys), _STEP_WORK):  # a whole slice fills its step
                some = keys[first : first + _STEP_WORK]
                self._change(host, len(some))[field] = some, values[first : first + _STEP_WORK]

    def _add_fingerprints(self, field: str, indexed: list[IndexedContent]) -> None:
        for fingerprints, entry in indexed:
            entry_id = key_text(int.from_bytes(xxh3_64_digest(entry.encode()), signed=True))
            if field == "originals":
                self._step(entry_id, 1).setdefault("cards", {})[entry_id] = entry
            for fingerprint in map(key_text, fingerprints):
                keys, entries = self._step(fingerprint, 1).setdefault(field, ([], []))
                keys.append(fingerprint)
                entries.append(entry_id)

    def _release(self, hosts: list[str]) -> None:
        """A host's next holder must find the whole batch, in whichever partition."""
        if hosts and len(self._work.keys() | map(self._partition_of, hosts)) > 1:
            self._next_stage()
        for name in hosts:
            self._change(name, _RELEASE_WORK)["release"] = True

    def _change(self, host: str, work: int) -> dict[str, Any]:
        hosts = self._step(host, work).setdefault("hosts", {})
        if host not in hosts:
            hosts[host] = {"name": host}
            self._work[self._partition_of(host)] += _HOST_WORK
        change: dict[str, Any] = hosts[host]
        return change

    def _step(self, name: str, work: int) -> dict[str, Any]:
        partition = self._partition_of(name)
        if self._work[partition] >= _STEP_WORK:
            self._close_step(partition)
        self._work[partition] += work
        return self._open.setdefault(partition, {"now": self._now})

    def _close_step(self, partition: int) -> None:
        step, self._work[partition] = self._open.pop(partition), 0
        if "hosts" in step:
            step["hosts"] = list(step["hosts"].values())
        self._steps.append(Step(self._stage, partition, orjson.dumps(step)))

    def _next_stage(self) -> None:
        for partition in list(self._open):
            self._close_step(partition)
        self._stage += 1

    def _finish(self, unclaimed: list[str], released: list[str]) -> Entry:
        self._next_stage()
        return Entry(self._steps, orjson.dumps({"unclaimed": unclaimed, "released": released}))
