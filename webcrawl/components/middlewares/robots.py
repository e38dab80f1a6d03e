"""Robots middleware: no request passes that robots.txt disallows.

A scheduled request met robots.txt among the frontier's preconditions, so that a refusal costs its
host no turn. If that request is a spider's own, its refusal is raised here, for its errback.
"""

from scrapy import Request, exceptions
from scrapy.exceptions import IgnoreRequest

from webcrawl.components.lifecycle import Component
from webcrawl.components.messages import CRAWL_REQUEST, UNSCHEDULED, crawl_request_of
from webcrawl.crawl.transaction import Abandoned
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.urls import resolve

# What an errback expects of a host that is not there.
_ERRORS: dict[Reason, type[Exception]] = {
    Reason.NO_SUCH_HOST: exceptions.CannotResolveHostError,
    Reason.DNS_FAILED: exceptions.CannotResolveHostError,
    Reason.CONNECT_FAILED: exceptions.DownloadConnectionRefusedError,
    Reason.TIMEOUT: exceptions.DownloadTimeoutError,
}


class RobotsMiddleware(Component):
    """Checks a request that skipped the scheduler, as a media pipeline's does, and paces it too."""

    async def process_request(self, request: Request) -> None:
        attempt = crawl_request_of(request)
        if attempt and (refusal := attempt.refusal):
            raise _ERRORS.get(refusal.reason, IgnoreRequest)(str(refusal))
        if attempt and attempt.in_flight:
            return
        request.meta.pop(CRAWL_REQUEST, None)  # copied from a request that has finished
        worker, url = self.runner.worker, resolve(request.url)
        if url is None and self.lifecycle.is_addon:
            return
        if worker is None or url is None:
            raise IgnoreRequest(f"{request.url} can't be fetched")
        frontier, options = worker.frontier, worker.crawl.options
        try:
            await frontier.robots.require_permission(url)
            attempt = await frontier.prerequisites.wait_for_turn(url, options.max_size)
        except (FetchFailed, Abandoned) as error:
            raise IgnoreRequest(str(error)) from error
        if not self.lifecycle.is_addon:
            request.headers.setdefault("User-Agent", options.user_agent_header)
        request.meta.update({CRAWL_REQUEST: attempt, UNSCHEDULED: True})
