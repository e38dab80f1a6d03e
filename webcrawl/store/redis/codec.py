"""Records as the text that Redis keeps, and back. Lua reads only a URL's first few fields."""

import json
from binascii import a2b_base64, b2a_base64
from functools import cache
from typing import Any

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Flag, HostRecord, Kind, UrlRecord, WorkerRecord
from webcrawl.store import encoding
from webcrawl.store.protocol import UrlCounts
from webcrawl.store.redis.packing import pack, unpack

STATE_LETTERS = {
    State.QUEUED: "q",
    State.LEASED: "l",
    State.WAITING: "w",
    State.DONE: "d",
    State.PARKED: "p",
    State.DEAD: "x",
    State.REFUSED: "r",
}
STATES = {letter: state for state, letter in STATE_LETTERS.items()}
_KEY_LENGTH = 11
_FLAGS_BASE = ord("A")  # one character holds a URL's flags, above a bit for being a seed
_IN_SITEMAP = 2 * int(Flag.IN_SITEMAP)
_SCHEMES = {"s": "https://", "h": "http://"}
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode


def to_wire(value: object) -> bytes:
    """JSON as Lua reads it, with any bytes in its strings. Packed texts need that."""
    return _encode(value).encode(errors="surrogateescape")


def from_wire(data: bytes) -> Any:
    return _decode(data.decode(errors="surrogateescape"))[0]


def time_text(moment: float) -> str:
    return repr(float(moment))


def key_text(key: int) -> str:
    """A 64-bit number, which Lua's own numbers cannot hold."""
    return b2a_base64(key.to_bytes(8, signed=True))[:_KEY_LENGTH].decode()


def key_number(text: str) -> int:
    return int.from_bytes(a2b_base64(text + "="), signed=True)


def url_text(record: UrlRecord) -> str:
    """The host is in the hash's name, so it is left out, as is every default."""
    url, host, parent = record.url, record.host, ""
    scheme, found, rest = url.partition(f"://{host}")
    if found and scheme in ("https", "http"):
        url = ("s" if scheme == "https" else "h") + rest
    else:
        url = "=" + url
    if record.parent:
        parent = key_text(record.parent[1]) + ("" if record.parent[0] == host else record.parent[0])
    flags = chr(_FLAGS_BASE + 2 * record.flags + record.seed)
    rest = f"{encoding.meta_json(record.meta)}\n{url}"
    return (
        f"{STATE_LETTERS[record.state]}{record.priority}{flags}"
        f"{record.reason!s} {'' if record.due is None else time_text(record.due)} "
        f"{record.depth} {record.attempts or ''} "
        f"{'' if record.kind is Kind.PAGE else record.kind} {parent} "
        f"{pack(rest) if record.meta.captures else rest}"
    )


def url_record(host: str, key: str, text: str) -> UrlRecord:
    head, due, depth, attempts, kind, parent, rest = text.lstrip("0123456789+").split(" ", 6)
    facts, _, url = unpack(rest).partition("\n")
    bits = ord(head[2]) - _FLAGS_BASE
    return UrlRecord(
        url[1:] if url[0] == "=" else _SCHEMES[url[0]] + host + url[1:],
        host,
        key_number(key),
        Reason(head[3:]),
        int(depth),
        (parent[_KEY_LENGTH:] or host, key_number(parent[:_KEY_LENGTH])) if parent else None,
        Kind(kind) if kind else Kind.PAGE,
        encoding.url_meta(facts),
        STATES[head[0]],
        int(head[1]),
        bool(bits & 1),
        int(attempts or 0),
        float(due) if due else None,
        bool(bits & _IN_SITEMAP),
    )


def url_counts(counts: dict[str, int]) -> UrlCounts:
    return {_count_key(key): urls for key, urls in counts.items()}


@cache
def _count_key(text: str) -> tuple[State, Reason, int]:
    """From a state's letter, the flags' character and a reason."""
    return STATES[text[0]], Reason(text[2:]), (ord(text[1]) - _FLAGS_BASE) // 2


def host_fields(host: HostRecord) -> dict[str, Any]:
    rules: dict[str, Any] = {} if host.rules is None else {"rules": encoding.as_json(host.rules)}
    return rules | {
        "next_at": time_text(host.next_at),
        "parked": host.parked or False,
        "wakes": bool(host.wakes),
        "waits_for": host.waits_for or False,
        "failing": host.failure.reason if host.failure else False,
        "facts": encoding.as_json(host.state),
    }


def host_record(row: list[Any]) -> HostRecord:
    name, next_at, parked, wakes, facts, rules, interrupted_at, queued, waiting, *rest = row
    holder, inlinks, waits_for = rest
    return HostRecord(
        name,
        float(next_at),
        Reason(parked) if parked else None,
        wakes,
        encoding.host_state(facts),
        encoding.host_rules(rules),
        float(interrupted_at),
        queued,
        waiting,
        holder or None,
        inlinks,
        waits_for,
    )


def worker_text(worker: WorkerRecord) -> str:
    return f"{time_text(worker.expires)} {encoding.as_json(worker.report)}"


def worker_records(texts: dict[str, str]) -> list[WorkerRecord]:
    parts = ((name, *texts[name].split(" ", 1)) for name in sorted(texts))
    return [
        WorkerRecord(name, float(until), encoding.worker_report(report))
        for name, until, report in parts
    ]
