"""Retries for another project's requests, by its own RETRY_* settings but as due times."""

from typing import Self

from scrapy import Request, Spider, exceptions
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware as StockRetry
from scrapy.http import Response

from webcrawl.components.messages import UNSCHEDULED, exchange_for, trip_of
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.worker.trip import Trip

_REASONS = {
    exceptions.CannotResolveHostError: Reason.DNS_FAILED,
    exceptions.DownloadConnectionRefusedError: Reason.CONNECT_FAILED,
    exceptions.DownloadTimeoutError: Reason.TIMEOUT,
    exceptions.DownloadCancelledError: Reason.TOO_LARGE,
    exceptions.IgnoreRequest: Reason.DROPPED,
}


def failure_for(error: Exception) -> FetchFailed:
    known = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
    return FetchFailed(next(known, Reason.CONNECTION_LOST), str(error))


class LandingMiddleware:
    """Next to the handler, since a middleware above may turn the response into a redirect."""

    def __init__(self, is_archiving: bool) -> None:
        self._is_archiving = is_archiving

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings.getbool("WARC_ENABLED"))

    def process_response(self, request: Request, response: Response) -> Response:
        if (trip := trip_of(request)) and trip.job.in_flight:
            exchange = exchange_for(trip.job.url, response)
            exchange.duration = request.meta.get("download_latency", 0.0)
            trip.arrived(exchange, is_for_archive=self._is_archiving)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if trip := trip_of(request):
            trip.arrived(failure_for(exception))


class RetryMiddleware(StockRetry):
    """A request that is not in the store is retried as Scrapy would."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        trip = trip_of(request)
        if trip is None or request.meta.get(UNSCHEDULED):
            return super().process_response(request, response)
        if response.status in self.retry_http_codes:
            reason = Reason.RATE_LIMITED if response.status == 429 else Reason.SERVER_ERROR
            self._retry_later(request, trip, FetchFailed(reason, f"HTTP {response.status}"))
        return response

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Request | Response | None:
        trip = trip_of(request)
        if trip is None or request.meta.get(UNSCHEDULED):
            return super().process_exception(request, exception)
        if isinstance(exception, self.exceptions_to_retry) and not trip.job.refusal:
            self._retry_later(request, trip, failure_for(exception))
        return None

    def _retry_later(self, request: Request, trip: Trip, failure: FetchFailed) -> None:
        if trip.job.record is None or request.meta.get("dont_retry"):
            return
        attempts = request.meta.get("max_retry_times")
        if not trip.retry(failure, None if attempts is None else attempts + 1):
            self.crawler.stats.inc_value("retry/max_reached")
            return
        self.crawler.stats.inc_value("retry/count")
        request.errback = None  # it has not failed yet
        raise exceptions.IgnoreRequest(f"to be retried: {failure}")
