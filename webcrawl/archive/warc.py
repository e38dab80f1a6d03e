"""Builds WARC 1.1 records as bytes, each compressed as its own gzip member."""

import re
import time
from base64 import b32encode
from collections.abc import Iterable, Iterator
from hashlib import sha1
from itertools import chain
from typing import NamedTuple
from uuid import uuid4

from isal import isal_zlib

from webcrawl import __version__
from webcrawl.model.http import Exchange
from webcrawl.model.rendered import RENDERED_TYPE, Conversion

_GZIP_LEVEL = 2
GZIP_WRAPPER = 31  # zlib's `wbits` for the gzip format
_IDENTICAL_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_CHUNKED = re.compile(rb"^(?=transfer-encoding[ \t]*:)", re.IGNORECASE | re.MULTILINE)
RECORD_END = b"\r\n\r\n"

Field = tuple[str, str]  # a name and a value


class RecordIds(NamedTuple):
    """Of a capture's two records, which name each other."""

    request: str
    response: str


class Earlier(NamedTuple):
    """The earlier response record whose body a revisit record refers to."""

    url: str
    date: str
    record_id: str
    is_trusted: bool = False  # the server said that the page is unchanged, and sent no body


def gzip_member(data: bytes) -> bytes:
    return isal_zlib.compress(data, _GZIP_LEVEL, GZIP_WRAPPER)


def digest_of(*parts: bytes) -> str:
    return digest_of_pieces(parts)


def digest_of_pieces(pieces: Iterable[bytes]) -> str:
    digest = sha1(usedforsecurity=False)
    for piece in pieces:
        digest.update(piece)
    return spelt_digest(digest.digest())


def spelt_digest(sha1_bytes: bytes) -> str:
    return f"sha1:{b32encode(sha1_bytes).decode()}"


def iso_date(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def new_record_id() -> str:
    return f"<urn:uuid:{uuid4()}>"


def warcinfo_record(file_name: str, about_crawl: Iterable[Field]) -> bytes:
    info = [
        ("software", f"webcrawl/{__version__}"),
        ("format", "WARC File Format 1.1"),
        ("robots", "obey"),
        *((name, " ".join(value.splitlines())) for name, value in about_crawl),
    ]
    fields = {
        "WARC-Type": "warcinfo",
        "WARC-Record-ID": new_record_id(),
        "WARC-Date": iso_date(time.time()),
        "WARC-Filename": file_name,
        "Content-Type": "application/warc-fields",
    }
    return _record(fields, _lines(info))


def request_record(exchange: Exchange, ids: RecordIds) -> bytes:
    fields = _capture_fields("request", exchange, ids.request)
    fields["WARC-Concurrent-To"] = ids.response
    fields["Content-Type"] = "application/http; msgtype=request"
    return _record(fields, exchange.request_head, exchange.request_body)


def response_record(exchange: Exchange, ids: RecordIds, digest: str, media_type: str) -> bytes:
    """A `response`, or a `resource` for FTP."""
    fields = _body_fields(exchange, ids, digest, media_type)
    return _record(fields, _head_of(exchange), exchange.body)


def large_response_record(
    exchange: Exchange, ids: RecordIds, digest: str, media_type: str
) -> Iterator[bytes]:
    """The same for a body that is in a file, in compressed pieces."""
    fields, head = _body_fields(exchange, ids, digest, media_type), _head_of(exchange)
    body = exchange.large_body
    assert body
    fields["WARC-Block-Digest"] = digest_of_pieces(chain([head], body.pieces()))
    fields["Content-Length"] = str(len(head) + body.size)
    deflater = isal_zlib.compressobj(_GZIP_LEVEL, wbits=GZIP_WRAPPER)
    yield from map(deflater.compress, chain([_header(fields), head], body.pieces(), [RECORD_END]))
    yield deflater.flush()


def revisit_record(
    exchange: Exchange, ids: RecordIds, digest: str, media_type: str, earlier: Earlier
) -> bytes:
    fields = _reply_fields("revisit", exchange, ids, digest, media_type)
    if earlier.is_trusted:  # or the check, if a HEAD, would be indexed apart from the page
        fields.pop("WARC-Concurrent-To", None)
    fields["WARC-Profile"] = _NOT_MODIFIED if earlier.is_trusted else _IDENTICAL_PAYLOAD
    fields["WARC-Refers-To"] = earlier.record_id
    fields["WARC-Refers-To-Target-URI"] = earlier.url
    fields["WARC-Refers-To-Date"] = earlier.date
    # Replay tools serve a revisit's own head if it has one, and that of a 304 shows no page.
    return _record(fields, b"" if earlier.is_trusted else _head_of(exchange))


def conversion_record(exchange: Exchange, response_id: str, rendered: Conversion) -> bytes:
    fields = _capture_fields("conversion", exchange, new_record_id())
    if rendered.replay == "scripts":
        fields["WARC-Target-URI"] = f"urn:rendered:{exchange.url}"
    elif rendered.replay == "html":  # only a record that is indexed has this field
        fields["WARC-Payload-Digest"] = digest_of(rendered.html)
    fields["WARC-Refers-To"] = response_id
    fields["Content-Type"] = RENDERED_TYPE
    return _record(fields, rendered.html)


def _capture_fields(kind: str, exchange: Exchange, record_id: str) -> dict[str, str]:
    return {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id,
        "WARC-Date": iso_date(exchange.started),
        "WARC-Target-URI": exchange.url,
    }


def _reply_fields(
    kind: str, exchange: Exchange, ids: RecordIds, digest: str, media_type: str
) -> dict[str, str]:
    fields = _capture_fields(kind, exchange, ids.response)
    if exchange.request_head:  # indexers pair two records only if the second names the first
        fields["WARC-Concurrent-To"] = ids.request
    fields["WARC-Payload-Digest"] = digest
    is_http = exchange.protocol != "ftp"
    fields["Content-Type"] = "application/http; msgtype=response" if is_http else media_type
    if exchange.address:
        fields["WARC-IP-Address"] = exchange.address
    if exchange.protocol == "h2":
        fields["WARC-Protocol"] = "h2"
    return fields


def _body_fields(
    exchange: Exchange, ids: RecordIds, digest: str, media_type: str
) -> dict[str, str]:
    kind = "resource" if exchange.protocol == "ftp" else "response"
    fields = _reply_fields(kind, exchange, ids, digest, media_type)
    if media_type:
        fields["WARC-Identified-Payload-Type"] = media_type
    if exchange.cut:
        fields["WARC-Truncated"] = "disconnect"
    return fields


def _head_of(exchange: Exchange) -> bytes:
    """The body is stored de-chunked, so readers must not be told that it is chunked."""
    return _CHUNKED.sub(b"X-Crawler-", exchange.response_head)


def _record(fields: dict[str, str], *block: bytes) -> bytes:
    fields["WARC-Block-Digest"] = digest_of(*block)
    fields["Content-Length"] = str(sum(map(len, block)))
    return gzip_member(b"".join((_header(fields), *block, RECORD_END)))


def _header(fields: dict[str, str]) -> bytes:
    return b"WARC/1.1\r\n%b\r\n" % _lines(fields.items())


def _lines(fields: Iterable[Field]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in fields).encode()
