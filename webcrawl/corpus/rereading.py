"""From a place in the archive to the page's text, as the crawl read it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from webcrawl.archive.locator import FileLocator
from webcrawl.archive.members import Damage
from webcrawl.archive.reader import CAPTURE_TYPES
from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.page import Needs, Page, extract
from webcrawl.extract.pool import ExtractorPool, Unreadable
from webcrawl.model.records import FileRecord
from webcrawl.operate.reading import LARGEST_BODY, read_capture

T = TypeVar("T")


class Source(NamedTuple):
    """A response record to read again."""

    file: FileRecord
    offset: int
    wants_entry: bool = False


class Reading(NamedTuple):
    """What extraction makes of an archived response today."""

    page: Page  # in the style asked for
    entry: ContentEntry  # of the text without alt text, which is what a crawl compares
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
        capture, rendered = read_capture(locator, source.file, source.offset)
        if capture.type not in CAPTURE_TYPES:
            raise Damage(f"it is a {capture.type} record")
        exchange = capture.exchange()
        body = decompress(exchange.body, exchange.content_encoding, LARGEST_BODY)
    except (Damage, BadEncoding, BodyTooLarge):
        return Unread(f"{source.file.name} is damaged at byte {source.offset:,}")
    fields = capture.fields
    content_type, media_type = exchange.content_type, fields.get("WARC-Identified-Payload-Type", "")
    if rendered:
        body = rendered.block
        content_type, media_type = rendered.fields["Content-Type"], "text/html"

    def read(style: TextStyle) -> Page:
        return extract(capture.url, body, content_type, media_type, Needs(links=False, style=style))

    page = read(style)
    plain = read(TextStyle()) if source.wants_entry and style.alt_text else page
    entry = ContentEntry.of(capture.url, fields["WARC-Payload-Digest"], plain)
    entry = entry._replace(date=fields["WARC-Date"], record_id=fields["WARC-Record-ID"])
    return Reading(page, entry, bool(exchange.cut))
