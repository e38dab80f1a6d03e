"""Finding the page that a new one copies, when pages can change and go.

A card stays in the store after its page has changed. It is found out, and forgotten, by the next
page that matches it. A page also leaves a few slots for its copies, so that one of them is fetched
again to take its place when it goes.
"""

from dataclasses import replace

from webcrawl.extract.duplicates import ContentEntry, Match, closest_match, fingerprint_of
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.policy.urls import url_id
from webcrawl.store.protocol import IndexedContent, Revision
from webcrawl.worker.history.claims import Claims
from webcrawl.worker.ledger import Ledger

_HEIR_SLOTS = 8


def _slot(original: UrlId, number: int) -> int:
    return fingerprint_of(f"heir {original[0]} {original[1]} {number}")


def _whole(card: ContentEntry) -> IndexedContent:
    return IndexedContent(card.fingerprints(), card.to_json())


class Originals:
    def __init__(self, ledger: Ledger, claims: Claims) -> None:
        self._ledger = ledger
        self._claims = claims

    async def match(
        self, record: UrlRecord, card: ContentEntry, fingerprints: list[int]
    ) -> Match | None:
        """The fingerprints are left claimed. A page is never a copy of its own past."""
        while True:
            found = await self._claims.claim(fingerprints)
            own = [other for other in found if url_id(other.url) == record.id]
            match = closest_match(card, [other for other in found if other not in own])
            batch = self._ledger.batch
            if match is None or self.still_has(match.original.url, match.original.text):
                batch.unindexed += map(_whole, own)
                return match
            batch.unindexed.append(_whole(match.original))
            batch.unclaimed += fingerprints
            self._ledger.commit_soon()
            await self._ledger.next_commit()

    def still_has(self, url: str, text: str) -> bool:
        """Whether that text, by its hash, is still the page's."""
        if not text:
            return True
        wanted = url_id(url)
        record = self._ledger.store.find_urls([wanted]).get(wanted)
        visits = record.facts.get("visits", {}) if record else {}
        if "changed" not in visits and "gone" not in visits:
            return True
        return record is not None and "document" in record.facts and visits.get("text") == text

    def name_heir(self, copy: UrlRecord, original_url: str) -> None:
        slot = _slot(url_id(original_url), copy.key % _HEIR_SLOTS)
        self._ledger.batch.indexed.append(IndexedContent([slot], ContentEntry(copy.url).to_json()))

    async def call_heirs(self, gone: UrlId) -> None:
        """Once the page's loss is committed, so that its heirs see it."""
        await self._ledger.next_commit()
        slots = [_slot(gone, number) for number in range(_HEIR_SLOTS)]
        heirs = await self._claims.claim(slots)
        batch = self._ledger.batch
        batch.unclaimed += slots
        batch.unindexed += [IndexedContent(slots, heir.to_json()) for heir in heirs]
        uncalled = [url_id(heir.url) for heir in heirs]
        while True:
            uncalled = self._requeue(uncalled)
            await self._ledger.next_commit()
            if not uncalled:
                return

    def _requeue(self, heirs: list[UrlId]) -> list[UrlId]:
        """Returns those under lease: a check that began before the loss would leave them copies."""
        records = self._ledger.store.find_urls(heirs).values()
        for record in records:
            if record.state is State.DONE and "duplicate_of" in record.facts:
                again = replace(record, state=State.QUEUED, reason=Reason.REVISIT, due=None)
                self._ledger.batch.revisions.append(Revision(record.state, record.reason, again))
        leased = [record.id for record in records if record.state is State.LEASED]
        if not leased:
            self._ledger.commit_soon()
        return leased
