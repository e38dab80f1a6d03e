"""What the middlewares that act on a queued URL's response have in common."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.components.lifecycle import Component
from webcrawl.components.tracking import crawl_request_of
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import State
from webcrawl.worker.worker import Worker


class ResponseMiddleware(Component):
    """Calls `handle`. Once the URL has an outcome, the response goes no further."""

    def handle(self, worker: Worker, attempt: CrawlRequest, response: Exchange) -> None:
        raise NotImplementedError

    def process_response(self, request: Request, response: Response) -> Response:
        attempt = crawl_request_of(request)
        if attempt is None or attempt.record is None or attempt.response is None:
            return response  # as for robots.txt: whoever asked for it reads it
        if worker := self.runner.worker_of(attempt):
            with worker.guard(attempt):
                self.handle(worker, attempt, attempt.response)
        if attempt.has_outcome or not (worker and worker.is_alive):
            raise ignored(request, attempt)
        return response


def ignored(request: Request, attempt: CrawlRequest) -> IgnoreRequest:
    """The exception that ends a request. Its errback hears only of a final failure."""
    assert attempt.record
    if attempt.record.state not in (State.DEAD, State.REFUSED):
        request.errback = None
    return IgnoreRequest(f"{attempt.record.reason.phrase}: {attempt.record.meta.detail}")
