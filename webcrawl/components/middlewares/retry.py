"""Retry middleware: gives a failed URL a due time in the frontier or, in the end, gives it up."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.components.messages import response_for
from webcrawl.components.middlewares.base import ResponseMiddleware, ignored
from webcrawl.components.tracking import crawl_request_of
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.policy.retry import is_last_attempt
from webcrawl.worker.worker import Worker


class RetryMiddleware(ResponseMiddleware):
    """Takes error statuses, failed downloads and bodies that could not be decoded."""

    def handle(self, worker: Worker, attempt: CrawlRequest, response: Exchange | None) -> None:
        if attempt.failure:
            worker.frontier.retry(attempt, attempt.failure)

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        attempt = crawl_request_of(request)
        if attempt is None or attempt.record is None or attempt.refusal:
            return None
        if not attempt.has_outcome and (worker := self.runner.worker_of(attempt)):
            # A body that ends early is retried, and on the last attempt kept as it is.
            is_last = is_last_attempt(attempt.record, worker.crawl.options.max_attempts)
            partial = attempt.failure.partial if attempt.failure else None
            if partial and (partial.status >= 300 or (is_last and partial.body)):
                attempt.response = partial
                return response_for(request, partial)
            with worker.guard(attempt):
                self.handle(worker, attempt, None)
        raise ignored(request, attempt)
