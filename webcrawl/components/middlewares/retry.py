"""Retry middleware: gives a failed URL a due time in the frontier or, in the end, gives it up."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.components.messages import crawl_request_of, response_for
from webcrawl.components.middlewares.base import ResponseMiddleware, ignored
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.policy.retry import is_last_attempt
from webcrawl.worker.worker import Worker


class RetryMiddleware(ResponseMiddleware):
    """Takes error statuses, failed downloads and bodies that could not be decoded."""

    def handle(self, worker: Worker, request: CrawlRequest, response: Exchange | None) -> None:
        if request.failure:
            worker.frontier.retry(request, request.failure, worker.crawl.options.max_attempts)

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        ours = crawl_request_of(request)
        if ours is None or ours.record is None or ours.refusal:
            return None
        if not ours.has_outcome and (worker := self.runner.worker_of(ours)):
            # A body that ends early is retried, and on the last attempt kept as it is.
            is_last = is_last_attempt(ours.record, worker.crawl.options.max_attempts)
            partial = ours.failure.partial if ours.failure else None
            if partial and (partial.status >= 300 or (is_last and partial.body)):
                ours.response = partial
                return response_for(request, partial)
            with worker.guard(ours):
                self.handle(worker, ours, None)
        raise ignored(request, ours)
