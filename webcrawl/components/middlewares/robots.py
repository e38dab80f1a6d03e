"""Robots middleware: no request passes that robots.txt disallows.

A scheduled request met robots.txt among the frontier's preconditions, so that a refusal costs its
host no turn. If that request is a spider's own, its refusal is raised here, for its errback.
"""

import asyncio
import logging

from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from webcrawl.components.lifecycle import Component
from webcrawl.components.messages import PREREQUISITE
from webcrawl.components.tracking import tracking_of
from webcrawl.crawl.transaction import Abandoned
from webcrawl.frontier.leases import Postponed
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import FAILURES, Reason
from webcrawl.policy.urls import resolve
from webcrawl.store.protocol import Fenced, StoreUnavailable

logger = logging.getLogger(__name__)

# What an errback expects of a host that is not there.
_ERRORS: dict[Reason, type[Exception]] = {
    Reason.NO_SUCH_HOST: exceptions.CannotResolveHostError,
    Reason.DNS_FAILED: exceptions.CannotResolveHostError,
    Reason.CONNECT_FAILED: exceptions.DownloadConnectionRefusedError,
    Reason.CONNECTION_LOST: exceptions.DownloadFailedError,
    Reason.TIMEOUT: exceptions.DownloadTimeoutError,
}
_TURN_INTERVAL = 0.02
_RETRY_INTERVAL = 0.25


class RobotsMiddleware(Component):
    """Checks a request that skipped the frontier, as a media pipeline's does, and paces it too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._waiting = 0  # for their turn
        self._turn_task: asyncio.Task[None] | None = None
        self._warnings: set[str] = set()

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            self._warn_once("dont_obey_robotstxt is ignored: webcrawl always obeys robots.txt.")
        tracking = tracking_of(request)
        # A middleware may have changed a prerequisite's URL, and the new request has its turn.
        attempt = tracking.attempt or (tracking.parent.attempt if tracking.parent else None)
        if attempt and attempt.refusal:
            raise self._error_for(request, attempt.refusal)
        if attempt and attempt.in_flight:
            tracking.attempt = attempt
            return
        if (url := resolve(request.url)) is None:
            if self.lifecycle.is_addon:
                return
            raise IgnoreRequest(f"{request.url} can't be fetched")
        self._waiting += 1
        if self._turn_task is None or self._turn_task.done():
            self._turn_task = asyncio.ensure_future(self._give_turns())
        try:
            attempt = await self._turn_for(url, bool(request.meta.get(PREREQUISITE)))
        except FetchFailed as failure:
            self.lifecycle.list_as_failed(request, failure)
            raise self._error_for(request, failure) from failure
        finally:
            self._waiting -= 1
        if not self.lifecycle.is_addon:
            request.headers.setdefault("User-Agent", self.runner.crawl.options.user_agent_header)
        tracking.attempt, tracking.is_unscheduled = attempt, True

    async def _turn_for(self, url: str, is_prerequisite: bool) -> CrawlRequest:
        """Nothing else would make this request again, so it waits out a change of workers."""
        runner = self.runner
        while True:
            if worker := runner.worker:
                try:
                    if not is_prerequisite:  # a retry of robots.txt would wait for itself
                        await worker.frontier.robots.require_permission(url)
                    max_size = worker.crawl.options.max_size
                    return await worker.frontier.prerequisites.wait_for_turn(url, max_size)
                except (Fenced, StoreUnavailable) as error:
                    worker.fail(error)
                except (Abandoned, Postponed):
                    pass
            if runner.stop_reason:
                raise FetchFailed(Reason.DROPPED, "the crawl has stopped")
            await asyncio.sleep(_RETRY_INTERVAL)

    async def _give_turns(self) -> None:
        """The engine may ask the scheduler for nothing until these requests have ended."""
        while self._waiting:
            await asyncio.sleep(_TURN_INTERVAL)
            self.runner.start_prerequisites()

    def _error_for(self, request: Request, refusal: FetchFailed) -> Exception:
        """Scrapy logs no IgnoreRequest, so whatever it would have fetched is logged here."""
        if refusal.reason is Reason.ROBOTS:
            logger.debug("Forbidden by robots.txt: %s", request)
            self.crawler.stats.inc_value("robotstxt/forbidden")
            if self.lifecycle.is_addon and not self.crawler.settings.getbool("ROBOTSTXT_OBEY"):
                self._warn_once("robots.txt forbids some requests, and webcrawl always obeys it.")
        elif refusal.reason in FAILURES and refusal.reason not in _ERRORS:
            logger.error("Gave up %s: %s", request, refusal)
        return _ERRORS.get(refusal.reason, IgnoreRequest)(str(refusal))

    def _warn_once(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            logger.warning(message)
