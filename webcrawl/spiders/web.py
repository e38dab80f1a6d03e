"""The spider. It has no start requests and yields no links: both go to the store in batches."""

import time
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webcrawl.archive.documents import new_document
from webcrawl.archive.warc import iso_date
from webcrawl.components.bridge import Bridge
from webcrawl.components.configuration import SAFETY, install_components, is_checking
from webcrawl.components.crawl_options import given_options, open_crawl
from webcrawl.components.messages import DOCUMENT, trip_of
from webcrawl.extract.media import media_type
from webcrawl.extract.page import Needs, extract
from webcrawl.model.reasons import Reason
from webcrawl.worker.intake.admission import new_record


class WebSpider(Spider):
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
            Bridge(crawler, open_crawl(given_options(crawler.settings, kwargs)))
        return spider

    async def parse(self, response: Response) -> AsyncIterator[Any]:
        """Read a page, and yield its document if it gives a new one.

        @url https://example.org/notes/waiting
        @fixture sample.html
        @returns items 1 1
        @returns requests 2 2
        @scrapes id url text title language site depth fetched_at
        """
        trip = trip_of(response.request) if response.request else None
        if trip is None:
            for output in _read_alone(response):
                yield output
        elif document := await trip.read():
            response.meta[DOCUMENT] = document["id"]
            Bridge.of(self.crawler).documents[document["id"]] = trip
            yield document


def _read_alone(response: Response) -> Iterator[Any]:
    """With no crawl behind it, as under `scrapy check`, the links are requests."""
    label = (response.headers.get("Content-Type") or b"").decode("latin-1")
    page = extract(response.url, response.body, label, media_type(label, response.body), Needs())
    if page.text:
        record = new_record(response.url, Reason.SEED)
        yield new_document(record, page, iso_date(time.time()), [], truncated=False)
    yield from map(Request, page.links)
