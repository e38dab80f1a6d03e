"""Whether a page copies one that was kept before: its body, its text, or nearly its text.

Twins (`policy/twins.py`) need less likeness than strangers do. They find each other in the index by
their URLs' families, so that a variant meets its plain page whichever comes first.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import orjson
from xxhash import xxh3_64_digest, xxh3_128_hexdigest

from webcrawl.extract.page import Page
from webcrawl.extract.similarity import difference, is_near_duplicate
from webcrawl.model.reasons import Reason
from webcrawl.policy.twins import families_of, is_declared_twin, is_sorted_twin, outranks

_FIRST_FIELDS = 7  # format 1 had only these


class ContentEntry(NamedTuple):
    """A page in the content-seen index. Fingerprints only find entries; these fields decide."""

    url: str
    body: str = ""  # the payload digest
    text: str = ""  # a hash; empty if the page's text was not kept
    signature: str = ""
    date: str = ""  # of its WARC record
    record_id: str = ""
    bands: Sequence[int] = ()  # so that they can leave the index once the text is gone
    sample: str = ""  # of its shingles; see `similarity.sample_of`
    canonical: str = ""  # as it declares

    @classmethod
    def of(cls, url: str, digest: str, page: Page) -> Self:
        canonical = page.canonical or ""
        if not page.text:
            return cls(url, digest, canonical=canonical)
        text = xxh3_128_hexdigest(page.text.encode())
        return cls(
            url,
            digest,
            text,
            page.signature,
            bands=page.bands,
            sample=page.sample,
            canonical=canonical,
        )

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls(*orjson.loads(stored))

    def to_json(self) -> str:
        """As it was stored, since that is how an entry is taken out of the index."""
        fields = self if self.sample or self.canonical else self[:_FIRST_FIELDS]
        return orjson.dumps(list(fields)).decode()

    def without_text(self) -> Self:
        return self._replace(text="", signature="", bands=(), sample="")

    def fingerprints(self) -> list[int]:
        exact = [fingerprint_of(digest) for digest in (self.body, self.text) if digest]
        return [*exact, *self.bands, *self.twin_fingerprints()] if self.text else exact

    def twin_fingerprints(self) -> list[int]:
        """The first is of its own family."""
        families = families_of(self) if self.sample else []
        return [fingerprint_of(f"twin {family}") for family in families]


class Match(NamedTuple):
    """The earlier page that a page copies, and how closely."""

    reason: Reason
    original: ContentEntry

    def takes_text_of(self, entry: ContentEntry) -> bool:
        """A view can't stand for its own plain page, whose text may be fuller."""
        return self.reason is not Reason.VIEW or not outranks(entry, self.original)


def closest_match(
    entry: ContentEntry,
    candidates: list[ContentEntry],
    keeps_variant: Callable[[str], bool],
    *,
    is_asked_for: bool = False,
) -> Match | None:
    """The match may be the variant of the two; see `outranks`.

    A URL that `keeps_variant` is neither a view nor a short copy, and one asked for is no view.
    """
    for other in candidates:
        # A body may give text under one URL, though an opt-out kept it from doing so under another.
        if entry.body and entry.body == other.body and (other.text or not entry.text):
            return Match(Reason.SAME_BODY, other)
    for other in candidates:
        if entry.text and entry.text == other.text:
            return Match(Reason.SAME_TEXT, other)
    for other in candidates:
        signatures = bytes.fromhex(entry.signature), bytes.fromhex(other.signature)
        is_short_copy = not any(signatures) and not set(entry.bands).isdisjoint(other.bands)
        if (is_short_copy and not keeps_variant(entry.url)) or is_near_duplicate(*signatures):
            return Match(Reason.NEAR_DUPLICATE, other)
    for other in [other for other in candidates if entry.sample and other.sample]:
        variant, plain = (other, entry) if outranks(entry, other) else (entry, other)
        is_exempt = keeps_variant(variant.url) or (is_asked_for and variant is entry)
        if not is_exempt and _is_view(variant, plain):
            return Match(Reason.VIEW, other)
    return None


def _is_view(variant: ContentEntry, plain: ContentEntry) -> bool:
    """Undeclared, a view may cut text or add a few words. To replace some is what real pages do."""
    if families_of(plain)[0] not in families_of(variant):
        return False
    added, lost, added_shingles, has_same_title = difference(variant.sample, plain.sample)
    adds_few_words = added <= 0.4 and added_shingles <= 8
    if has_same_title and added <= 0.9 and is_sorted_twin(variant, plain):
        return True
    if is_declared_twin(variant, plain):
        is_close = (added <= 0.2 or adds_few_words) if has_same_title else added <= 0.15
        return is_close and lost <= 0.8
    return has_same_title and ((not added and lost <= 0.5) or (not lost and adds_few_words))


def fingerprint_of(name: str) -> int:
    return int.from_bytes(xxh3_64_digest(name.encode()), signed=True)
