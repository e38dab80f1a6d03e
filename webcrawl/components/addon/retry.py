"""Retries for another project's requests, by its own RETRY_* settings but as due times."""

import logging
import time

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.retry import RetryMiddleware as StockRetry
from scrapy.http import Response

from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.middlewares.politeness import failure_for
from webcrawl.components.tracking import crawl_request_of, tracking_of
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.politeness import asked_pause

logger = logging.getLogger(__name__)

_LONG_PAUSE = 5.0


class RetryMiddleware(StockRetry):
    """Scrapy's decides, logs and counts. This marks its retry, for the scheduler to postpone."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        result = super().process_response(request, response)
        if response.status in self.retry_http_codes:
            reason = Reason.RATE_LIMITED if response.status == 429 else Reason.SERVER_ERROR
            self._note(request, result, FetchFailed(reason, f"HTTP {response.status}"))
        attempt = crawl_request_of(request)
        exchange = attempt.response if attempt and attempt.is_sent else None
        if exchange and (pause := asked_pause(exchange, time.time()) or 0) > _LONG_PAUSE:
            logger.warning("Pausing its host for %.0f s, as the reply to %s asks.", pause, request)
        return result

    def process_exception(
        self, request: Request, exception: Exception, spider: Spider | None = None
    ) -> Request | Response | None:
        attempt = crawl_request_of(request)
        if attempt and attempt.refusal:  # its robots.txt has had the retries
            return None
        result = super().process_exception(request, exception)
        if isinstance(exception, self.exceptions_to_retry):
            self._note(request, result, failure_for(exception))
        return result

    def _note(self, request: Request, result: object, failure: FetchFailed) -> None:
        attempt = crawl_request_of(request)
        if not isinstance(result, Request):
            Lifecycle.of(self.crawler).list_as_failed(request, failure)
        elif attempt and attempt.record:
            tracking_of(result).retries = failure
