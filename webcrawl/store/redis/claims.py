"""Claims on content fingerprints, so that just one of two duplicates becomes the original.

Open claims are few and live in the control keys, so a page takes all of its own in one step and no
two workers can deadlock. Committed fingerprints are many and live in the partitions. A claim ends
only after its page's fingerprints are there, so claiming first and looking second misses none.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from webcrawl.store.redis.codec import key_text
from webcrawl.store.redis.keyspace import CONTROL, Call, Keyspace


def claim(keys: Keyspace, worker: str, pages: Sequence[Sequence[int]]) -> list[list[str] | None]:
    prints = [[key_text(fingerprint) for fingerprint in page] for page in pages]
    look_ups = _look_ups(keys, "fingerprints", chain.from_iterable(prints))
    [wins], answers = keys.run_in_order(
        [Call(CONTROL, "claim", {"pages": prints}, worker)], look_ups
    )
    entry_ids = _found(look_ups, answers)

    # The script claimed too much: what is committed, and pages that lose to an earlier one here.
    needed: set[str] = set()
    taken: set[str] = set()
    matches: list[list[str] | None] = []
    for page, has_won in zip(prints, wins, strict=True):
        if has_won:
            taken.update(page)
        if has_won and needed.isdisjoint(page):
            needed.update(fingerprint for fingerprint in page if fingerprint not in entry_ids)
            matches.append(list(dict.fromkeys(entry_ids[f] for f in page if f in entry_ids)))
        else:
            matches.append(None)

    look_ups = _look_ups(keys, "cards", (entry for match in matches for entry in match or ()))
    surplus = {"fingerprints": list(taken - needed)}
    unclaim = [Call(CONTROL, "unclaim", surplus, worker)] if taken != needed else []
    entries = _found(look_ups, keys.run(look_ups + unclaim))
    # A content entry is missing only while a command's commit, which has no claim, is half applied.
    return [match and [entries[entry] for entry in match if entry in entries] for match in matches]


def _look_ups(keys: Keyspace, hash_name: str, fields: Iterable[str]) -> list[Call]:
    by_partition = defaultdict(list)
    for field in fields:
        by_partition[keys.partition_of(field)].append(field)
    args = {"hash": hash_name, "unless_full": True}
    return [Call(p, "look_up", args | {"fields": some}) for p, some in by_partition.items()]


def _found(look_ups: list[Call], answers: list[Any]) -> dict[str, str]:
    return {
        field: value
        for call, values in zip(look_ups, answers, strict=False)
        for field, value in zip(call.args["fields"], values, strict=True)
        if value is not False
    }
