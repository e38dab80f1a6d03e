"""Scrapy's downloader and download handler, over libcurl."""

from functools import cached_property, partial

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader as SlottedDownloader
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.defer import Deferred

from webcrawl.components.credentials import DefaultSecrets, add_credentials
from webcrawl.components.engine import download_in_slot
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.messages import response_for
from webcrawl.components.tracking import crawl_request_of, mark_as_child, mark_as_same, tracking_of
from webcrawl.crawl.transaction import Abandoned
from webcrawl.extract.wanted import is_only_archived, wants_body
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.url_filter import is_trusted
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.fetcher import FetchAborted
from webcrawl.net.request import Fetch
from webcrawl.policy.urls import host_of, origin_of
from webcrawl.worker.worker import Worker


class Downloader(SlottedDownloader):
    """A downloader with no slots or delays: the frontier hands out only what may go at once.

    Under the add-on, a project that tunes Scrapy's slots gets those as well.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        runner = Lifecycle.of(crawler).runner
        crawl, self._no_round_waits = runner.crawl, runner.no_round_waits
        is_tuned = self.per_slot_settings or self.ip_concurrency
        self._may_use_slots = crawl.is_addon
        self._always_uses_slots = is_tuned or self.settings.getbool("AUTOTHROTTLE_ENABLED")
        crawl.slot_delay = self._slot_delay

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    def needs_backout(self) -> bool:
        return False

    def _slot_delay(self, host: str) -> float:
        """Scrapy draws its jitter anew until the wait is over, so its mean gap is about this."""
        slot = self.slots.get(host)
        return slot.delay * (1 + slot.jitter / 2) if slot else 0.0

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            result = await self.middleware.download_async(self._send, request)
        finally:
            if not self._no_round_waits.is_set() and _goes_to_the_spider(request):
                await self._no_round_waits.wait()  # else callbacks might never all be done
            self.active.discard(request)
        if isinstance(result, Request):
            mark_as_child(result, request)
        elif result.request and result.request is not request:
            mark_as_same(result.request, request)
        return result

    async def _send(self, request: Request) -> Response:
        if self._may_use_slots:
            host = urlparse_cached(request).hostname or ""
            if self._always_uses_slots or request.meta.setdefault(self.DOWNLOAD_SLOT, host) != host:
                return await download_in_slot(self, request)
        tell, spider = self.signals.send_catch_log, self.crawler.spider
        tell(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            tell(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            tell(signals.request_left_downloader, request=request, spider=spider)


class CurlHandler(BaseDownloadHandler):
    """Fetches one request, and leaves the exchange on its CrawlRequest as it crossed the wire."""

    @cached_property
    def _uses_proxies(self) -> bool:
        return self.crawler.get_downloader_middleware(HttpProxyMiddleware) is not None

    @cached_property
    def _default_secrets(self) -> DefaultSecrets:
        return DefaultSecrets(self.crawler.settings)

    async def download_request(self, request: Request) -> Response:
        if (attempt := crawl_request_of(request)) is None:
            raise FetchFailed(Reason.DROPPED, "it did not pass the robots middleware")
        host, origin = attempt.host, origin_of(request.url)
        if host_of(request.url) != host.name:
            raise FetchFailed(Reason.DROPPED, "its URL was changed to another host's")
        fetch, lifecycle = None, Lifecycle.of(self.crawler)
        if worker := lifecycle.runner.worker_of(attempt):
            with worker.guard(attempt):
                if origin not in host.trusted_origins and is_trusted(worker.crawl, request.url):
                    host.trusted_origins.add(origin)
                self._default_secrets.confine(request, worker.crawl)
                fetch = _fetch_for(request, attempt, worker)
        if not (worker and worker.is_alive and fetch):
            raise Abandoned
        if "proxy" not in request.meta and self._uses_proxies:
            worker.network.proxies.apply(fetch)  # Scrapy's middleware knows no all_proxy
        if attempt.record and not lifecycle.shares_bodies:
            fetch.stays_on_disk = partial(is_only_archived, attempt.record)
        if attempt.lookup_failure and not fetch.proxy:
            raise attempt.lookup_failure
        worker.network.remember(host.name, host.state, attempt.started)
        try:
            attempt.response = await worker.network.fetcher.fetch(fetch)
        except FetchAborted:
            raise Abandoned from None
        except ValueError as error:
            raise FetchFailed(Reason.DROPPED, str(error)) from error
        request.meta["download_latency"] = attempt.response.duration
        return response_for(request, attempt.response)


def _goes_to_the_spider(request: Request) -> bool:
    tracking = tracking_of(request)
    return bool(tracking.unstored or tracking.stored_source)


def _fetch_for(request: Request, attempt: CrawlRequest, worker: Worker) -> Fetch:
    options, origin = worker.crawl.options, origin_of(request.url)
    fetch = Fetch(request.url, request.method, body=request.body, proxy=request.meta.get("proxy"))
    fetch.timeout, fetch.max_size = options.timeout, attempt.max_size
    fetch.first_contact = attempt.first_contact
    fetch.trusted = origin in attempt.host.trusted_origins
    fetch.wants = partial(wants_body, attempt.record, options) if attempt.record else None
    for name, values in request.headers.items():
        if name == b"Proxy-Authorization":
            fetch.proxy_authorization = values[-1]
        else:
            fetch.headers += [(name, value) for value in values]
    add_credentials(fetch, attempt, worker)
    return fetch
