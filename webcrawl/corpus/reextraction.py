"""Making a crawl's text again from its archive."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager

from webcrawl.archive.files import explained
from webcrawl.archive.locks import WriterLock, new_writer_name, writers_in
from webcrawl.content.maintext import TextStyle
from webcrawl.corpus.adding import Adding
from webcrawl.corpus.pool import Pool
from webcrawl.corpus.recovery import clear_up
from webcrawl.corpus.remaking import remake_shards
from webcrawl.corpus.survey import Survey
from webcrawl.model import CrawlError
from webcrawl.store import state_folder
from webcrawl.store.protocol import Fenced
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.fleet import clear_up_after

_COUNTS = ("remade", "added", "duplicates", "unreadable", "left")


def reextract(crawl: Crawl, style: TextStyle, workers: int) -> dict[str, int]:
    with explained(crawl.out):
        for folder in (state_folder(crawl.out), crawl.out / "text"):
            folder.mkdir(parents=True, exist_ok=True)
    alone = WriterLock.acquire(crawl.out, "reextract")
    if alone is None:
        raise CrawlError(f"another reextract is running in {crawl.out}")
    try:
        clear_up(crawl, writers_in(crawl.out, crawl.store.crawl_id))
        with closing(Survey(crawl)) as survey, closing(Pool(survey.shelf, style, workers)) as pool:
            with _new_writer(crawl) as writer:
                remake_shards(crawl, survey, pool, writer)
            with _new_writer(crawl) as writer:
                Adding(crawl, survey, writer).run(pool, with_alt_text=style.alt_text)
        if crawl.options.upload:
            asyncio.run(_upload_text(crawl, crawl.options.upload))
    except Fenced:
        raise CrawlError("reextract was silent past the lease; run it again to go on") from None
    finally:
        alone.release(remove=True)
    return {name: survey.counts[name] for name in _COUNTS}


@contextmanager
def _new_writer(crawl: Crawl) -> Iterator[str]:
    """However it ends, what it committed is sealed and the rest removed."""
    lock = None
    while lock is None:  # a sweep may have caught the new file before its lock
        lock = WriterLock.acquire(crawl.out, new_writer_name(crawl.store.crawl_id))
    try:
        yield lock.writer
    finally:
        clear_up_after(crawl, lock)


async def _upload_text(crawl: Crawl, url: str) -> None:
    from webcrawl.archive.bucket import Bucket  # slow to import
    from webcrawl.archive.uploads import Uploads

    uploads, bucket, keep = (
        Uploads(crawl.out, crawl.store),
        Bucket(url),
        crawl.options.keep_uploaded,
    )
    for name in uploads.waiting(keep=keep):
        if name.startswith("text/"):
            await uploads.send(name, bucket, keep=keep)
