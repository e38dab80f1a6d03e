"""Changes to the content-seen index and to the URLs in it, for a crawl and for `reextract`."""

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.duplicates import ContentEntry, Match, fingerprint_of
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.policy.twins import outranks
from webcrawl.policy.urls import url_id
from webcrawl.report.effective_status import find_url
from webcrawl.store.protocol import Batch, IndexedContent, Revision

_FALLBACKS = 8


def as_indexed(entry: ContentEntry) -> IndexedContent:
    return IndexedContent(entry.fingerprints(), entry.to_json())


def still_has_text(crawl: Crawl, url: str, text_hash: str) -> bool:
    """Whether that text is still the page's document."""
    record = find_url(crawl.store, url) if text_hash else None
    if not (record and (visits := record.meta.visits) and (visits.changed or visits.gone)):
        return True
    return record.meta.document is not None and visits.text_hash == text_hash


def note_duplicate(batch: Batch, copy: UrlRecord, original: ContentEntry) -> None:
    """Mark the URL as a copy, and offer it as a fallback for its original."""
    assert copy.meta.visits
    copy.meta.duplicate_of, copy.meta.visits.original_text_hash = original.url, original.text
    slot = fallback_slots(url_id(original.url))[copy.key % _FALLBACKS]
    batch.indexed.append(IndexedContent([slot], ContentEntry(copy.url).to_json()))


def gives_way(crawl: Crawl, match: Match, entry: ContentEntry) -> bool:
    """Whether the page that was matched is the variant, and has a document to give up."""
    if not (entry.text and outranks(entry, match.original)):
        return False
    record = find_url(crawl.store, match.original.url)
    return bool(record and record.state is State.DONE and record.meta.document)


def displace(transaction: Transaction, match: Match, plain: ContentEntry) -> None:
    """Make the matched page a copy of `plain`, in the commit that gives that its document."""
    batch, variant = transaction.batch, find_url(transaction.crawl.store, match.original.url)
    batch.unindexed.append(as_indexed(match.original))
    if variant and variant.meta.visits and variant.state is State.DONE:
        was = variant.reason
        # Its body is archived whole, so it is no `same_body`.
        reason = Reason.SAME_TEXT if match.reason is Reason.SAME_BODY else match.reason
        variant.reason = variant.meta.visits.reason = reason
        variant.meta.document = None
        note_duplicate(batch, variant, plain)
        batch.revisions.append(Revision(State.DONE, was, variant))
        batch.stats["displaced"] += 1


def places_held_for(entry: ContentEntry, found: list[ContentEntry]) -> list[IndexedContent]:
    """A variant holds its plain page's place in the index only until that page comes."""
    own = entry.twin_fingerprints()[:1]
    holders = (other for other in found if own and own[0] in other.twin_fingerprints()[1:])
    return [IndexedContent(own, other.to_json()) for other in holders]


def fallback_slots(original: UrlId) -> list[int]:
    return [fingerprint_of(f"heir {original[0]} {original[1]} {n}") for n in range(_FALLBACKS)]
