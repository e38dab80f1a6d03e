"""The content-seen test: whether a page copies the body or text of one that is already kept.

A page first claims its fingerprints in the store, so that of two copies in flight only one counts
as the original. An entry stays in the index after its page has changed, and the next page that
matches it takes it out. An original also lists a few fallback duplicates, which are fetched again
to take its place if it goes. A variant that came first gives its document up to the plain page.
"""

import asyncio
import time

from webcrawl.crawl.tasks import BackgroundTasks
from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.extract.duplicates import ContentEntry, Match, closest_match, fingerprint_of
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.requeue import Requeuer
from webcrawl.frontier.revisits import as_revisit
from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.model.url_meta import Mark
from webcrawl.policy.twins import families_of, is_filter
from webcrawl.policy.urls import url_id
from webcrawl.processing.content_index import (
    as_indexed,
    fallback_slots,
    gives_way,
    places_held_for,
    still_has_text,
)
from webcrawl.processing.page import ParsedPage
from webcrawl.store.protocol import IndexedContent

_Claim = tuple[list[int], asyncio.Future[list[ContentEntry]]]

# Claims are gathered, so that waiting for them takes a twentieth of the time, within these limits.
_WORK_PER_CALL, _LONGEST_GAP, _MOST_GATHERED = 19, 0.5, 64
# In a large cluster they are gathered for the nodes' sake too, as each call wakes many of them.
_FEW_PARTITIONS, _GAP_PER_PARTITION = 16, 0.02


class ContentSeen:
    """One worker's use of the index. The further away the store, the more claims go in one call."""

    def __init__(
        self, transaction: Transaction, tasks: BackgroundTasks, requeuer: Requeuer
    ) -> None:
        self._transaction, self._tasks, self._requeuer = transaction, tasks, requeuer
        self._held: dict[CrawlRequest, list[int]] = {}
        self._unasked: list[_Claim] = []
        self._contested: list[_Claim] = []  # asked again after each commit
        self._next_call_at = 0.0
        self._timer: asyncio.Handle | None = None
        self._is_abandoned = False

    async def compare(self, page: ParsedPage) -> None:
        """Note on the page what it copies. Its fingerprints stay claimed until `release`."""
        # Script shells with one body render differently, so those are compared by text alone.
        entry = page.entry._replace(body="") if page.rendered else page.entry
        record, options = page.record, self._transaction.crawl.options
        is_asked_for = bool(record.seed_url or record.meta.is_wanted)
        is_marked, is_listing = Mark.NOFOLLOW in record.meta.marks, page.content.is_listing
        is_view = not is_asked_for and is_filter(
            entry, is_nofollow=is_marked, is_listing=is_listing
        )
        if is_view and not options.keeps_variant(entry.url):
            # It stays out of the index, where its canonical page might be taken for its copy.
            page.match = Match(Reason.VIEW, ContentEntry(entry.canonical))
            page.is_nofollow_filter = is_marked
        elif entry.body or entry.text:
            await self._match(page, entry, is_asked_for)

    async def _match(self, page: ParsedPage, entry: ContentEntry, is_asked_for: bool) -> None:
        transaction, crawl, request = self._transaction, self._transaction.crawl, page.request
        own, locks = entry.fingerprints(), list[int]()
        while True:
            found = await self._claim(own + locks)
            self._held[request] = own + locks
            Hook.CLAIMED.reach(request.url)
            own_past = [other for other in found if url_id(other.url) == page.record.id]
            others = [other for other in found if other not in own_past]
            match = closest_match(
                entry, others, crawl.options.keeps_variant, is_asked_for=is_asked_for
            )
            if match and not still_has_text(crawl, match.original.url, match.original.text):
                transaction.batch.unindexed.append(as_indexed(match.original))
            elif not match or not gives_way(crawl, match, entry):
                page.match = match if match and match.takes_text_of(entry) else None
                break
            elif (lock := fingerprint_of(f"successor {match.original.url}")) in locks:
                page.displaced = match
                break
            else:  # of two plainer pages, only one may take the document
                locks = [lock]
            self.release(request)
            transaction.commit_soon()
            await transaction.committed()
        transaction.batch.unindexed += map(as_indexed, own_past)
        if not page.match:
            transaction.batch.unindexed += places_held_for(entry, others)
        page.twins_seen, page.was_compared = {families_of(other)[0] for other in others}, True

    def release(self, request: CrawlRequest) -> None:
        """End the page's claims with the next commit, if it holds any."""
        self._transaction.batch.unclaimed += self._held.pop(request, ())

    def after_commit(self) -> None:
        while self._transaction.withdrawn:
            work = self._requeue_fallbacks(self._transaction.withdrawn.pop())
            self._tasks.start(work, then=self._transaction.commit_soon)
        if self._contested:
            self._unasked, self._contested = self._contested + self._unasked, []
            self._ask()

    def abandon(self) -> None:
        self._is_abandoned = True
        for _, answer in (*self._unasked, *self._contested):
            if not answer.done():
                answer.set_exception(Abandoned())

    async def _claim(self, fingerprints: list[int]) -> list[ContentEntry]:
        """The entries that share a fingerprint. Waits while another page has a claim on any."""
        if self._is_abandoned:
            raise Abandoned
        answer: asyncio.Future[list[ContentEntry]] = asyncio.get_running_loop().create_future()
        self._unasked.append((fingerprints, answer))
        if len(self._unasked) == 1:
            self._timer = self._tasks.call_later(self._next_call_at - time.monotonic(), self._ask)
        elif len(self._unasked) == _MOST_GATHERED:
            self._tasks.call_later(0, self._ask)
        return await answer

    def _ask(self) -> None:
        if self._timer:
            self._timer.cancel()
        transaction, asked = self._transaction, [c for c in self._unasked if not c[1].done()]
        if not asked:
            self._unasked = []
            return
        started = time.monotonic()
        results = transaction.crawl.store.claim(transaction.worker, [page for page, _ in asked])
        self._unasked, now = [], time.monotonic()
        least = _GAP_PER_PARTITION * (transaction.crawl.store.partitions - _FEW_PARTITIONS)
        self._next_call_at = now + min(max(_WORK_PER_CALL * (now - started), least), _LONGEST_GAP)
        for claim, entries in zip(asked, results, strict=True):
            if entries is None:
                self._contested.append(claim)
                transaction.commit_soon()
            else:
                claim[1].set_result([ContentEntry.from_json(entry) for entry in entries])

    async def _requeue_fallbacks(self, original: UrlId) -> None:
        """The original's loss is committed, so the first of its copies to return replaces it."""
        transaction, slots = self._transaction, fallback_slots(original)
        fallbacks = await self._claim(slots)
        transaction.batch.unclaimed += slots
        transaction.batch.unindexed += [IndexedContent(slots, f.to_json()) for f in fallbacks]
        waiting = [url_id(fallback.url) for fallback in fallbacks]
        while waiting:
            # A check that began before the loss leaves its page a copy, so wait for its end.
            records = self._requeuer.revise(waiting, _revisit_if_a_copy)
            if waiting := [record.id for record in records if record.state is State.LEASED]:
                await transaction.committed()


def _revisit_if_a_copy(record: UrlRecord) -> UrlRecord | None:
    return as_revisit(record) if record.state is State.DONE and record.meta.duplicate_of else None
