"""Makes the lines of the CDXJ index by which replay tools find a URL in a WARC file."""

import time
from typing import NamedTuple, Self

import orjson

from webcrawl.archive.keys import body_as_query, request_key
from webcrawl.archive.members import Damage, Readable
from webcrawl.model.http import Exchange, parse_headers
from webcrawl.model.url_meta import Location

REVISIT = "warc/revisit"


def index_path_name(warc_name: str) -> str:
    return warc_name.removesuffix(".warc.gz") + ".cdxj"


class IndexLine(NamedTuple):
    """One capture, as an index names it."""

    key: str
    timestamp: str
    fields: dict[str, str]

    @classmethod
    def of(cls, exchange: Exchange, media_type: str, digest: str, at: Location) -> Self:
        fields = {
            "url": exchange.url,
            "mime": media_type or "unk",
            "status": str(exchange.status),
            "digest": digest,
            "length": str(at.length),
            "offset": str(at.offset),
            "filename": at.file,
        }
        method, query = exchange.method, ""
        if method != "GET":
            headers = dict(parse_headers(exchange.request_head.split(b"\r\n")[1:]))
            query = body_as_query(exchange.request_body, headers.get("content-type", ""))
            fields |= {"method": method, "requestBody": query}
        timestamp = time.strftime("%Y%m%d%H%M%S", time.gmtime(exchange.started))
        return cls(request_key(exchange.url, method, query), timestamp, fields)

    def for_conversion(self, digest: str, at: Location) -> Self:
        """The line of this capture's rendered HTML. It sorts first, so replay tools prefer it."""
        fields = {"url": self.fields["url"], "mime": "text/html", "rendered": "yes"}
        place = {"length": str(at.length), "offset": str(at.offset), "filename": at.file}
        return self._replace(fields=fields | {"status": "200", "digest": digest} | place)

    def rekeyed(self) -> Self:
        """With today's key, whichever format it was read from."""
        get = self.fields.get
        key = request_key(self.fields["url"], get("method", "GET"), get("requestBody", ""))
        return self._replace(key=key)

    @property
    def replays_blank(self) -> bool:
        """Format 1 stored the head of a 304 in a revisit, and replay tools serve just that."""
        return self.fields["mime"] == REVISIT and self.fields["status"] == "304"

    def encode(self) -> bytes:
        return f"{self.key} {self.timestamp} ".encode() + orjson.dumps(self.fields) + b"\n"


def read_index(stream: Readable, length: int) -> list[IndexLine]:
    """The lines in the first `length` bytes. Raises Damage."""
    written = b"".join(iter(lambda: stream.read(1 << 20), b""))[:length]
    try:
        parts = (line.decode().split(" ", 2) for line in written.splitlines())
        lines = [IndexLine(key, timestamp, orjson.loads(rest)) for key, timestamp, rest in parts]
    except ValueError:
        raise Damage("one of its lines can't be read") from None
    if len(written) < length:
        raise Damage(f"it ends after {len(written):,} of {length:,} bytes")
    return lines
