"""Names a crawl's Redis keys, and calls the store's Lua script on them.

All that pages pass through hashes to partitions. The control keys hold options and heartbeats.
"""

import secrets
from binascii import crc_hqx
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import count
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from webcrawl.model import CrawlError
from webcrawl.model.reasons import LIFTABLE
from webcrawl.store.address import RedisAddress
from webcrawl.store.clock import CrawlClock, ticks
from webcrawl.store.protocol import FORMAT_VERSION, Fenced
from webcrawl.store.redis.codec import from_wire, time_text, to_wire
from webcrawl.store.redis.servers import Command, Servers

CONTROL = -1  # in the place of a partition's number
_SLOTS = 16384
_CLUSTER_PARTITIONS = 16  # one server gains nothing from more than one
_FIELDS_PER_CALL = 1000
# Each may use those before it. A call runs no further than the file of its `op`.
_LUA_FILES = "common fingerprints ready quotas journal workers files hosts urls apply leasing scans"


class Call(NamedTuple):
    """One operation of the Lua script, on one partition or on the control keys."""

    partition: int
    op: str
    args: dict[str, Any]
    caller: str = ""  # the call raises Fenced unless this worker is a member
    payload: bytes | None = None  # passed on as it is


class Keyspace:
    """One crawl on Redis: creates or opens its keys, and sends each call to the right ones."""

    def __init__(self, address: RedisAddress) -> None:
        self.address = address
        self.servers = Servers(address, _script())
        self.crawl_id = ""
        self.partitions = range(0)
        self._places = {CONTROL: _place(f"{address.crawl}:control")}
        self._deferred: list[Call] = []

    def open(self, *, create: bool) -> bool:
        """Open the crawl, and finish it if it is half made. False if it is not there."""
        asked_at = ticks()
        described = self.control("describe")
        state, asked_for = described["state"], self.address.parameters.get("partitions")
        told = _time_in(described | state)
        self.clock = CrawlClock(*told, asked_at, state.get("clock_reading", ""))
        if not state and not create:
            return False
        if not state:
            self.crawl_id = secrets.token_hex(3)
            number = asked_for or str(_CLUSTER_PARTITIONS if self.address.is_cluster else 1)
            fields = ["format", str(FORMAT_VERSION), "partitions", number]
            state = self.control("create", fields=fields)
        self._check(state, asked_for)
        self.crawl_id, self.partitions = state["id"], range(int(state["partitions"]))
        for partition in self.partitions:
            self._places[partition] = _spread(self.address.crawl, partition, len(self.partitions))
        if "ready" not in state:
            if any(made["id"] != self.crawl_id for made in self.everywhere("create", fields=[])):
                raise CrawlError(
                    f"{self.address} has keys left from another crawl of that name: "
                    "remove them, or add ?crawl=NAME with a new name"
                )
            self.control("set_state", field="ready", value="1")
        self.format = int(state["format"])
        return True

    def keep_time(self, reply: dict[str, Any], asked_at: float, latest_peer: float) -> None:
        wall, shift = _time_in(reply)
        if (needed := self.clock.follow(wall, shift, asked_at, latest_peer)) != shift:
            asked_at = ticks()
            reply = self.control("shift_clock", old=time_text(shift), new=time_text(needed))
            self.clock.follow(*_time_in(reply), asked_at)

    def partition_of(self, name: str) -> int:
        """The partition that holds a host, a fingerprint, a limit or the like."""
        number = len(self.partitions)
        return xxh3_64_intdigest(name.encode()) % number if number > 1 else 0

    def control(self, op: str, caller: str = "", /, **args: Any) -> Any:
        return self.run([Call(CONTROL, op, args, caller)])[0]

    def ask(self, partition: int, op: str, /, **args: Any) -> Any:
        return self.run([Call(partition, op, args)])[0]

    def everywhere(self, op: str, /, **args: Any) -> list[Any]:
        return self.run([Call(partition, op, args) for partition in self.partitions])

    def look_up(self, hash_name: str, fields: Iterable[str]) -> dict[str, str]:
        """The values of those fields that exist, each in its own partition."""
        groups: dict[tuple[int, int], list[str]] = {}
        for index, field in enumerate(fields):
            place = self.partition_of(field), index // _FIELDS_PER_CALL
            groups.setdefault(place, []).append(field)
        calls = [Call(p, "look_up", {"hash": hash_name, "fields": groups[p, n]}) for p, n in groups]
        return {
            field: value
            for some, values in zip(groups.values(), self.run(calls), strict=True)
            for field, value in zip(some, values, strict=True)
            if value is not False
        }

    def defer(self, call: Call) -> None:
        """Save a round trip: the call goes with the next one. It must be safe to lose."""
        self._deferred.append(call)

    def run(self, calls: Sequence[Call]) -> list[Any]:
        if not calls:
            return []
        deferred, self._deferred = self._deferred, []
        replies = self.servers.run([*map(self._addressed, (*deferred, *calls))])[len(deferred) :]
        if b"!vanished" in replies:
            raise CrawlError(
                f"the crawl is gone from {self.address}: the server was flushed, evicted its "
                "keys or restarted without its data"
            )
        if b"!fenced" in replies:
            raise Fenced(calls[replies.index(b"!fenced")].caller)
        return [*map(from_wire, replies)]

    def _addressed(self, call: Call) -> tuple[int, Command]:
        slot, prefix = self._places[call.partition]
        head = (b"EVALSHA", self.servers.script_id, b"2", prefix + b"state", prefix)
        command = (*head, self.crawl_id, call.op, call.caller, to_wire(call.args))
        return slot, command if call.payload is None else (*command, call.payload)

    def _check(self, state: dict[str, str], partitions: str | None) -> None:
        if not state.get("format", "").isdecimal():
            raise CrawlError(f"{self.address} is not a webcrawl store")
        if int(state["format"]) > FORMAT_VERSION:
            raise CrawlError(
                f"{self.address} is from a newer version of webcrawl (format {state['format']}; "
                f"this one reads {FORMAT_VERSION}): upgrade webcrawl"
            )
        if partitions and partitions != state["partitions"]:
            raise CrawlError(
                f"the crawl at {self.address} was made with partitions={state['partitions']}, "
                "which cannot change"
            )


def _time_in(reply: dict[str, Any]) -> tuple[float, float]:
    """The server's wall clock, and the crawl's shift."""
    seconds, microseconds = map(int, reply["time"])
    return seconds + microseconds / 1e6, float(reply.get("clock_shift") or 0)


def _place(tag: str) -> tuple[int, bytes]:
    """The slot and the prefix of the keys with this hash tag."""
    return crc_hqx(tag.encode(), 0) % _SLOTS, f"webcrawl:{{{tag}}}:".encode()


def _spread(crawl: str, partition: int, partitions: int) -> tuple[int, bytes]:
    """The first tag whose slot lies in the partition's own share, so nodes get equal parts."""
    places = (_place(f"{crawl}:{partition}.{attempt}") for attempt in count())
    return next(place for place in places if place[0] * partitions // _SLOTS == partition)


@cache
def _script() -> str:
    liftable = ", ".join(f"['{reason}'] = true" for reason in sorted(LIFTABLE))
    names = [*_LUA_FILES.split(), "migration"]
    parts = [files(__package__).joinpath(f"{name}.lua").read_text() for name in names]
    body = "\nif op[op_name] then return main() end\n".join(parts)
    return f"local LIFTABLE = {{ {liftable} }}\n{body}\nreturn main()"
