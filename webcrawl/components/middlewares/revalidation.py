"""Revalidation middleware: asks whether a known page has changed, in place of fetching it."""

from scrapy import Request

from webcrawl.components.messages import crawl_request_of
from webcrawl.components.middlewares.base import ResponseMiddleware
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.policy.validators import CONDITIONS, Check
from webcrawl.worker.worker import Worker


class RevalidationMiddleware(ResponseMiddleware):
    """Makes a revisit conditional, or a HEAD, and ends it here if no body comes."""

    def process_request(self, request: Request) -> None:
        ours = crawl_request_of(request)
        if not (ours and ours.record and (visits := ours.record.meta.visits)):
            return
        if worker := self.runner.worker_of(ours):
            with worker.guard(ours):
                ours.check = worker.processor.revalidation.choose_check(ours.host, ours.record)
        if ours.check is not Check.FULL:
            request.method = "HEAD" if ours.check is Check.HEAD else "GET"
            request.headers.update({CONDITIONS[n]: value for n, value in visits.validators.items()})

    def handle(self, worker: Worker, request: CrawlRequest, response: Exchange) -> None:
        is_unmodified = request.check is Check.CONDITIONAL and response.status == 304
        is_head = request.check is Check.HEAD and response.status not in (429, 503)
        if request.record and (is_unmodified or is_head):
            worker.processor.revalidation.checked(request, request.record, response)
