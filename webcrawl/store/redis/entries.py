"""Turns a batch of changes into a journal entry: short steps, each for one partition."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from xxhash import xxh3_64_digest

from webcrawl.model.reasons import State
from webcrawl.model.records import UrlRecord
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Batch, IndexedContent, distinct_links
from webcrawl.store.redis.codec import (
    STATE_LETTERS,
    host_fields,
    key_text,
    time_text,
    to_wire,
    url_text,
)
from webcrawl.store.redis.packing import pack

# Redis serves nobody else during a step. Work is counted in URLs.
_STEP_WORK = 1000
_HOST_WORK = 4
_RELEASE_WORK = 25  # a released host's leased URLs are queued again


class Step(NamedTuple):
    """The part of a journal entry that one script call applies to one partition."""

    stage: int  # every step of one stage is applied before any of the next
    partition: int
    changes: bytes


def dump_steps(steps: list[Step]) -> bytes:
    return b"\n".join(b"%d %d %s" % step for step in steps)


def load_steps(entry: str) -> list[Step]:
    lines = (line.split(b" ", 2) for line in entry.encode(errors="surrogateescape").split(b"\n"))
    return [Step(int(stage), int(partition), changes) for stage, partition, changes in lines]


def adds_data(batch: Batch) -> bool:
    """A full server refuses only such a batch, so that files can still be repaired."""
    urls = batch.outcomes or batch.revisions or batch.links
    return bool(urls or batch.hosts or batch.indexed or any(batch.blobs.values()))


def file_group(name: str) -> str:
    """Files are named WRITER-SERIAL.SUFFIX. One writer's share a partition, and so a step."""
    return name.rpartition("/")[2].rpartition("-")[0]


class EntryBuilder:
    """Sorts one batch's changes by partition, and cuts them into steps of bounded work."""

    def __init__(self, partition_of: Callable[[str], int], now: float) -> None:
        self._partition_of = partition_of
        self._now = time_text(now)
        self._steps: list[Step] = []
        self._stage = 0
        self._open: dict[int, dict[str, Any]] = {}
        self._work: dict[int, int] = defaultdict(int)

    def of_batch(self, batch: Batch) -> list[Step]:
        self._add_by_name("votes", batch.votes)
        self._add_by_name("marks", batch.prefixes)
        self._next_stage()  # whoever leases a host must find the votes and scope of its links
        self._add_urls_and_hosts(batch)
        self._add_by_name("spent", batch.spent)
        self._add_by_name("blobs", batch.blobs)
        self._add_by_name("cards", {key_text(_id_of(e)): pack(e) for _, e in batch.indexed})
        files: dict[str, object] = {file.name: as_json(tuple(file)) for file in batch.files}
        for name, file in (files | dict.fromkeys(batch.lost_files, False)).items():
            self._step(file_group(name), 0).setdefault("files", {})[name] = file
        self._next_stage()  # whoever gets what the batch lets go must find all of the above
        self._add_fingerprints("forgotten", batch.unindexed)
        self._add_fingerprints("originals", batch.indexed)
        for fingerprint in batch.unclaimed:
            step = self._step(key_text(fingerprint), 1)
            step.setdefault("unclaimed", []).append(str(fingerprint))
        for name in batch.released:
            self._change(name, _RELEASE_WORK)["release"] = True
        self._next_stage()
        return self._steps

    def _add_by_name(self, field: str, values: Mapping[str, object]) -> None:
        for name, value in values.items():
            self._step(name, 1).setdefault(field, {})[name] = value

    def _add_urls_and_hosts(self, batch: Batch) -> None:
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
            entry_id = str(_id_of(entry))
            for fingerprint in fingerprints:
                step = self._step(key_text(fingerprint), 1)
                step.setdefault(field, []).extend((str(fingerprint), entry_id))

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
        self._steps.append(Step(self._stage, partition, to_wire(step)))

    def _next_stage(self) -> None:
        for partition in list(self._open):
            self._close_step(partition)
        self._stage += 1


def _id_of(entry: str) -> int:
    return int.from_bytes(xxh3_64_digest(entry.encode()), signed=True)
