"""Giving text to pages that were archived without it.

They are judged as a crawl judges them: fingerprints are claimed in the store, and each commit holds
documents, outcomes and fingerprints together. So a crawl beside this, or after it, repeats no text.
"""

import time
from copy import deepcopy
from typing import NamedTuple

from webcrawl.archive.documents import document_line
from webcrawl.archive.writer import ArchiveWriter
from webcrawl.corpus.pool import Pool
from webcrawl.corpus.remaking import document_for
from webcrawl.corpus.rereading import Reading, Unread
from webcrawl.corpus.survey import Place, Survey, batches, newest_body
from webcrawl.extract.duplicates import ContentEntry, Match, closest_match
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import IndexedContent, Revision
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.fleet import Fleet
from webcrawl.worker.history.claims import Claims
from webcrawl.worker.history.originals import Originals
from webcrawl.worker.ledger import Ledger

_PAGES_PER_COMMIT = 250
_BEAT_SECONDS = 0.25
_RIVAL_SECONDS = 0.1  # between asking, while a crawl holds a claim
_REPORT = {"busy": False, "hosts": 0, "full": True, "in_flight": 0, "outage": False, "waits": []}


class Candidate(NamedTuple):
    record: UrlRecord
    place: Place
    reading: Reading

    @property
    def entry(self) -> ContentEntry:
        """By its text alone: its body was compared when it was fetched."""
        entry, page = self.reading.entry, self.reading.page
        return entry._replace(body="") if entry.text else ContentEntry.of(entry.url, "", page)

    @property
    def fingerprints(self) -> list[int]:
        return self.entry.fingerprints()


class Adding:
    def __init__(self, crawl: Crawl, survey: Survey, writer: str) -> None:
        self._crawl = crawl
        self._survey = survey
        self._writer = writer
        self._archive = ArchiveWriter(crawl.out, writer, "")
        self._ledger = ledger = Ledger(crawl.store, writer, self._archive, lambda _: None)
        self._originals = Originals(ledger, Claims(ledger, lambda ask: ask()))
        self._fleet: Fleet | None = None
        self._last_beat = 0.0

    def run(self, pool: Pool, *, with_alt_text: bool) -> None:
        """The caller clears up after the writer, which seals its last shard."""
        reasons = [Reason.TEXT_OFF]
        reasons += [Reason.NO_TEXT] if with_alt_text else []
        reasons += [Reason.OPTED_OUT] if self._crawl.options.opt_outs == "record" else []
        pages = self._survey.pages(reasons)
        tasks = ((page, self._survey.source_of(page[1], wants_entry=True)) for page in pages)
        try:
            for readings in batches(pool.reread(tasks, self._beat), _PAGES_PER_COMMIT):
                waiting = []
                for (record, place), reading in readings:
                    if isinstance(reading, Unread):
                        self._survey.note_unread(reading)
                    # One that had text, and yet has no document, was dropped by a pipeline.
                    elif not (record.reason is Reason.NO_TEXT and reading.entry.text):
                        waiting.append(Candidate(record, place, reading))
                while waiting:
                    waiting = self._commit(waiting)
        finally:
            self._archive.close()

    def _commit(self, candidates: list[Candidate]) -> list[Candidate]:
        """Returns those that lost a claim, and must wait for the winner's commit."""
        store, batch, lost = self._crawl.store, self._ledger.batch, []
        if self._fleet is None:  # only a worker may claim
            self._fleet = Fleet(self._crawl, self._writer)
            self._fleet.join()
        self._beat()
        answers = store.claim(self._writer, [candidate.fingerprints for candidate in candidates])
        fresh = store.find_urls([candidate.record.id for candidate in candidates])
        for candidate, answer in zip(candidates, answers, strict=True):
            if answer is None:
                lost.append(candidate)
                continue
            batch.unclaimed += candidate.fingerprints
            record = fresh[candidate.record.id]
            is_as_it_was = (record.state, record.reason) == (State.DONE, candidate.record.reason)
            if is_as_it_was and newest_body(record) == candidate.place:
                judged = deepcopy(record)
                judged.reason = self._judge(judged, candidate, answer)
                judged.facts["visits"]["reason"] = judged.reason
                batch.revisions.append(Revision(State.DONE, record.reason, judged))
        self._ledger.commit(self._crawl.options.file_size)
        if len(lost) == len(candidates):
            time.sleep(_RIVAL_SECONDS)
        return lost

    def _judge(self, record: UrlRecord, candidate: Candidate, entries: list[str]) -> Reason:
        reading, entry, counts = candidate.reading, candidate.entry, self._survey.counts
        batch, visits = self._ledger.batch, record.facts["visits"]
        if record.facts.get("opt_outs") and self._crawl.options.opt_outs == "honour":
            return Reason.OPTED_OUT
        if not reading.page.text:
            return Reason.NO_TEXT
        visits |= {"text": entry.text, "quality": reading.page.about["quality"]}
        if match := self._match(entry, list(map(ContentEntry.from_json, entries))):
            visits["original_text"] = match.original.text
            self._originals.name_heir(record, match.original.url)
            record.facts["duplicate_of"] = match.original.url
            counts["duplicates"] += 1
            return match.reason
        kept = reading.entry._replace(text=entry.text, signature=entry.signature, bands=entry.bands)
        batch.indexed.append(IndexedContent(candidate.fingerprints, kept.to_json()))
        record.facts["document"] = candidate.place
        # It is, if a crawl took the URL just as an earlier run was committing its document.
        if not self._survey.is_written(candidate.place):
            self._archive.add_line(document_line(document_for(record, candidate.place, reading)))
            batch.stats["documents"] += 1
            counts["added"] += 1
        return Reason.SAVED

    def _match(self, entry: ContentEntry, found: list[ContentEntry]) -> Match | None:
        """The card of a text that its page no longer has is forgotten, as a crawl would do."""
        while match := closest_match(entry, found):
            other = match.original
            if other.url != entry.url and self._originals.still_has(other.url, other.text):
                break
            found = [rest for rest in found if rest != other]
            stale = IndexedContent(other.fingerprints(), other.to_json())
            self._ledger.batch.unindexed.append(stale)
        return match

    def _beat(self) -> None:
        if self._fleet and time.monotonic() - self._last_beat > _BEAT_SECONDS:
            self._last_beat = time.monotonic()
            self._fleet.beat(_REPORT)
