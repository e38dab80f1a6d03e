"""`CrawlRequest`: the plain data that goes with one fetch, from the frontier and back."""

from dataclasses import dataclass

from webcrawl.frontier.connections import Permit
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import Cookie, SpiderRequest
from webcrawl.policy.validators import Check


@dataclass(slots=True, eq=False)
class CrawlRequest:
    """One attempt at a URL, like Heritrix's CrawlURI. A Scrapy request is made for it."""

    url: str
    worker: str  # the name of the worker that started it, which may since have been fenced
    host: HostQueue
    record: UrlRecord | None  # None if the URL was never queued, as for robots.txt
    started: float
    max_size: int = 0
    cookies: tuple[Cookie, ...] = ()  # that a redirect has carried here
    fields: SpiderRequest | None = None  # how it differs from a plain GET
    check: Check = Check.FULL  # on a revisit
    refusal: FetchFailed | None = None  # if set, nothing is sent, and the errback gets this
    lookup_failure: FetchFailed | None = None  # only a proxy can then send it
    first_contact: float | None = None  # the short deadline, if it has that
    next_start: float = 0.0  # it keeps its host's next request back until then

    # The quotas that it holds.
    permit: Permit | None = None  # until the response ends
    page_quotas: tuple[str, ...] = ()  # until the page counts, or turns out not to

    # Filled in on the way back.
    in_flight: bool = True
    is_sent: bool = True  # False if a cache answered it, or a middleware dropped it on the way out
    cookies_held: tuple[str, ...] | None = None  # the names in its host's jar, if it used that
    cookies_set: tuple[str, ...] = ()  # those that the response added or changed
    lacks_cookies: bool = False  # they were held back
    response: Exchange | None = None  # as it came off the wire
    failure: FetchFailed | None = None
    body: bytes = b""  # less its content encoding
    media_type: str = ""
    children: int = 0  # `dont_filter` requests that its callback has made
    has_outcome: bool = False  # its URL has a new state, or is back in the queue
    is_closed: bool = False

    @property
    def is_decoded(self) -> bool:
        return bool(self.media_type)
