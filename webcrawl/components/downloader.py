"""Scrapy's downloader and download handler, over libcurl."""

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader as SlottedDownloader
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from webcrawl.components.messages import response_for, trip_of
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.fetcher import Fetch


class Downloader(SlottedDownloader):
    """It has no slots, delays or limits: the frontier hands out only what may go at once."""

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    def needs_backout(self) -> bool:
        return False

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            return await self.middleware.download_async(self._send, request)
        finally:
            self.active.discard(request)

    async def _send(self, request: Request) -> Response:
        tell, spider = self.signals.send_catch_log, self.crawler.spider
        tell(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            tell(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            tell(signals.request_left_downloader, request=request, spider=spider)


class CurlHandler(BaseDownloadHandler):
    async def download_request(self, request: Request) -> Response:
        trip = trip_of(request)
        if trip is None:
            raise FetchFailed(Reason.DROPPED, "it did not pass the robots middleware")
        fetch = Fetch(
            request.url, request.method, body=request.body, proxy=request.meta.get("proxy")
        )
        for name, values in request.headers.items():
            if name == b"Proxy-Authorization":
                fetch.proxy_authorization = values[-1]
            else:
                fetch.headers += [(name, value) for value in values]
        exchange = await trip.fetch(fetch)
        request.meta["download_latency"] = exchange.duration
        return response_for(request, exchange)
