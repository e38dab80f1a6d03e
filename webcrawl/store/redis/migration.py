"""Brings a crawl from format 1 to format 2. It may be killed at any point, and run again.

Format 1 kept every journal, claim, limit, scope prefix and file record in the control keys, and
each partition's fingerprints in one hash. The control keys keep their old data until the last step.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain

import orjson

from webcrawl.store.protocol import FORMAT_VERSION
from webcrawl.store.redis import scans
from webcrawl.store.redis.codec import key_number, to_wire
from webcrawl.store.redis.entries import Step, file_group, load_steps
from webcrawl.store.redis.journal import Journal
from webcrawl.store.redis.keyspace import Call, Keyspace

_MOVED = ("marks", "spent", "files")
_DROPPED = ("claims", "shares", "reserved", "wanted", "lines", "line_versions")


def migrate(keys: Keyspace, journal: Journal) -> None:
    old_keys = {*_MOVED, *_DROPPED}
    for partition in keys.partitions:
        _move_fingerprints(keys, partition)
    for name in _MOVED:
        for fields in _old_fields(keys, name):
            _hand_out(keys, name, fields)
            if name == "files":
                old_keys.update(f"files:{orjson.loads(file)[1]}" for file in fields.values())
    for writer in list(chain.from_iterable(_old_fields(keys, "journal"))):
        if found := keys.control("read_old_entry", writer=writer):
            steps = load_steps(found[1].rpartition("\n")[0])  # its last line ended the claims
            journal.apply(writer, found[0], [*map(_renewed, steps)])
            keys.control("close_entry", writer=writer, number=found[0])
    for worker in list(chain.from_iterable(_old_fields(keys, "workers"))):
        journal.retire(worker)
    for partition in keys.partitions:
        deque(scans.scan(keys, partition, (), "count_old_urls"), maxlen=0)
    keys.control("end_migration", old_keys=list(old_keys), format=str(FORMAT_VERSION))


def _old_fields(keys: Keyspace, name: str) -> Iterator[dict[str, str]]:
    cursor = None
    while cursor != "0":
        cursor, flat = keys.control("scan_old", hash=name, cursor=cursor or "0")
        yield dict(zip(list(flat)[::2], list(flat)[1::2], strict=True))


def _hand_out(keys: Keyspace, name: str, fields: dict[str, str]) -> None:
    parts: dict[int, dict[str, str]] = defaultdict(dict)
    for field, value in fields.items():
        parts[keys.partition_of(file_group(field) if name == "files" else field)][field] = value
    keys.run([Call(p, "adopt", {"hash": name, "fields": some}) for p, some in parts.items()])


def _move_fingerprints(keys: Keyspace, partition: int) -> None:
    cursor, flat = keys.ask(partition, "move_fingerprints", names=[], cursor="0")
    while flat or cursor != "0":
        args = {"names": list(flat)[::2], "pairs": _in_decimal(flat)}
        page = keys.ask(partition, "move_fingerprints", cursor=cursor != "0" and cursor, **args)
        cursor, flat = page or ("0", [])


def _renewed(step: Step) -> Step:
    changes = orjson.loads(step.changes)
    for field in changes.keys() & {"forgotten", "originals"}:
        changes[field] = _in_decimal(chain.from_iterable(zip(*changes[field], strict=True)))
    return step._replace(changes=to_wire(changes))


def _in_decimal(texts: Iterable[str]) -> list[str]:
    return [str(key_number(text)) for text in texts]
