"""What the middlewares that act on a queued URL's response have in common."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.components.lifecycle import Component
from webcrawl.components.messages import crawl_request_of
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import State
from webcrawl.worker.worker import Worker


class ResponseMiddleware(Component):
    """Calls `handle`. Once the URL has an outcome, the response goes no further."""

    def handle(self, worker: Worker, request: CrawlRequest, response: Exchange) -> None:
        raise NotImplementedError

    def process_response(self, request: Request, response: Response) -> Response:
        ours = crawl_request_of(request)
        if ours is None or ours.record is None or ours.response is None:
            return response  # as for robots.txt: whoever asked for it reads it
        if worker := self.runner.worker_of(ours):
            with worker.guard(ours):
                self.handle(worker, ours, ours.response)
        if ours.has_outcome or not (worker and worker.is_alive):
            raise ignored(request, ours)
        return response


def ignored(request: Request, ours: CrawlRequest) -> IgnoreRequest:
    """The exception that ends a request. Its errback hears only of a final failure."""
    assert ours.record
    if ours.record.state not in (State.DEAD, State.REFUSED):
        request.errback = None
    return IgnoreRequest(f"{ours.record.reason.phrase}: {ours.record.meta.detail}")
