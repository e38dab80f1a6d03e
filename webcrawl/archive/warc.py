"""Builds WARC 1.1 records as bytes, each compressed as its own gzip member."""

import re
import time
from base64 import b32encode
from collections.abc import Mapping
from hashlib import sha1
from typing import NamedTuple
from uuid import uuid4

from isal import isal_zlib

from webcrawl import __version__
from webcrawl.model.http import Exchange

_GZIP_LEVEL = 2
GZIP_WRAPPER = 31  # zlib's `wbits` for the gzip format
_IDENTICAL_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_CHUNKED = re.compile(rb"^(?=transfer-encoding[ \t]*:)", re.IGNORECASE | re.MULTILINE)


class Earlier(NamedTuple):
    """The earlier response record whose body a revisit record refers to."""

    url: str
    date: str
    record_id: str
    is_trusted: bool = False  # the server said that the page is unchanged, and sent no body


def gzip_member(data: bytes) -> bytes:
    return isal_zlib.compress(data, _GZIP_LEVEL, GZIP_WRAPPER)


def digest_of(*parts: bytes) -> str:
    digest = sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return f"sha1:{b32encode(digest.digest()).decode()}"


def iso_date(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def new_record_id() -> str:
    return f"<urn:uuid:{uuid4()}>"


def warcinfo_record(file_name: str, user_agent: str) -> bytes:
    info = {
        "software": f"webcrawl/{__version__}",
        "format": "WARC File Format 1.1",
        "robots": "obey",
        "http-header-user-agent": user_agent,
    }
    fields = {
        "WARC-Type": "warcinfo",
        "WARC-Record-ID": new_record_id(),
        "WARC-Date": iso_date(time.time()),
        "WARC-Filename": file_name,
        "Content-Type": "application/warc-fields",
    }
    return _record(fields, _lines(info))


def request_record(exchange: Exchange, response_id: str) -> bytes:
    fields = _capture_fields("request", exchange, new_record_id())
    fields["WARC-Concurrent-To"] = response_id
    fields["Content-Type"] = "application/http; msgtype=request"
    return _record(fields, exchange.request_head)


def response_record(
    exchange: Exchange, record_id: str, digest: str, media_type: str, earlier: Earlier | None
) -> bytes:
    """A `response`; a `revisit` if the body is an earlier one's; a `resource` for FTP."""
    is_http = exchange.protocol != "ftp"
    kind = "revisit" if earlier else "response" if is_http else "resource"
    fields = _capture_fields(kind, exchange, record_id)
    fields["WARC-Payload-Digest"] = digest
    fields["Content-Type"] = "application/http; msgtype=response" if is_http else media_type
    if exchange.address:
        fields["WARC-IP-Address"] = exchange.address
    if exchange.protocol == "h2":
        fields["WARC-Protocol"] = "h2"
    # The body is stored de-chunked, so readers must not be told that it is chunked.
    head = _CHUNKED.sub(b"X-Crawler-", exchange.response_head)
    if earlier:
        fields["WARC-Profile"] = _NOT_MODIFIED if earlier.is_trusted else _IDENTICAL_PAYLOAD
        fields["WARC-Refers-To"] = earlier.record_id
        fields["WARC-Refers-To-Target-URI"] = earlier.url
        fields["WARC-Refers-To-Date"] = earlier.date
        return _record(fields, head)
    if media_type:
        fields["WARC-Identified-Payload-Type"] = media_type
    if exchange.cut:
        fields["WARC-Truncated"] = "disconnect"
    return _record(fields, head, exchange.body)


def conversion_record(exchange: Exchange, response_id: str, html: bytes) -> bytes:
    """The page as it stood after its scripts ran."""
    fields = _capture_fields("conversion", exchange, new_record_id())
    fields["WARC-Refers-To"] = response_id
    fields["Content-Type"] = "text/html; charset=utf-8"
    return _record(fields, html)


def _capture_fields(kind: str, exchange: Exchange, record_id: str) -> dict[str, str]:
    return {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id,
        "WARC-Date": iso_date(exchange.started),
        "WARC-Target-URI": exchange.url,
    }


def _record(fields: dict[str, str], *block: bytes) -> bytes:
    fields["WARC-Block-Digest"] = digest_of(*block)
    fields["Content-Length"] = str(sum(map(len, block)))
    return gzip_member(b"".join((b"WARC/1.1\r\n", _lines(fields), b"\r\n", *block, b"\r\n\r\n")))


def _lines(fields: Mapping[str, str]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items()).encode()
