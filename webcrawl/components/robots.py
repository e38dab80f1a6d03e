"""Robots middleware. A scheduled request was checked before it left the frontier.

One that skips the scheduler, as from `engine.download` or a media pipeline, is checked here, and
waits here for its host's turn.
"""

from typing import Self

from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from webcrawl.components.bridge import Bridge
from webcrawl.components.messages import TRIP, UNSCHEDULED, trip_of
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.urls import resolve
from webcrawl.worker.ledger import Abandoned
from webcrawl.worker.trip import Trip

# What an errback expects of a host that is not there.
_ERRORS: dict[Reason, type[Exception]] = {
    Reason.NO_SUCH_HOST: exceptions.CannotResolveHostError,
    Reason.DNS_FAILED: exceptions.CannotResolveHostError,
    Reason.CONNECT_FAILED: exceptions.DownloadConnectionRefusedError,
    Reason.TIMEOUT: exceptions.DownloadTimeoutError,
}


class RobotsMiddleware:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Bridge.of(crawler))

    async def process_request(self, request: Request) -> None:
        trip = trip_of(request)
        if trip and (refusal := trip.job.refusal):
            raise _ERRORS.get(refusal.reason, IgnoreRequest)(str(refusal))
        if trip and trip.job.in_flight:
            return
        request.meta.pop(TRIP, None)  # copied from a request that has landed
        worker, url = self._bridge.runner.worker, resolve(request.url)
        if url is None and self._bridge.is_addon:
            return
        if worker is None or url is None:
            raise IgnoreRequest(f"{request.url} can't be fetched")
        try:
            await worker.site_rules.require_permission(url)
            job = await worker.errands.turn(url, worker.crawl.options.max_size)
        except (FetchFailed, Abandoned) as error:
            raise IgnoreRequest(str(error)) from error
        if not self._bridge.is_addon:
            request.headers.setdefault("User-Agent", worker.crawl.options.user_agent_header)
        request.meta.update({TRIP: Trip(worker, job), UNSCHEDULED: True})
