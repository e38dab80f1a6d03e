"""Taking lost captures off their URLs, and undoing what the crawl had counted for them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from webcrawl.extract.duplicates import ContentEntry
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.operate.presence import as_worker
from webcrawl.policy.priority import priority_of
from webcrawl.policy.urls import site_of, url_key
from webcrawl.store.protocol import Batch, IndexedContent, Revision, Store
from webcrawl.worker.hosts import PAGES

_OF_EARLIER_FETCHES = ("visits", "detail", "target", "duplicate_of", "opt_outs", "render")
_CLAIMS_AT_ONCE = 1000


def revise(
    store: Store, records: list[UrlRecord], file: str, moved: Mapping[int, dict[str, Any]]
) -> Batch:
    """For the URLs with captures in `file`. Those that were not `moved` are lost."""
    batch = Batch()
    indexed: list[ContentEntry] = []
    for record in records:
        facts, captures = dict(record.facts), record.facts.get("captures", [])
        lost = [c for c in captures if c["file"] == file and c["offset"] not in moved]
        facts["captures"] = [
            c | moved[c["offset"]] if c["file"] == file else c for c in captures if c not in lost
        ]
        needs_fetch = _newest_digest(facts["captures"]) != _newest_digest(captures)
        if (document := facts.get("document")) and document["file"] == file:
            if document["offset"] in moved:
                facts["document"] = moved[document["offset"]]
            else:
                del facts["document"]
                needs_fetch = True
        text = facts.get("visits", {}).get("text", "")
        indexed += [ContentEntry(record.url, c["digest"], text) for c in lost if "copy_of" not in c]
        revised = replace(record, facts=facts)
        if needs_fetch:
            _queue_as_new(revised, batch)
        batch.revisions.append(Revision(record.state, record.reason, revised))
    for start in range(0, len(indexed), _CLAIMS_AT_ONCE):
        batch.unindexed += _stored_entries(store, indexed[start : start + _CLAIMS_AT_ONCE])
    return batch


def _newest_digest(captures: list[dict[str, Any]]) -> str | None:
    return captures[-1]["digest"] if captures else None


def _queue_as_new(record: UrlRecord, batch: Batch) -> None:
    facts = record.facts
    if "visits" in facts and facts["visits"]["reason"] != Reason.ASSET:  # it counted as a page
        batch.spent.subtract((PAGES, f"{PAGES} {site_of(record.host)}"))
        batch.stats.subtract(["pages", *(f"opt_out {s}" for s in facts.get("opt_outs", []))])
    for name in _OF_EARLIER_FETCHES:
        facts.pop(name, None)
    facts["listed"] = True  # it was fetched once, so no learned cut applies
    record.state, record.attempts, record.due = State.QUEUED, 0, None
    record.reason = Reason.SEED if record.seed else Reason.LINK
    record.priority = priority_of(record)


def _stored_entries(store: Store, lost: list[ContentEntry]) -> list[IndexedContent]:
    """Else a later page would be taken for a copy of one that is no longer there."""
    fingerprints = {fingerprint for entry in lost for fingerprint in entry.fingerprints()}
    with as_worker(store, "verify") as worker:
        answers = store.claim(worker, [[fingerprint] for fingerprint in fingerprints])
    bodies = {(url_key(entry.url), entry.body) for entry in lost}
    entries = {text: ContentEntry.from_json(text) for answer in answers for text in answer or ()}
    return [
        IndexedContent(entry.fingerprints(), text)
        for text, entry in entries.items()
        if (url_key(entry.url), entry.body) in bodies
    ]
