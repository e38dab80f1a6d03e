"""From a place in the archive to the page's text, as the crawl read it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from webcrawl.archive.locator import FileLocator
from webcrawl.archive.reader import CAPTURE_TYPES, Damage, Record, records
from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.page import Needs, Page, extract
from webcrawl.model.records import FileRecord
from webcrawl.operate.reading import stream_at

_MAX_BODY = 1 << 31  # it passed the limit of its day, which may have been higher than today's


class Source(NamedTuple):
    file: FileRecord
    offset: int
    wants_entry: bool = False


class Reading(NamedTuple):
    page: Page  # in the style asked for
    entry: ContentEntry  # of the plain text, which is what a crawl compares
    is_truncated: bool


class Unread(NamedTuple):
    why: str


def reread(locator: FileLocator, style: TextStyle, source: Source) -> Reading | Unread:
    """Raises CrawlError if the file is out of reach."""
    try:
        with stream_at(locator, source.file, source.offset) as stream:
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
        return extract(capture.url, body, label, media_type, Needs(links=False, style=style))

    try:
        page = read(style)
        plain = read(TextStyle()) if source.wants_entry and style != TextStyle() else page
    except Exception as error:
        return Unread(f"{capture.url} could not be parsed: {error!r}")
    entry = ContentEntry.of(capture.url, fields["WARC-Payload-Digest"], plain)
    entry = entry._replace(date=fields["WARC-Date"], record_id=fields["WARC-Record-ID"])
    return Reading(page, entry, bool(exchange.cut))


def _conversion_of(capture: Record, following: Iterator[Record]) -> Record | None:
    """A rendered page stands right after its response."""
    for record in islice(following, 1):
        refers_to = record.fields.get("WARC-Refers-To")
        if record.type == "conversion" and refers_to == capture.fields["WARC-Record-ID"]:
            return record
    return None
