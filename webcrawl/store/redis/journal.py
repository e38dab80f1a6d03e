"""Atomic commits across Redis partitions, through a write-ahead journal in the control keys.

A batch counts from the moment that its entry is written there. Any worker may then apply the entry
to the partitions, any number of times, and closes it last. A writer has one open entry at most.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Batch, StoreUnavailable
from webcrawl.store.redis.codec import key_text, time_text
from webcrawl.store.redis.entries import Entry, EntryBuilder
from webcrawl.store.redis.keyspace import CONTROL, Call, Keyspace

_COMMANDS = "*"  # the writer's name that all commands share
_OVERDUE_SECONDS = 2.0  # a younger entry is most likely being applied by its own writer


class Overview(NamedTuple):
    """What the control keys know of commits, takeovers and ready queues, read in one call."""

    last_entry: str  # the newest entry's number
    journal: dict[str, str]  # each open entry's number and time, by writer
    retiring: dict[str, str]
    ready: dict[str, str]  # when each partition's ready queues are due; absent if they are empty


class Journal:
    """Commits batches, finishes other writers' commits, and takes over from dead workers."""

    def __init__(self, keys: Keyspace, now: Callable[[], float]) -> None:
        self._keys = keys
        self._now = now
        self._ready: dict[str, str] = {}  # ready-queue summaries not yet sent to the control keys

    def commit(self, worker: str | None, batch: Batch) -> None:
        writer = worker or _COMMANDS
        entry = EntryBuilder(self._keys.partition_of, self._now()).of_batch(batch)
        args = {
            "writer": writer,
            "token": secrets.token_hex(8),
            "now": time_text(self._now()),
            "scope_prefixes": list(batch.prefixes),
            "scope_values": list(batch.prefixes.values()),
            "spent": batch.spent,
            "tallies": batch.stats,
            "files": {file.name: as_json(tuple(file)) for file in batch.files},
            "lost_files": batch.lost_files,
            "blobs": batch.blobs,
            "unclaimed": [] if entry.steps else [key_text(key) for key in batch.unclaimed],
        }
        call = Call(CONTROL, "commit", args, writer, entry.dumps() if entry.steps else None)
        while "must_wait" in (answer := self._keys.run([call])[0]):
            self.finish([writer])
        if entry.steps:
            self._apply(writer, answer["number"], entry)

    def finish(self, writers: Iterable[str]) -> None:
        """Apply and close the open entries of these writers."""
        for writer in writers:
            if found := self._keys.control("read_entry", writer=writer):
                self._apply(writer, found[0], Entry.loads(found[1].encode()))

    def finish_overdue(self, journal: Mapping[str, str]) -> bool:
        before = self._now() - _OVERDUE_SECONDS
        overdue = [writer for writer, text in journal.items() if float(text.split()[1]) < before]
        self.finish(overdue)
        return bool(overdue)

    def settle(self, overview: Overview) -> None:
        """Finish every commit and takeover that was under way."""
        self.finish(overview.journal)
        for worker in overview.retiring:
            self.retire(worker)

    def retire(self, worker: str, *, only_if_expired: bool = False) -> None:
        keys = self._keys
        if not keys.control("fence", worker=worker, if_expired_by=only_if_expired and self._now()):
            return
        self.finish([worker])
        args = {"worker": worker, "now": time_text(self._now())}
        partitions = list(keys.partitions)
        while partitions:
            calls = [Call(partition, "evict", args) for partition in partitions]
            answers = zip(partitions, self.run_noting_ready(calls), strict=True)
            partitions = [partition for partition, answer in answers if answer["has_more"]]
        cursor = "0"
        while (cursor := self._tell("forget", {"worker": worker, "cursor": cursor})) != "0":
            pass

    def overview(self, caller: str = "") -> Overview:
        return Overview(**self._tell("overview", {}, caller))

    def run_noting_ready(self, calls: list[Call]) -> list[Any]:
        answers = self._keys.run(calls)
        for call, answer in zip(calls, answers, strict=True):
            self._ready[str(call.partition)] = answer["ready"]
        return answers

    def _apply(self, writer: str, number: int, entry: Entry) -> None:
        sent: Counter[int] = Counter()
        for _, steps in groupby(entry.steps, key=lambda step: step.stage):
            calls = []
            for _, partition, changes in steps:
                args = {"writer": writer, "number": number, "step": sent[partition]}
                calls.append(Call(partition, "apply", args, payload=changes))
                sent[partition] += 1
            for call, summary in zip(calls, self._keys.run(calls), strict=True):
                if not summary:
                    raise StoreUnavailable(f"{self._keys.address} dropped a step of a commit")
                self._ready[str(call.partition)] = summary
        self._tell("close_entry", {"writer": writer, "number": number}, payload=entry.ending)

    def _tell(
        self, op: str, args: dict[str, Any], caller: str = "", payload: bytes | None = None
    ) -> Any:
        """Call the control keys, and pass on the partitions' latest ready-queue summaries."""
        call = Call(CONTROL, op, args | {"ready": self._ready}, caller, payload)
        [answer] = self._keys.run([call])
        self._ready = {}
        return answer
