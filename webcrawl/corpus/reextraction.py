"""Making a crawl's text again from its archive."""

import asyncio
from contextlib import closing

from webcrawl.archive.locks import WriterLock
from webcrawl.corpus.adding import NewDocuments
from webcrawl.corpus.remaking import remake_shards
from webcrawl.corpus.rereading import Rereader
from webcrawl.corpus.survey import Survey
from webcrawl.crawl.crawl import Crawl, make_folders
from webcrawl.crawl.membership import clear_up
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.pool import ExtractorPool
from webcrawl.model import CrawlError
from webcrawl.operate.presence import new_writer
from webcrawl.store.protocol import Fenced

_COUNTS = ("remade", "added", "duplicates", "unreadable", "left")


def reextract(crawl: Crawl, style: TextStyle, workers: int) -> dict[str, int]:
    make_folders(crawl.out)
    alone = WriterLock.acquire(crawl.out, "reextract")
    if alone is None:
        raise CrawlError(f"another reextract is running in {crawl.out}")
    try:
        clear_up(crawl)
        with closing(Survey(crawl)) as survey, closing(ExtractorPool(workers)) as pool:
            rereader = Rereader(pool, survey.locator, style)
            with new_writer(crawl) as writer:
                remake_shards(crawl, survey, rereader, writer)
            with new_writer(crawl) as writer:
                NewDocuments(crawl, survey, writer).run(rereader)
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
