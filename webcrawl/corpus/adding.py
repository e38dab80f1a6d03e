"""Giving text to pages that were archived without it.

They pass the crawl's content-seen test: fingerprints are claimed in the store, and committed with
their documents and outcomes. So a crawl beside this, or after it, repeats no text.
"""

import time
from typing import NamedTuple

from webcrawl.archive.documents import document_line
from webcrawl.corpus.remaking import document_for
from webcrawl.corpus.rereading import Reading, Rereader, Unread
from webcrawl.corpus.survey import Survey, newest_body
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.membership import Membership
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.duplicates import ContentEntry, Match, closest_match
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord, WorkerReport
from webcrawl.model.url_meta import Location
from webcrawl.operate.reading import batches
from webcrawl.processing.content_index import (
    as_indexed,
    displace,
    gives_way,
    note_duplicate,
    places_held_for,
    still_has_text,
)
from webcrawl.store.protocol import IndexedContent, Revision

_PAGES_PER_COMMIT = 250
_BEAT_SECONDS = 0.25
_RIVAL_SECONDS = 0.1  # between asking, while a crawl holds a claim


class Candidate(NamedTuple):
    """A page with no document, and the text that it gives today."""

    record: UrlRecord
    place: Location
    reading: Reading

    @property
    def entry(self) -> ContentEntry:
        """The content entry of the text alone, as the body was compared when it was fetched."""
        entry, page = self.reading.entry, self.reading.page
        return entry._replace(body="") if entry.text else ContentEntry.of(entry.url, "", page)


class NewDocuments:
    """Joins the crawl as a worker with no hosts, and writes the documents that are missing."""

    def __init__(self, crawl: Crawl, survey: Survey, writer: str) -> None:
        self._crawl, self._survey, self._writer = crawl, survey, writer
        self._transaction = Transaction(crawl, writer)
        self._membership: Membership | None = None
        self._last_beat = 0.0
        self._displaced: set[str] = set()  # since the last commit

    def run(self, rereader: Rereader) -> None:
        """The caller clears up after the writer, which seals its last shard."""
        reasons = [Reason.TEXT_OFF, Reason.NO_TEXT, Reason.LARGE_PDF]
        reasons += [Reason.OPTED_OUT] if self._crawl.options.opt_outs == "record" else []
        reasons += [Reason.NOINDEX] if self._crawl.options.noindex == "ignore" else []
        pages = self._survey.pages(reasons, views=self._crawl.options.keeps_variant)
        tasks = (
            (page, self._survey.source_of(page[1], wants_entry=True))
            for page in pages
            if not _was_dropped(page[0])
        )
        try:
            for readings in batches(rereader.reread(tasks, self._beat), _PAGES_PER_COMMIT):
                waiting = []
                for (record, place), reading in readings:
                    if isinstance(reading, Unread):
                        self._survey.note_unread(reading)
                    elif reading.page.text or reading.page.without_text is not record.reason:
                        waiting.append(Candidate(record, place, reading))
                while waiting:
                    waiting = self._commit(waiting)
        finally:
            self._transaction.archive.close()

    def _commit(self, candidates: list[Candidate]) -> list[Candidate]:
        """Returns those that lost a claim, and must wait for the winner's commit."""
        store, batch, lost = self._crawl.store, self._transaction.batch, []
        if self._membership is None:  # only a worker may claim
            self._membership = Membership(self._crawl, self._writer)
            self._membership.join()
        self._beat()
        answers = store.claim(self._writer, [each.entry.fingerprints() for each in candidates])
        fresh = store.find_urls([candidate.record.id for candidate in candidates])
        for candidate, answer in zip(candidates, answers, strict=True):
            if answer is None:
                lost.append(candidate)
                continue
            batch.unclaimed += candidate.entry.fingerprints()
            record = fresh[candidate.record.id]
            is_as_it_was = (record.state, record.reason) == (State.DONE, candidate.record.reason)
            if is_as_it_was and record.meta.visits and newest_body(record) == candidate.place:
                record.reason = record.meta.visits.reason = self._add(record, candidate, answer)
                batch.revisions.append(Revision(State.DONE, candidate.record.reason, record))
        self._transaction.commit(self._crawl.options.file_size)
        self._displaced.clear()
        if len(lost) == len(candidates):
            time.sleep(_RIVAL_SECONDS)
        return lost

    def _add(self, record: UrlRecord, candidate: Candidate, entries: list[str]) -> Reason:
        reading, entry, counts = candidate.reading, candidate.entry, self._survey.counts
        batch, visits = self._transaction.batch, record.meta.visits
        assert visits
        found = list(map(ContentEntry.from_json, entries))
        if record.meta.opt_outs and self._crawl.options.opt_outs == "honour":
            return Reason.OPTED_OUT
        if record.meta.is_noindex and self._crawl.options.noindex == "honour":
            return Reason.NOINDEX
        if not reading.page.text:
            return reading.page.without_text
        visits.text_hash, visits.quality = entry.text, reading.page.about["quality"]
        if match := self._match(entry, found):
            if match.original.url not in self._displaced and gives_way(self._crawl, match, entry):
                displace(self._transaction, match, entry)
                self._displaced.add(match.original.url)
            elif match.takes_text_of(entry):
                note_duplicate(batch, record, match.original)
                counts["duplicates"] += 1
                return match.reason
        batch.unindexed += places_held_for(entry, found)
        whole = reading.entry
        kept = entry._replace(body=whole.body, date=whole.date, record_id=whole.record_id)
        batch.indexed.append(IndexedContent(entry.fingerprints(), kept.to_json()))
        record.meta.document = candidate.place
        # The document is written already if a crawl took the URL as an earlier run committed.
        if not self._survey.is_written(candidate.place):
            document = document_for(record, candidate.place, reading)
            self._transaction.archive.add_line(document_line(document))
            batch.stats["documents"] += 1
            counts["added"] += 1
        return Reason.SAVED

    def _match(self, entry: ContentEntry, found: list[ContentEntry]) -> Match | None:
        """An entry whose page no longer has that text leaves the index, as in a crawl."""
        while match := closest_match(entry, found, self._crawl.options.keeps_variant):
            other = match.original
            if other.url != entry.url and still_has_text(self._crawl, other.url, other.text):
                break
            found = [rest for rest in found if rest != other]
            self._transaction.batch.unindexed.append(as_indexed(other))
        return match

    def _beat(self) -> None:
        if self._membership and time.monotonic() - self._last_beat > _BEAT_SECONDS:
            self._last_beat = time.monotonic()
            self._membership.beat(WorkerReport(command="reextract", full=True))


def _was_dropped(record: UrlRecord) -> bool:
    """A page that had text, and yet has no document, lost it to a pipeline."""
    visits = record.meta.visits
    return record.reason is Reason.NO_TEXT and bool(visits and visits.text_hash)
