"""Politeness middleware: tells the frontier that a download has ended, so its host's pause begins.

It stands next to the downloader, since any middleware above may replace the response.
"""

from scrapy import Request, exceptions
from scrapy.http import Response

from webcrawl.components.lifecycle import Component
from webcrawl.components.messages import exchange_for
from webcrawl.components.tracking import crawl_request_of, tracking_of
from webcrawl.crawl.transaction import Abandoned
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason

# The errors of Scrapy's own download handlers, which the add-on keeps.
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


class PolitenessMiddleware(Component):
    """Leaves the `response` or the `failure` on the CrawlRequest, for the middleware above."""

    def process_response(self, request: Request, response: Response) -> Response:
        attempt = crawl_request_of(request)
        if attempt and not attempt.refusal and (worker := self.runner.worker_of(attempt)):
            if attempt.in_flight and "cached" in response.flags:
                attempt.is_sent = False
            exchange = attempt.response or exchange_for(attempt.url, request, response)
            worker.frontier.finished(attempt, exchange)
        self._drop_if_to_be_repeated(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        attempt = crawl_request_of(request)
        self._drop_if_to_be_repeated(request)
        if not (attempt and attempt.in_flight and (worker := self.runner.worker_of(attempt))):
            return
        attempt.is_sent = not isinstance(exception, exceptions.IgnoreRequest)
        if isinstance(exception, Abandoned):
            attempt.has_outcome = True  # the store queues it again when its host is released
        elif isinstance(exception, FetchFailed):
            worker.frontier.finished(attempt, exception)
        elif worker.crawl.is_addon:
            worker.frontier.finished(attempt, failure_for(exception))
        else:  # another middleware raised it
            detail = str(exception) or type(exception).__name__
            worker.frontier.finished(attempt, FetchFailed(Reason.DROPPED, detail))

    def _drop_if_to_be_repeated(self, request: Request) -> None:
        """Its worker has lost the store, and the spider must not handle it twice."""
        source = tracking_of(request).stored_source if self.lifecycle.is_addon else None
        if source and self.runner.worker_of(source) is None:
            request.errback = None
            raise exceptions.IgnoreRequest("it will be made again")
