"""The spider `web`. It yields no requests itself: seeds and links go to the frontier in batches."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.settings import BaseSettings

from webcrawl.archive.documents import new_document
from webcrawl.archive.warc import iso_date
from webcrawl.components.configuration import SAFETY, install_components, is_checking
from webcrawl.components.crawl_options import given_options, is_settled, open_crawl
from webcrawl.components.engine import output_of
from webcrawl.components.feeds import feeds_in, is_appended, shown_uri
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.scheduler import dupefilter_of
from webcrawl.components.start_errors import shorten_start_errors
from webcrawl.components.tracking import Tracking, tracking_of
from webcrawl.extract.media import media_type
from webcrawl.extract.page import Needs, extract
from webcrawl.extract.wanted import Use
from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import Reason
from webcrawl.policy.urls import new_record
from webcrawl.processing.page import ParsedPage
from webcrawl.spiders.subclassing import (
    ReadyOutput,
    calls_parse_of,
    is_async,
    split_arguments,
)

_MIDDLEWARES = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES")  # ours are in the `_BASE` settings
_PARTIAL_FEED = "The feed %s gets only this run's documents; `webcrawl export` gives all."


class WebSpider(Spider):
    """Opens the crawl that its arguments name, installs our components, and reads each page."""

    name = "web"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        if is_checking():
            settings.setdict(SAFETY, priority="spider")
            fixtures = {"webcrawl.components.contracts.FixtureMiddleware": 1}
            settings["DOWNLOADER_MIDDLEWARES_BASE"].update(fixtures, priority="spider")
        else:
            install_components(settings, has_start_requests=cls is not WebSpider)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # Scrapy's own arguments, such as scrapyd's `_job`, become attributes. The rest are options.
        options, attributes = kwargs, {k: v for k, v in kwargs.items() if k.startswith("_")}
        if is_subclass := cls is not WebSpider:
            options, attributes = split_arguments(cls, kwargs)
        spider = super().from_crawler(crawler, *args, **attributes)
        if is_checking():
            return spider
        shorten_start_errors()
        given = given_options(crawler.settings, options)
        start_urls = getattr(spider, "start_urls", [])
        if isinstance(start_urls, str):  # as from `-a`
            spider.start_urls = start_urls.split()
        if getattr(spider, "allowed_domains", None):
            spider.logger.warning("allowed_domains is ignored: the options scope and include rule.")
        needs_seeds = not start_urls and cls.start is Spider.start
        crawl = open_crawl(given, needs_seeds=needs_seeds, is_checked=is_settled(kwargs))
        for uri, feed in feeds_in(crawler.settings).items():
            if not is_appended(uri, feed) and crawl.store.counts().urls:
                spider.logger.warning(_PARTIAL_FEED, shown_uri(uri))
        lifecycle = Lifecycle(crawler, crawl)
        is_extended = is_subclass or any(map(crawler.settings.get, _MIDDLEWARES))
        lifecycle.shares_bodies = is_extended or crawler.settings.getbool("HTTPCACHE_ENABLED")
        return spider

    def parse(self, response: Response) -> Any:
        """Read a page, and give its document if it has a new one.

        @url https://example.org/notes/waiting
        @fixture sample.html
        @returns items 1 1
        @returns requests 2 2
        @scrapes id url text title language site depth fetched_at
        """
        tracking = tracking_of(response.request) if response.request else Tracking()
        if tracking.attempt is None:
            return ReadyOutput(_read_alone(response, type(self).parse is WebSpider.parse))
        if tracking.read_ahead is not None:
            return ReadyOutput(_keep(tracking, tracking.read_ahead))
        return self._read_and_keep(tracking)

    @cached_property
    def _calls_our_parse(self) -> bool:
        return calls_parse_of(WebSpider, type(self))

    @cached_property
    def _reads_ahead(self) -> bool:
        can_await = type(self).parse is WebSpider.parse or is_async(self.parse)
        return not (can_await and self._calls_our_parse)

    def _parse(self, response: Response, **kwargs: Any) -> Any:
        """Scrapy's way to `parse`, which a subclass may override with any kind of callback."""
        return (self._parse_after_reading if self._reads_ahead else self.parse)(response, **kwargs)

    async def _parse_after_reading(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """For an override that can't await the reading, or that leaves every page to us."""
        assert response.request
        tracking = tracking_of(response.request)
        pages = tracking.read_ahead = await self._read(tracking)
        is_page = pages and pages[0].use is not Use.ASSET and isinstance(response, TextResponse)
        record = tracking.attempt.record if tracking.attempt else None
        if self._calls_our_parse or is_page or record is None or record.is_spider_request:
            async for each in output_of(self.parse(response, **kwargs)):
                yield each
        for document in () if self._calls_our_parse else _keep(tracking, pages):
            yield document

    async def _read_and_keep(self, tracking: Tracking) -> AsyncIterator[Any]:
        for document in _keep(tracking, await self._read(tracking)):
            yield document

    async def _read(self, tracking: Tracking) -> list[ParsedPage]:
        """The page, unless the response is none, such as a sitemap or a wall."""
        attempt, pages = tracking.attempt, list[ParsedPage]()
        worker = Lifecycle.of(self.crawler).runner.worker_of(attempt) if attempt else None
        if not (attempt and worker and attempt.is_decoded) or attempt.has_outcome or tracking.page:
            return pages
        Hook.READING.reach(worker)
        # Neither Scrapy nor asyncio holds on to a waiting task, and a collected one never ends.
        tracking.task = asyncio.current_task()
        with worker.guard(attempt):
            if page := await worker.processor.read(attempt):
                is_copy = await dupefilter_of(self.crawler).content_seen(worker, page)
                await worker.processor.variants.learn(page)
                await worker.processor.writer.prepare(page)
                if not is_copy:
                    page.new_document()
                pages.append(page)
        tracking.task = None
        return pages


def _keep(tracking: Tracking, pages: list[ParsedPage]) -> list[Any]:
    """Have the page written when its request ends. Returns its document, but only once."""
    if not pages or tracking.page:
        return []
    [tracking.page] = pages
    return [pages[0].document] if pages[0].document else []


def _read_alone(response: Response, with_links: bool) -> Iterator[Any]:
    """With no crawl behind it, as under `scrapy check`. An override expects only documents."""
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
    found_type = media_type(content_type, response.body)
    page = extract(response.url, response.body, content_type, found_type, Needs())
    if page.text:
        record = new_record(response.url, Reason.SEED)
        yield new_document(record, page, iso_date(time.time()), [], truncated=False)
    yield from map(Request, page.links if with_links else ())
