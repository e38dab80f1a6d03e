"""Reads WARC files and text shards back, one gzip member at a time, and detects damage."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple, Protocol, cast

import orjson
from isal import isal_zlib

from webcrawl.archive.warc import GZIP_WRAPPER, digest_of
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, parse_headers

_BAD_GZIP = cast(type[Exception], isal_zlib.error)  # its stub makes it an instance
_HEAD = b"\x1f\x8b\x08\0\0\0\0\0"  # no flags and no date, which no checksum covers
_CHUNK_BYTES = 1 << 16
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"HTTP/?([0-9.]*)[ \t]+([0-9]{3})", re.IGNORECASE)
CAPTURE_TYPES = ("response", "revisit", "resource")


class Damage(CrawlError):
    """A file's bytes are not what was written. The message doesn't name the file."""


class Readable(Protocol):
    """A local file or an object in a bucket, read from its start."""

    def read(self, size: int, /) -> bytes: ...


class Member(NamedTuple):
    """One gzip member: its place in the file, and its bytes decompressed."""

    offset: int
    length: int  # compressed
    data: bytes


class Record(NamedTuple):
    """One WARC record: its header fields and its content block."""

    fields: dict[str, str]  # named as written, such as `WARC-Type`
    block: bytes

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
        if self.fields.get("WARC-Block-Digest") != digest_of(self.block):
            raise Damage(f"the block digest of a {self.type} record is wrong")
        has_payload = self.type in ("response", "resource")
        if has_payload and self.fields["WARC-Payload-Digest"] != digest_of(self.exchange().body):
            raise Damage(f"the payload digest of {self.url} is wrong")


def members(stream: Readable, limit: int | None = None) -> Iterator[Member]:
    """The members in the first `limit` bytes, which must all be there and end with a member."""
    offset = position = 0
    head = b""
    inflater, parts = isal_zlib.decompressobj(GZIP_WRAPPER), []
    while chunk := stream.read(
        _CHUNK_BYTES if limit is None else min(_CHUNK_BYTES, limit - position)
    ):
        position += len(chunk)
        while chunk:
            head += chunk[: len(_HEAD) - len(head)]
            try:
                parts.append(inflater.decompress(chunk))
            except _BAD_GZIP:
                raise Damage(f"the gzip member at byte {offset:,} is corrupt") from None
            if not inflater.eof:
                break
            if head != _HEAD:
                raise Damage(f"the head of the gzip member at byte {offset:,} is corrupt")
            chunk, head = inflater.unused_data, b""
            end = position - len(chunk)
            yield Member(offset, end - offset, b"".join(parts))
            offset, inflater, parts = end, isal_zlib.decompressobj(GZIP_WRAPPER), []
    if limit is not None and position < limit:
        raise Damage(f"it ends after {position:,} of {limit:,} bytes")
    if offset < position:
        raise Damage(f"the gzip member at byte {offset:,} is cut short")


def parse_record(data: bytes) -> Record:
    """The WARC record in one decompressed gzip member."""
    head, _, rest = data.partition(b"\r\n\r\n")
    version, *lines = head.decode(errors="replace").split("\r\n")
    fields = {name: value for name, _, value in (line.partition(": ") for line in lines)}
    is_whole = rest.endswith(b"\r\n\r\n") and fields.get("Content-Length") == str(len(rest) - 4)
    if not version.startswith("WARC/") or not is_whole:
        raise Damage("a gzip member is not one WARC record")
    return Record(fields, rest[:-4])


def unpack_record(compressed: bytes) -> Record:
    """The record in the bytes at a capture's offset and length."""
    try:
        return parse_record(isal_zlib.decompress(compressed, GZIP_WRAPPER))
    except _BAD_GZIP:
        raise Damage("the record's gzip member is corrupt or cut short") from None


def records(stream: Readable, limit: int | None = None) -> Iterator[tuple[Member, Record]]:
    for member in members(stream, limit):
        yield member, parse_record(member.data)


def documents(stream: Readable, limit: int | None = None) -> Iterator[dict[str, Any]]:
    """The documents of a text shard. Each gzip member holds whole lines."""
    for member in members(stream, limit):
        for line in member.data.splitlines():
            try:
                yield orjson.loads(line)
            except orjson.JSONDecodeError:
                raise Damage(f"the member at byte {member.offset:,} is not JSON Lines") from None
