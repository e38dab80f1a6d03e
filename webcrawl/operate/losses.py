"""Taking lost captures off their URLs, and undoing what the crawl had counted for them."""

from collections.abc import Mapping

from msgspec.structs import asdict, replace

from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.requeue import queue_afresh
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import Location
from webcrawl.operate.presence import as_worker
from webcrawl.operate.reading import batches
from webcrawl.policy.scope import page_quotas
from webcrawl.policy.urls import site_of, url_key
from webcrawl.store.protocol import Batch, IndexedContent, Revision, Store

_CLAIMS_AT_ONCE = 1000


def revise(
    crawl: Crawl, records: list[UrlRecord], file: str, moved: Mapping[int, Location]
) -> Batch:
    """For the URLs with captures in `file`. Those that were not `moved` are lost."""
    batch, front_queues = Batch(), FrontQueues(crawl, {})
    entries: list[ContentEntry] = []
    for record in records:
        meta, before = record.meta, record.meta.captures
        batch.revisions.append(Revision(record.state, record.reason, record))
        lost = [c for c in before if c.file == file and c.offset not in moved]
        kept = [c for c in before if c not in lost]
        places = {c: asdict(moved[c.offset]) for c in kept if c.file == file}
        meta.captures = tuple(replace(c, **places.get(c, {})) for c in kept)
        needs_fetch = [c.digest for c in meta.captures[-1:]] != [c.digest for c in before[-1:]]
        if meta.document and meta.document.file == file:
            meta.document = moved.get(meta.document.offset)
            needs_fetch |= meta.document is None
        text_hash = meta.visits.text_hash if meta.visits else ""
        entries += [ContentEntry(record.url, c.digest, text_hash) for c in lost if not c.copy_of]
        if needs_fetch and record.reason is not Reason.PREREQUISITE:  # only its page asks for it
            _forget_visits(record, batch)
            queue_afresh(record, front_queues)
    for step in batches(entries, _CLAIMS_AT_ONCE):
        batch.unindexed += _stored_entries(crawl.store, step)
    return batch


def _forget_visits(record: UrlRecord, batch: Batch) -> None:
    meta = record.meta
    if meta.visits and meta.visits.reason is not Reason.ASSET:  # the URL counted as a page
        batch.spent.subtract(page_quotas(site_of(record.host)))
        batch.stats.subtract(["pages", *(f"opt_out {signal}" for signal in meta.opt_outs)])
    meta.visits = meta.target = meta.duplicate_of = meta.render = None
    meta.detail, meta.opt_outs = "", ()
    meta.is_listed = meta.is_wanted = True  # the URL was fetched once, so no learned rule applies


def _stored_entries(store: Store, lost: list[ContentEntry]) -> list[IndexedContent]:
    """The content entries to remove, or a later page would pass for a copy of a lost one."""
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
