"""Reads WARC records and documents back, and detects damage."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from hashlib import sha1
from itertools import chain
from typing import Any, NamedTuple

import orjson

from webcrawl.archive.members import Damage, Members, Readable, Span
from webcrawl.archive.warc import RECORD_END, digest_of, spelt_digest
from webcrawl.model.http import LARGE_BODY, Exchange, parse_headers

_MAX_HEADER_BYTES = 1 << 20
_LENGTH = re.compile(r"[0-9]{1,18}")
_NO_RECORD = "a gzip member is not one WARC record"
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"HTTP/?([0-9.]*)[ \t]+([0-9]{3})", re.IGNORECASE)
CAPTURE_TYPES = ("response", "revisit", "resource")

NeedsWhole = Callable[[dict[str, str]], bool]  # is given a record's fields


class Record(NamedTuple):
    """One WARC record: its header fields and its content block."""

    fields: dict[str, str]  # named as written, such as `WARC-Type`
    block: bytes
    digests: tuple[str, str] | None = None  # of the block and payload, if `block` is only its start

    @property
    def type(self) -> str:
        return self.fields.get("WARC-Type", "")

    @property
    def url(self) -> str:
        return self.fields.get("WARC-Target-URI", "")

    def exchange(self) -> Exchange:
        """The response that a record of CAPTURE_TYPES holds. A revisit has no body."""
        fields = self.fields
        exchange = Exchange(self.url, 200, address=fields.get("WARC-IP-Address", ""))
        exchange.started = datetime.fromisoformat(fields["WARC-Date"]).timestamp()
        exchange.cut = "disconnect" if "WARC-Truncated" in fields else None
        if not fields["Content-Type"].startswith("application/http;"):
            exchange.protocol, exchange.body = "ftp", self.block
            exchange.headers = [("content-type", fields["Content-Type"])]
            return exchange
        if self.type == "revisit" and not self.block:  # the server said "unchanged"
            return exchange
        status, end = _STATUS_LINE.match(self.block), _END_OF_HEAD.search(self.block)
        if not status or not end:
            raise Damage(f"the record of {self.url} has no HTTP head")
        exchange.status = int(status[2])
        version = "http/1.0" if status[1] == b"1.0" else "http/1.1"
        exchange.protocol = fields.get("WARC-Protocol") or version
        exchange.response_head, exchange.body = self.block[: end.end()], self.block[end.end() :]
        exchange.headers = parse_headers(self.block[: end.start()].split(b"\n")[1:])
        return exchange

    def check_digests(self) -> None:
        has_payload = self.type in ("response", "resource")
        if self.fields.get("WARC-Block-Digest") != (self.digests or [digest_of(self.block)])[0]:
            raise Damage(f"the block digest of a {self.type} record is wrong")
        if has_payload:
            found = self.digests[1] if self.digests else digest_of(self.exchange().body)
            if self.fields["WARC-Payload-Digest"] != found:
                raise Damage(f"the payload digest of {self.url} is wrong")


def records(
    stream: Readable, limit: int | None = None, needs_whole: NeedsWhole = lambda fields: False
) -> Iterator[tuple[Span, Record]]:
    """Of a large block only the start is kept, unless `needs_whole` says otherwise."""
    members = Members(stream, limit)
    for pieces in members:
        fields, block = _open_record(pieces)
        kept, size = [], 0
        for piece in block:
            kept.append(piece)
            if (size := size + len(piece)) > LARGE_BODY and not needs_whole(fields):
                break
        record = Record(fields, b"".join(kept))
        if size < int(fields["Content-Length"]):
            record = record._replace(digests=_digests(record, block))
        deque(block, 0)  # its end is checked too
        yield members.last, record


def block_pieces(stream: Readable, limit: int) -> Iterator[bytes]:
    """The block of the first record, however large."""
    return _open_record(next(iter(Members(stream, limit))))[1]


def documents(stream: Readable, limit: int | None = None) -> Iterator[dict[str, Any]]:
    """The documents of a text shard. Each gzip member holds whole lines."""
    members = Members(stream, limit)
    for pieces in members:
        for line in b"".join(pieces).splitlines():
            try:
                yield orjson.loads(line)
            except orjson.JSONDecodeError:
                offset = members.last.offset
                raise Damage(f"the member at byte {offset:,} is not JSON Lines") from None


def _open_record(pieces: Iterator[bytes]) -> tuple[dict[str, str], Iterator[bytes]]:
    """The fields of the record in one gzip member, and its block."""
    start = b""
    for piece in pieces:
        start += piece
        if b"\r\n\r\n" in start or len(start) > _MAX_HEADER_BYTES:
            break
    header, _, start = start.partition(b"\r\n\r\n")
    version, *lines = header.decode(errors="replace").split("\r\n")
    fields = {name: value for name, _, value in (line.partition(": ") for line in lines)}
    if not (version.startswith("WARC/") and _LENGTH.fullmatch(fields.get("Content-Length", ""))):
        deque(pieces, 0)  # a fault of the compression is the better explanation
        raise Damage(_NO_RECORD)
    return fields, _block(chain([start], pieces), int(fields["Content-Length"]))


def _block(pieces: Iterator[bytes], left: int) -> Iterator[bytes]:
    end = b""
    for piece in pieces:
        block, end = piece[:left], (end + piece[left:])[: 2 * len(RECORD_END)]
        left -= len(block)
        yield block
    if left or end != RECORD_END:
        raise Damage(_NO_RECORD)


def _digests(start: Record, rest: Iterator[bytes]) -> tuple[str, str]:
    body = start.exchange().body if start.type in CAPTURE_TYPES else b""
    block, payload = (sha1(data, usedforsecurity=False) for data in (start.block, body))
    for piece in rest:
        block.update(piece)
        payload.update(piece)
    return spelt_digest(block.digest()), spelt_digest(payload.digest())
