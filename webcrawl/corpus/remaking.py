"""Replacing the sealed shards: the same documents with their text made again, in one commit.

No page is compared again, so the duplicate that the crawl kept is the one that stays.
"""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from msgspec.structs import asdict

from webcrawl.archive.documents import document_line, new_document
from webcrawl.archive.replacement import note_replaced
from webcrawl.archive.writer import ArchiveWriter
from webcrawl.corpus.rereading import Reading, Rereader, Source, Unread
from webcrawl.corpus.survey import Survey
from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.model.reasons import State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import Location
from webcrawl.operate.reading import batches, without_text
from webcrawl.report.effective_status import find_url
from webcrawl.store import redis_address
from webcrawl.store.protocol import Batch, Revision

Document = dict[str, Any]

_DOCUMENTS_PER_SYNC = 200


def document_for(record: UrlRecord, place: Location, reading: Reading) -> Document:
    opt_outs, date = record.meta.opt_outs, reading.entry.date
    document = new_document(record, reading.page, date, opt_outs, truncated=reading.is_truncated)
    return document | {"warc": asdict(place)}


def remake_shards(crawl: Crawl, survey: Survey, rereader: Rereader, writer: str) -> None:
    """The caller clears up after the writer, which removes the old shards and names the new."""
    archive, switch = ArchiveWriter(crawl.out, writer), Batch()
    try:
        for documents in batches(_remade(crawl, survey, rereader, switch), _DOCUMENTS_PER_SYNC):
            for document in documents:
                archive.add_line(document_line(document))
            survey.counts["remade"] += len(documents)
            archive.sync(crawl.options.file_size)
        switch.files = archive.sync(seal_at=0)
    finally:
        archive.close()
    _switch_over(crawl, survey, writer, switch)


def _remade(crawl: Crawl, survey: Survey, rereader: Rereader, switch: Batch) -> Iterator[Document]:
    def old_documents() -> Iterator[tuple[Document, Source]]:
        for shard in survey.sealed_shards:
            for document in survey.documents_in(shard):
                yield document, survey.source_of(Location(**document["warc"]))

    for old, reading in rereader.reread(old_documents()):
        if isinstance(reading, Unread):
            survey.note_unread(reading)
            yield old
        elif reading.page.text:
            yield old | reading.page.fields
        elif record := find_url(crawl.store, old["url"]):  # such as one with only alt text
            switch.revisions += _without_text(record, Location(**old["warc"]))

    lost = ((pair, survey.source_of(pair[1])) for pair in survey.lost_documents())
    for (page, place), reading in rereader.reread(lost):
        if isinstance(reading, Unread):
            survey.note_unread(reading)
        elif reading.page.text:
            yield document_for(page, place, reading)
        else:
            switch.revisions += _without_text(page, place)


def _without_text(record: UrlRecord, place: Location) -> list[Revision]:
    if record.state is not State.DONE or record.meta.document != place or not record.meta.visits:
        return []
    return [without_text(record)]


def _switch_over(crawl: Crawl, survey: Survey, writer: str, switch: Batch) -> None:
    switch.lost_files = [shard.name for shard in survey.sealed_shards]
    with ExitStack() as locks:
        # An upload that ended after the switch would put its shard back on the store's list.
        for shard in survey.sealed_shards if crawl.options.upload else []:
            if not shard.uploaded and (file := survey.locator.open_local(shard)):
                fcntl.flock(locks.enter_context(file), fcntl.LOCK_SH)
        current = {file.name: file for file in crawl.store.files()}
        if not all(name in current for name in switch.lost_files):
            raise CrawlError("another reextract replaced the text meanwhile; this one is dropped")
        old = [current[name] for name in switch.lost_files]
        switch.stats["documents"] = survey.counts["remade"] - sum(file.records for file in old)
        note_replaced(crawl.out, writer, old, is_shared=bool(redis_address(crawl.options)))
        crawl.store.commit(None, switch)
