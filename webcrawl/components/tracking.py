"""What our components know of a Scrapy request while it is in the engine.

It is kept beside the request and not in its `meta`, which spiders copy, export and deep-copy.
"""

import asyncio
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request

from webcrawl.components.unstored_requests import Unstored
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import FetchFailed
from webcrawl.processing.page import ParsedPage


@dataclass(slots=True)
class Tracking:
    """One request's. It is forgotten when the request ends."""

    attempt: CrawlRequest | None = None
    unstored: Unstored | None = None  # if it waited in memory
    is_unscheduled: bool = False  # it skipped the frontier's queues
    page: ParsedPage | None = None  # to be written, once the spider has read the response
    read_ahead: list[ParsedPage] | None = None  # for a subclass's `parse` to take
    task: asyncio.Task[Any] | None = None  # that reads it
    # Until it is scheduled.
    parent: "Tracking | None" = None
    retries: FetchFailed | None = None  # the failure that it is the add-on's retry of

    @property
    def stored_source(self) -> CrawlRequest | None:
        """The stored request whose repeat would bring this one back: itself, or its holder."""
        attempt = self.unstored.holder if self.unstored else self.attempt
        return attempt if attempt and attempt.record else None


_tracked: WeakKeyDictionary[Request, Tracking] = WeakKeyDictionary()


def tracking_of(request: Request) -> Tracking:
    return _tracked.get(request) or _tracked.setdefault(request, Tracking())


def crawl_request_of(request: Request | None) -> CrawlRequest | None:
    tracking = _tracked.get(request) if request else None
    return tracking.attempt if tracking else None


def mark_as_child(child: Request, parent: Request) -> None:
    """So that the scheduler commits the two together, or holds the parent open."""
    tracking_of(child).parent = tracking_of(parent)


def mark_as_same(other: Request, request: Request) -> None:
    """A middleware may give a response another request than the one that was sent."""
    _tracked[other] = tracking_of(request)


def forget(request: Request) -> Tracking:
    return _tracked.pop(request, None) or Tracking()
