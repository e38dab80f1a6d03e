"""Making a crawl's text again from its archive."""

import asyncio
from contextlib import closing

from webcrawl.archive.locks import WriterLock, writers_in
from webcrawl.corpus.adding import Adding
from webcrawl.corpus.pool import Pool
from webcrawl.corpus.remaking import remake_shards
from webcrawl.corpus.survey import Survey
from webcrawl.extract.maintext import TextStyle
from webcrawl.model import CrawlError
from webcrawl.operate.writers import clear_up, make_folders, new_writer
from webcrawl.store.protocol import Fenced
from webcrawl.worker.crawl import Crawl

_COUNTS = ("remade", "added", "duplicates", "unreadable", "left")


def reextract(crawl: Crawl, style: TextStyle, workers: int) -> dict[str, int]:
    make_folders(crawl)
    alone = WriterLock.acquire(crawl.out, "reextract")
    if alone is None:
        raise CrawlError(f"another reextract is running in {crawl.out}")
    try:
        clear_up(crawl, writers_in(crawl.out, crawl.store.crawl_id))
        with (
            closing(Survey(crawl)) as survey,
            closing(Pool(survey.locator, style, workers)) as pool,
        ):
            with new_writer(crawl) as writer:
                remake_shards(crawl, survey, pool, writer)
            with new_writer(crawl) as writer:
                Adding(crawl, survey, writer).run(pool, with_alt_text=style.alt_text)
        if crawl.options.upload:
            asyncio.run(_upload_text(crawl, crawl.options.upload))
    except Fenced:
        raise CrawlError("reextract was silent past the lease; run it again to go on") from None
    finally:
        alone.release(remove=True)
    return {name: survey.counts[name] for name in _COUNTS}


async def _upload_text(crawl: Crawl, url: str) -> None:
    from webcrawl.archive.bucket import Bucket  # slow to import
    from webcrawl.archive.uploads import Uploads

    uploads, bucket = Uploads(crawl.out, crawl.store), Bucket(url)
    keep = crawl.options.keep_uploaded
    for name in uploads.waiting(keep=keep):
        if name.startswith("text/"):
            await uploads.send(name, bucket, keep=keep)
