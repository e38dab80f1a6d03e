"""Retries for another project's requests, by its own RETRY_* settings but as due times."""

from scrapy import Request, Spider, exceptions
from scrapy.downloadermiddlewares.retry import RetryMiddleware as StockRetry
from scrapy.http import Response

from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.messages import UNSCHEDULED, crawl_request_of
from webcrawl.components.middlewares.politeness import failure_for
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.retry import is_last_attempt


class RetryMiddleware(StockRetry):
    """Decides as Scrapy's does. A request that is not in the store is also retried as there."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        attempt = crawl_request_of(request)
        if attempt is None or request.meta.get(UNSCHEDULED):
            return super().process_response(request, response)
        if response.status in self.retry_http_codes:
            reason = Reason.RATE_LIMITED if response.status == 429 else Reason.SERVER_ERROR
            self._retry_later(request, attempt, FetchFailed(reason, f"HTTP {response.status}"))
        return response

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Request | Response | None:
        attempt = crawl_request_of(request)
        if attempt is None or request.meta.get(UNSCHEDULED):
            return super().process_exception(request, exception)
        if isinstance(exception, self.exceptions_to_retry) and not attempt.refusal:
            self._retry_later(request, attempt, failure_for(exception))
        return None

    def _retry_later(self, request: Request, attempt: CrawlRequest, failure: FetchFailed) -> None:
        if attempt.record is None or request.meta.get("dont_retry"):
            return
        if worker := Lifecycle.of(self.crawler).runner.worker_of(attempt):
            retries = request.meta.get("max_retry_times")
            max_attempts = worker.crawl.options.max_attempts if retries is None else retries + 1
            if is_last_attempt(attempt.record, max_attempts):  # the spider is told of the failure
                self.crawler.stats.inc_value("retry/max_reached")
                return
            worker.frontier.retry(attempt, failure, max_attempts)
        self.crawler.stats.inc_value("retry/count")
        request.errback = None  # it has not failed yet
        raise exceptions.IgnoreRequest(f"to be retried: {failure}")
