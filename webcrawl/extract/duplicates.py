"""Whether a page copies one that was kept before: its body, its text, or nearly its text."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import orjson
from xxhash import xxh3_64_digest, xxh3_128_hexdigest

from webcrawl.extract.page import Page
from webcrawl.extract.similarity import is_near_duplicate
from webcrawl.model.reasons import Reason


class ContentEntry(NamedTuple):
    """A page in the content-seen index. Fingerprints only find entries; these fields decide."""

    url: str
    body: str = ""  # the payload digest
    text: str = ""  # a hash; empty if the page's text was not kept
    signature: str = ""
    date: str = ""  # of its WARC record
    record_id: str = ""
    bands: Sequence[int] = ()  # so that they can leave the index once the text is gone

    @classmethod
    def of(cls, url: str, digest: str, page: Page) -> Self:
        if not page.text:
            return cls(url, digest)
        text = xxh3_128_hexdigest(page.text.encode())
        return cls(url, digest, text, page.signature, bands=page.bands)

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls(*orjson.loads(stored))

    def to_json(self) -> str:
        return orjson.dumps(list(self)).decode()

    def without_text(self) -> Self:
        return self._replace(text="", signature="", bands=())

    def fingerprints(self) -> list[int]:
        exact = [fingerprint_of(digest) for digest in (self.body, self.text) if digest]
        return [*exact, *self.bands] if self.text else exact


class Match(NamedTuple):
    """The earlier page that a page copies, and how closely."""

    reason: Reason
    original: ContentEntry


def closest_match(entry: ContentEntry, candidates: list[ContentEntry]) -> Match | None:
    for other in candidates:
        if entry.body and entry.body == other.body:
            return Match(Reason.SAME_BODY, other)
    for other in candidates:
        if entry.text and entry.text == other.text:
            return Match(Reason.SAME_TEXT, other)
    for other in candidates:
        signatures = bytes.fromhex(entry.signature), bytes.fromhex(other.signature)
        if all(signatures) and is_near_duplicate(*signatures):
            return Match(Reason.NEAR_DUPLICATE, other)
    return None


def fingerprint_of(name: str) -> int:
    return int.from_bytes(xxh3_64_digest(name.encode()), signed=True)
