"""Atomic commits across Redis partitions, through a write-ahead journal in each writer's home.

A batch counts from the moment that its entry is written there. Anybody may then apply the entry
to the partitions, any number of times, and closes it last. A writer has one open entry at most.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from webcrawl.store.protocol import Batch, StoreUnavailable
from webcrawl.store.redis.codec import time_text, to_wire
from webcrawl.store.redis.entries import EntryBuilder, Step, adds_data, dump_steps, load_steps
from webcrawl.store.redis.keyspace import CONTROL, Call, Keyspace

COMMANDS = "*"  # the writer's name that all commands share
_OVERDUE_SECONDS = 2.0  # a younger entry is most likely being applied by its own writer


class Overview(NamedTuple):
    """What all homes know of commits and takeovers. Each is read at an instant of its own."""

    last_entries: list[str]  # the number of each home's newest
    journal: dict[str, str]  # each open entry's number and time, by writer
    retiring: list[str]
    counts: Counter[str]  # these two only if asked for
    tallies: Counter[str]


class Journal:
    """Commits batches, finishes other writers' commits, and takes over from dead workers."""

    def __init__(self, keys: Keyspace, now: Callable[[], float]) -> None:
        self._keys = keys
        self._now = now

    def home_of(self, writer: str) -> int:
        """Commands have theirs where each heartbeat sees it, since no takeover follows them."""
        return CONTROL if writer == COMMANDS else self._keys.partition_of(writer)

    def commit(self, worker: str | None, batch: Batch) -> None:
        keys, writer = self._keys, worker or COMMANDS
        steps = EntryBuilder(keys.partition_of, self._now()).of_batch(batch)
        args = {
            "writer": writer,
            "token": secrets.token_hex(8),
            "now": time_text(self._now()),
            "tallies": batch.stats,
            "adds_data": adds_data(batch),
        }
        call = Call(self.home_of(writer), "commit", args, writer, dump_steps(steps) or None)
        while "must_wait" in (answer := keys.run([call])[0]):
            self.finish([writer])
        if steps:
            self.apply(writer, answer["number"], steps)
            self._close(writer, answer["number"], at_once=worker is None)
        if batch.released:
            keys.defer(Call(CONTROL, "unwant", {"worker": writer}, payload=to_wire(batch.released)))

    def finish(self, writers: Iterable[str], *, is_last: bool = False) -> None:
        """Apply and close the open entries of these writers. With `is_last` they get no more."""
        for writer in writers:
            home = self.home_of(writer)
            if found := self._keys.ask(home, "read_entry", writer=writer, is_last=is_last):
                self.apply(writer, found[0], load_steps(found[1]))
                self._close(writer, found[0], at_once=True)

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
        self.finish([worker], is_last=True)
        args = {"worker": worker, "now": time_text(self._now())}
        cursors = dict.fromkeys(keys.partitions, "0")
        while cursors:
            calls = [Call(p, "evict", args | {"cursor": cursor}) for p, cursor in cursors.items()]
            cursors = {p: more for p, more in zip(cursors, keys.run(calls), strict=True) if more}
        keys.control("forget", worker=worker)

    def overview(self, *, with_counts: bool = False) -> Overview:
        keys, args = self._keys, {"with_counts": with_counts}
        whole = Overview([], {}, [], Counter(), Counter())
        for part in keys.run([Call(p, "overview", args) for p in (CONTROL, *keys.partitions)]):
            whole.last_entries.append(part["last_entry"])
            whole.journal.update(part["journal"])
            whole.retiring.extend(part["retiring"])
            if with_counts:
                whole.counts.update({name: int(n) for name, n in part["counts"].items()})
                whole.tallies.update({name: int(n) for name, n in part["tallies"].items()})
        return whole

    def apply(self, writer: str, number: int, steps: list[Step]) -> None:
        sent: Counter[int] = Counter()
        stages: list[list[Call]] = []
        for _, stage in groupby(steps, key=lambda step: step.stage):
            stages.append(calls := [])
            for _, partition, changes in stage:
                args = {"writer": writer, "number": number, "step": sent[partition]}
                calls.append(Call(partition, "apply", args, payload=changes))
                sent[partition] += 1
        if len(sent) == 1:  # one partition keeps its steps in order by itself
            stages = [[call for calls in stages for call in calls]]
        for calls in stages:
            if not all(self._keys.run(calls)):
                raise StoreUnavailable(f"{self._keys.address} dropped a step of a commit")

    def _close(self, writer: str, number: int, *, at_once: bool) -> None:
        call = Call(self.home_of(writer), "close_entry", {"writer": writer, "number": number})
        if at_once:
            self._keys.run([call])
        else:
            self._keys.defer(call)
