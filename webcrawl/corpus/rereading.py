"""From a place in the archive to the page's text, as the crawl read it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from webcrawl.archive.locator import FileLocator
from webcrawl.archive.reader import CAPTURE_TYPES, Damage, Record, records
from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.page import Needs, Page, extract
from webcrawl.extract.pool import ExtractorPool, Unreadable
from webcrawl.model.records import FileRecord
from webcrawl.operate.reading import stream_at

T = TypeVar("T")

_MAX_BODY = 1 << 31  # it passed the limit of its day, which may have been higher than today's


class Source(NamedTuple):
    """A response record to read again."""

    file: FileRecord
    offset: int
    wants_entry: bool = False


class Reading(NamedTuple):
    """What extraction makes of an archived response today."""

    page: Page  # in the style asked for
    entry: ContentEntry  # of the plain text, which is what a crawl compares
    is_truncated: bool


class Unread(NamedTuple):
    """A record that gave no page, with the warning to print."""

    why: str


class Rereader(NamedTuple):
    """Reads archived pages again in the extractor pool."""

    pool: ExtractorPool
    locator: FileLocator
    style: TextStyle

    def reread(
        self, sources: Iterable[tuple[T, Source]], tick: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[T, Reading | Unread]]:
        tasks = ((pair, partial(_reread, self.locator, self.style, pair[1])) for pair in sources)
        for (key, source), result in self.pool.map(tasks, tick):
            if isinstance(result, Unreadable):
                place = f"byte {source.offset:,} of {source.file.name}"
                result = Unread(f"the page at {place} crashed or hung the parser: {result}")
            yield key, result


def _reread(locator: FileLocator, style: TextStyle, source: Source) -> Reading | Unread:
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
    content_type, media_type = exchange.content_type, fields.get("WARC-Identified-Payload-Type", "")
    if rendered:
        body, content_type, media_type = (
            rendered.block,
            rendered.fields["Content-Type"],
            "text/html",
        )

    def read(style: TextStyle) -> Page:
        return extract(capture.url, body, content_type, media_type, Needs(links=False, style=style))

    page = read(style)
    plain = read(TextStyle()) if source.wants_entry and style != TextStyle() else page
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
