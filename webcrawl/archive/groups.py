"""A WARC file as its captures, each with the request before it and any conversion after it."""

from collections.abc import Iterator
from dataclasses import dataclass

from webcrawl.archive.cdxj import REVISIT, IndexLine
from webcrawl.archive.members import Damage, Readable, Span
from webcrawl.archive.reader import CAPTURE_TYPES, Record, records
from webcrawl.model.records import FileRecord
from webcrawl.model.url_meta import Location


@dataclass(slots=True)
class CaptureGroup:
    """Records that lie from `start` to `end` and belong together. A `warcinfo` has no capture."""

    start: int
    end: int = 0
    records: int = 0
    request: Record | None = None
    capture: Record | None = None
    span: Span = Span(0, 0)  # of the capture  # noqa: RUF009
    rendered_digest: str | None = None  # of a conversion that is indexed

    def index_lines(self, file_name: str, start: int) -> list[IndexLine]:
        """As if the group began at `start` in that file. The capture's own line is first."""
        assert self.capture
        at = Location(file_name, start + self.span.offset - self.start, self.span.length)
        fields, exchange = self.capture.fields, self.capture.exchange()
        if self.request and "WARC-Concurrent-To" in fields:
            head, end, exchange.request_body = self.request.block.partition(b"\r\n\r\n")
            exchange.request_head = head + end
        found_type = fields.get("WARC-Identified-Payload-Type", "")
        indexed_type = REVISIT if self.capture.type == "revisit" else found_type
        line = IndexLine.of(exchange, indexed_type, fields["WARC-Payload-Digest"], at)
        if not self.rendered_digest:
            return [line]
        after = Location(file_name, at.offset + at.length, self.end - sum(self.span))
        return [line, line.for_conversion(self.rendered_digest, after)]

    def takes(self, record: Record) -> bool:
        if record.type in CAPTURE_TYPES:
            return self.request is not None and self.capture is None
        return record.type == "conversion" and self.capture is not None


def capture_groups(stream: Readable, file: FileRecord) -> Iterator[CaptureGroup]:
    """Checks each record's digests. Gives all that is sound before it raises Damage."""
    group = None
    try:
        for span, record in records(stream, file.length):
            record.check_digests()
            if not (group and group.takes(record)):
                if group:
                    yield group
                group = CaptureGroup(span.offset)
            group.end, group.records = span.offset + span.length, group.records + 1
            if record.type == "request":
                group.request = record
            elif record.type in CAPTURE_TYPES:
                group.capture, group.span = record, span
            else:
                group.rendered_digest = record.fields.get("WARC-Payload-Digest")
    except Damage:
        if group:
            yield group
        raise
    if group:
        yield group
