"""The spider `web`. It yields no requests: seeds and links go to the frontier in batches."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webcrawl.archive.documents import new_document
from webcrawl.archive.warc import iso_date
from webcrawl.components.configuration import SAFETY, install_components, is_checking
from webcrawl.components.crawl_options import given_options, is_settled, open_crawl
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.messages import PAGE, crawl_request_of, page_of
from webcrawl.components.scheduler import dupefilter_of
from webcrawl.extract.media import media_type
from webcrawl.extract.page import Needs, extract
from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import Reason
from webcrawl.policy.urls import new_record

_MIDDLEWARES = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES")  # ours are in the `_BASE` settings


class WebSpider(Spider):
    """Opens the crawl that its arguments name, installs our components, and reads each page."""

    name = "web"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if not is_checking():
            install_components(settings)
            return
        settings.setdict(SAFETY, priority="spider")
        offline = {"webcrawl.components.contracts.FixtureMiddleware": 1}
        settings["DOWNLOADER_MIDDLEWARES_BASE"].update(offline, priority="spider")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # Scrapy's own arguments, such as scrapyd's `_job`, become attributes. The rest are options.
        attributes = {name: value for name, value in kwargs.items() if name.startswith("_")}
        spider = super().from_crawler(crawler, *args, **attributes)
        if not is_checking():
            given = given_options(crawler.settings, kwargs)
            lifecycle = Lifecycle(crawler, open_crawl(given, is_checked=is_settled(kwargs)))
            is_extended = cls is not WebSpider or any(map(crawler.settings.get, _MIDDLEWARES))
            lifecycle.shares_bodies = is_extended or crawler.settings.getbool("HTTPCACHE_ENABLED")
        return spider

    async def parse(self, response: Response) -> AsyncIterator[Any]:
        """Read a page, and yield its document if it gives a new one.

        @url https://example.org/notes/waiting
        @fixture sample.html
        @returns items 1 1
        @returns requests 2 2
        @scrapes id url text title language site depth fetched_at
        """
        if response.request is None or (attempt := crawl_request_of(response.request)) is None:
            for output in _read_alone(response):
                yield output
            return
        worker, document = Lifecycle.of(self.crawler).runner.worker_of(attempt), None
        if not (worker and attempt.is_decoded) or attempt.has_outcome or page_of(response.request):
            return
        Hook.READING.reach(worker)
        # Neither Scrapy nor asyncio holds on to a waiting task, and a collected one never ends.
        response.meta["webcrawl_task"] = asyncio.current_task()
        with worker.guard(attempt):
            if page := await worker.processor.read(attempt):
                is_copy = await dupefilter_of(self.crawler).content_seen(worker, page)
                await worker.processor.variants.learn(page)
                await worker.processor.writer.prepare(page)
                response.meta[PAGE], document = page, None if is_copy else page.new_document()
        del response.meta["webcrawl_task"]
        if document:
            yield document


def _read_alone(response: Response) -> Iterator[Any]:
    """With no crawl behind it, as under `scrapy check`, the links are requests."""
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
    found_type = media_type(content_type, response.body)
    page = extract(response.url, response.body, content_type, found_type, Needs())
    if page.text:
        record = new_record(response.url, Reason.SEED)
        yield new_document(record, page, iso_date(time.time()), [], truncated=False)
    yield from map(Request, page.links)
