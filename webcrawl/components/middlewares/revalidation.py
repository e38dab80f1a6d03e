"""Revalidation middleware: asks whether a known page has changed, in place of fetching it."""

from scrapy import Request

from webcrawl.components.lifecycle import Component
from webcrawl.components.middlewares.base import ResponseMiddleware
from webcrawl.components.tracking import crawl_request_of
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.policy.validators import CONDITIONS, Check
from webcrawl.worker.worker import Worker


class ConditionalRequestMiddleware(Component):
    """Makes a revisit conditional, or a HEAD. It runs first, so other middleware sees that."""

    def process_request(self, request: Request) -> None:
        attempt = crawl_request_of(request)
        if not (attempt and (record := attempt.record) and (visits := record.meta.visits)):
            return
        if worker := self.runner.worker_of(attempt):
            with worker.guard(attempt):
                attempt.check = worker.processor.revalidation.choose_check(attempt.host, record)
        if attempt.check is not Check.FULL:
            request.method = "HEAD" if attempt.check is Check.HEAD else "GET"
            request.headers.update({CONDITIONS[n]: value for n, value in visits.validators.items()})


class RevalidationMiddleware(ResponseMiddleware):
    """Ends such a revisit here if no body comes."""

    def handle(self, worker: Worker, attempt: CrawlRequest, response: Exchange) -> None:
        is_unmodified = attempt.check is Check.CONDITIONAL and response.status == 304
        is_head = attempt.check is Check.HEAD and response.status not in (429, 503)
        if attempt.record and (is_unmodified or is_head):
            worker.processor.revalidation.checked(attempt, attempt.record, response)
