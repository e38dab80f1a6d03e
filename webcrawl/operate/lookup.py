"""The archive as a key-value store: from a URL to its stored response, reading only that record."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from webcrawl.archive.files import writer_of
from webcrawl.archive.locator import Missing
from webcrawl.archive.members import Damage
from webcrawl.archive.reader import NeedsWhole, Record, block_pieces, records
from webcrawl.archive.warc import iso_date
from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.compression import decompress
from webcrawl.extract.media import media_type
from webcrawl.model import CrawlError
from webcrawl.model.http import LARGE_BODY, Exchange
from webcrawl.model.records import FileRecord, UrlRecord
from webcrawl.model.rendered import RENDERED_TYPE
from webcrawl.model.url_meta import Capture, Location
from webcrawl.operate.reading import LARGEST_BODY, Ranges, locator_for, may_give_text, read_capture
from webcrawl.operate.subjects import as_time, find_reply, find_typed
from webcrawl.policy.urls import resolve_header
from webcrawl.report.effective_status import MAX_FOLLOWED, EffectiveStatuses, find_url
from webcrawl.report.wording import with_detail

if TYPE_CHECKING:
    from webcrawl.extract.page import Page


class NotStored(CrawlError, LookupError):
    """The archive has no body for the URL. The message says why."""


@dataclass(frozen=True)
class StoredPage:
    """One archived response, as `webcrawl.get` returns it."""

    url: str  # where its redirects ended
    status: int
    headers: list[tuple[str, str]]  # as received, with the names in lower case
    head: bytes = field(repr=False)
    body: bytes = field(repr=False)  # less any content encoding
    fetched_at: str
    warc: dict[str, Any]  # where the body is: file, offset and length
    opt_outs: list[str]
    truncated: bool
    rendered: bytes | None = field(default=None, repr=False)  # the HTML after its scripts ran

    def read(self) -> "Page":
        """The main `text`, and in `about` its title, language and the like."""
        from webcrawl.extract.page import Needs, extract  # slow to import

        body, content_type = self.body, Exchange(self.url, self.status, self.headers).content_type
        if self.rendered:
            body, content_type = self.rendered, RENDERED_TYPE
        found_type = media_type(content_type, body)
        return extract(self.url, body, content_type, found_type, Needs(links=False))


def get(
    url: str, out: str | Path = "crawl", store: str | None = None, *, at: str | date | None = None
) -> StoredPage:
    """The newest stored response, or the newest at or before `at`. Raises NotStored."""
    crawl = Crawl.find({"out": str(out)} | ({"store": store} if store else {}))
    with closing(crawl.store):
        return Archive(crawl).get(url, at)


class Archive:
    """Finds a URL's capture in the store, following redirects and revisit records, and reads it."""

    def __init__(self, crawl: Crawl, *, loads_media: bool = True) -> None:
        """Without `loads_media`, the `body` of a large file is only its start; see `pieces`."""
        self._crawl = crawl
        self._needs_whole = (lambda fields: True) if loads_media else may_give_text
        self._locator = locator_for(crawl)

    def get(self, typed: str, at: str | date | None = None) -> StoredPage:
        latest = None if at is None else iso_date(as_time(at, day_means=time.max))
        url, record = typed, find_typed(self._crawl, typed)
        for _ in range(MAX_FOLLOWED):
            if record is None:
                raise NotStored(f"nothing is stored for {url}: the crawl has not seen it")
            captures = [c for c in record.meta.captures if c.status < 400]
            capture = next((c for c in reversed(captures) if not latest or c.date <= latest), None)
            if capture and (capture.status < 300 or capture.copy_of):
                return self.page(record, capture)
            if not (target := self._target(record, capture, captures)):
                why = self._why(record, None if capture else captures)
                raise NotStored(f"nothing is stored for {record.url}: {why}")
            url, record = target, find_reply(self._crawl.store, target)
        raise NotStored(f"nothing is stored for {typed}: its redirects do not end")

    def _target(
        self, record: UrlRecord, capture: Capture | None, captures: list[Capture]
    ) -> str | None:
        target = record.meta.target
        if not captures or (target and capture is captures[-1]):
            return target
        location = self._read(capture).exchange().header("location") if capture else None
        return location and resolve_header(location, record.url)

    def _why(self, record: UrlRecord, later: list[Capture] | None) -> str:
        if later:
            return f"it was first stored at {later[0].date}"
        statuses = EffectiveStatuses(self._crawl.store, self._crawl.steering)
        state, reason, detail = statuses.of(record)
        return with_detail(f"{state}, {reason.phrase}", detail)

    def page(self, record: UrlRecord, capture: Capture) -> StoredPage:
        stored, source = self._read(capture), capture
        response = holder = stored.exchange()
        if capture.copy_of:
            source = self._original(capture)
            holder = (stored := self._read(source)).exchange()
            if response.status == 304 or not response.response_head:  # which describes no body
                response = holder
        rendered, encoding = None, holder.content_encoding
        if stored.digests and encoding:
            holder = self._read(source, lambda fields: True).exchange()
        if record.meta.render:
            _, rendered = read_capture(self._locator, self._file(source), source.offset)
        return StoredPage(
            url=record.url,
            status=response.status,
            headers=response.headers,
            head=response.response_head,
            body=decompress(holder.body, encoding, LARGEST_BODY),
            fetched_at=capture.date,
            warc=asdict(source.location),
            opt_outs=list(record.meta.opt_outs),
            truncated=bool(holder.cut),
            rendered=rendered.block if rendered else None,
        )

    def pieces(self, page: StoredPage) -> Iterator[bytes]:
        """The whole body, however large."""
        at = Location(**page.warc)
        if (
            len(page.body) < LARGE_BODY // 2
            or (start := self._read(at).exchange()).content_encoding
        ):
            yield page.body
            return
        unwanted = len(start.response_head)
        for piece in block_pieces(self._ranges(at), at.length):
            yield piece[unwanted:]
            unwanted = max(0, unwanted - len(piece))

    def _original(self, copy: Capture) -> Capture:
        original = find_url(self._crawl.store, copy.copy_of or "")
        captures: Sequence[Capture] = original.meta.captures if original else ()
        for capture in reversed(captures):
            if capture.digest == copy.digest and not capture.copy_of:
                return capture
        raise Missing(f"the body is that of {copy.copy_of}, which is no longer stored")

    def _read(self, at: Location, needs_whole: NeedsWhole | None = None) -> Record:
        try:
            return next(records(self._ranges(at), at.length, needs_whole or self._needs_whole))[1]
        except Damage as damage:
            raise Damage(f"warc/{at.file} is damaged: {damage}; see webcrawl verify") from None

    def _ranges(self, at: Location) -> Ranges:
        return Ranges(self._locator, self._file(at), at.offset, at.length)

    def _file(self, capture: Location) -> FileRecord:
        name = f"warc/{capture.file}"
        for file in self._crawl.store.files(writer_of(Path(name))):
            if file.name == name:
                return file
        raise Missing(f"{name} is no longer part of the crawl; see webcrawl verify")
