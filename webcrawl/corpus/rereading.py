"""From a place in the archive to the page's text, as the crawl read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from webcrawl.archive.reader import CAPTURE_TYPES, Damage, Readable, Record, records
from webcrawl.archive.shelf import Shelf
from webcrawl.content.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.content.duplicates import Card
from webcrawl.content.maintext import TextStyle
from webcrawl.content.page import Needs, Page, read_page
from webcrawl.model.records import FileRecord

_MAX_BODY = 1 << 31  # it passed the limit of its day, which may have been higher than today's


class Source(NamedTuple):
    file: FileRecord
    offset: int
    wants_card: bool = False


class Reading(NamedTuple):
    page: Page  # in the style asked for
    card: Card  # of the plain text, which is what a crawl compares
    is_truncated: bool


class Unread(NamedTuple):
    why: str


def reread(shelf: Shelf, style: TextStyle, source: Source) -> Reading | Unread:
    """Raises CrawlError if the file is out of reach."""
    try:
        with _stream_at(shelf, source) as stream:
            found = records(stream, source.file.length - source.offset)
            capture = next(found)[1]
            rendered = _conversion_of(capture, (record for _, record in found))
        if capture.type not in CAPTURE_TYPES:
            raise Damage(f"it is a {capture.type} record")
        exchange = capture.exchange()
        body = decompress(exchange.body, exchange.content_encoding, _MAX_BODY)
    except (Damage, BadEncoding, BodyTooLarge, StopIteration):
        return Unread(f"{source.file.name} is damaged at byte {source.offset:,}")
    fields = capture.fields
    label, media_type = exchange.content_type, fields.get("WARC-Identified-Payload-Type", "")
    if rendered:
        body, label, media_type = rendered.block, rendered.fields["Content-Type"], "text/html"

    def read(style: TextStyle) -> Page:
        return read_page(capture.url, body, label, media_type, Needs(links=False, style=style))

    try:
        page = read(style)
        plain = read(TextStyle()) if source.wants_card and style != TextStyle() else page
    except Exception as error:
        return Unread(f"{capture.url} could not be parsed: {error!r}")
    card = Card.of(capture.url, fields["WARC-Payload-Digest"], plain)
    card = card._replace(date=fields["WARC-Date"], record_id=fields["WARC-Record-ID"])
    return Reading(page, card, bool(exchange.cut))


def _conversion_of(capture: Record, following: Iterator[Record]) -> Record | None:
    """A rendered page stands right after its response."""
    for record in islice(following, 1):
        refers_to = record.fields.get("WARC-Refers-To")
        if record.type == "conversion" and refers_to == capture.fields["WARC-Record-ID"]:
            return record
    return None


@contextmanager
def _stream_at(shelf: Shelf, source: Source) -> Iterator[Readable]:
    if local := shelf.open_local(source.file):
        with local:
            local.seek(source.offset)
            yield local
    else:
        yield _Ranges(shelf, source)


class _Ranges:
    """Reads a part of an uploaded file, without fetching the rest."""

    _AHEAD = 1 << 18

    def __init__(self, shelf: Shelf, source: Source) -> None:
        self._shelf = shelf
        self._file = source.file
        self._position = source.offset
        self._buffer = b""

    def read(self, size: int, /) -> bytes:
        if not self._buffer and (left := self._file.length - self._position) > 0:
            self._buffer = self._shelf.read(self._file, self._position, min(self._AHEAD, left))
            self._position += len(self._buffer)
        data, self._buffer = self._buffer[:size], self._buffer[size:]
        return data
