"""Giving text to pages that were archived without it.

They are judged as a crawl judges them: fingerprints are claimed in the store, and each commit holds
documents, outcomes and fingerprints together. So a crawl beside this, or after it, repeats no text.
"""

import time
from dataclasses import replace
from typing import NamedTuple

from webcrawl.archive.documents import document_line
from webcrawl.archive.writer import ArchiveWriter
from webcrawl.content.duplicates import Card, closest_match
from webcrawl.corpus.pool import Pool
from webcrawl.corpus.remaking import document_for
from webcrawl.corpus.rereading import Reading, Unread
from webcrawl.corpus.survey import Place, Survey, batches, newest_body
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import Batch, Original, Revision
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.fleet import Fleet

_PAGES_PER_COMMIT = 250
_BEAT_SECONDS = 0.25
_RIVAL_SECONDS = 0.1  # between asking, while a crawl holds a claim
_REPORT = {"busy": False, "hosts": 0, "full": True, "in_flight": 0, "outage": False, "waits": []}


class Candidate(NamedTuple):
    record: UrlRecord
    place: Place
    reading: Reading

    @property
    def card(self) -> Card:
        """By its text alone: its body was compared when it was fetched."""
        card, page = self.reading.card, self.reading.page
        return card._replace(body="") if card.text else Card.of(card.url, "", page)

    @property
    def fingerprints(self) -> list[int]:
        return self.card.fingerprints(self.reading.bands)


class Adding:
    def __init__(self, crawl: Crawl, survey: Survey, writer: str) -> None:
        self._crawl = crawl
        self._survey = survey
        self._writer = writer
        self._archive = ArchiveWriter(crawl.out, writer, "")
        self._fleet: Fleet | None = None
        self._last_beat = 0.0

    def run(self, pool: Pool, *, with_alt_text: bool) -> None:
        """The caller clears up after the writer, which seals its last shard."""
        reasons = [Reason.TEXT_OFF]
        reasons += [Reason.NO_TEXT] if with_alt_text else []
        reasons += [Reason.OPTED_OUT] if self._crawl.options.opt_outs == "record" else []
        pages = self._survey.pages(reasons)
        tasks = ((page, self._survey.source_of(page[1], wants_card=True)) for page in pages)
        try:
            for readings in batches(pool.reread(tasks, self._beat), _PAGES_PER_COMMIT):
                waiting = []
                for (record, place), reading in readings:
                    if isinstance(reading, Unread):
                        self._survey.note_unread(reading)
                    # One that had text, and yet has no document, was dropped by a pipeline.
                    elif not (record.reason is Reason.NO_TEXT and reading.card.text):
                        waiting.append(Candidate(record, place, reading))
                while waiting:
                    waiting = self._commit(waiting)
        finally:
            self._archive.close()

    def _commit(self, candidates: list[Candidate]) -> list[Candidate]:
        """Returns those that lost a claim, and must wait for the winner's commit."""
        store, batch, lost = self._crawl.store, Batch(), []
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
                judged = replace(record, facts=dict(record.facts))
                judged.reason = self._judge(judged, candidate, answer, batch)
                batch.revisions.append(Revision(State.DONE, record.reason, judged))
        batch.files = self._archive.sync(self._crawl.options.file_size)
        store.commit(self._writer, batch)
        self._archive.seal_full_files()
        if len(lost) == len(candidates):
            time.sleep(_RIVAL_SECONDS)
        return lost

    def _judge(
        self, record: UrlRecord, candidate: Candidate, cards: list[str], batch: Batch
    ) -> Reason:
        reading, card, counts = candidate.reading, candidate.card, self._survey.counts
        if record.facts.get("opt_outs") and self._crawl.options.opt_outs == "honour":
            return Reason.OPTED_OUT
        if not reading.page.text:
            return Reason.NO_TEXT
        others = [other for other in map(Card.from_json, cards) if other.url != card.url]
        if match := closest_match(card, others):
            record.facts["duplicate_of"] = match.original.url
            counts["duplicates"] += 1
            return match.reason
        kept = reading.card._replace(text=card.text, signature=card.signature)
        batch.originals.append(Original(candidate.fingerprints, kept.to_json()))
        record.facts["document"] = candidate.place
        # It is, if a crawl took the URL just as an earlier run was committing its document.
        if not self._survey.is_written(candidate.place):
            self._archive.add_line(document_line(document_for(record, candidate.place, reading)))
            batch.tallies["documents"] += 1
            counts["added"] += 1
        return Reason.SAVED

    def _beat(self) -> None:
        if self._fleet and time.monotonic() - self._last_beat > _BEAT_SECONDS:
            self._last_beat = time.monotonic()
            self._fleet.beat(_REPORT)
