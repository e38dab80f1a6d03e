"""Fetching for the browser: politely, by robots.txt, and past scope, the seen set and budgets."""

from base64 import b64encode

from cachetools import TTLCache

from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.compression import decoded_body
from webcrawl.extract.links import css_links
from webcrawl.extract.media import declared_type
from webcrawl.frontier.frontier import Frontier
from webcrawl.model.http import LARGE_BODY, Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import Kind, UrlId
from webcrawl.policy.retry import failure_in, is_transient
from webcrawl.policy.urls import host_of, origin_of, resolve, without_route
from webcrawl.render.messages import Answer, Ask

_NO_RESPONSE = Answer(0, [], b"")


class Subresources:
    """Answers the requests that a rendered page makes for its scripts and data."""

    def __init__(self, crawl: Crawl, frontier: Frontier) -> None:
        self._crawl, self._frontier = crawl, frontier
        self._without_robots: TTLCache[str, bool] = TTLCache(maxsize=1000, ttl=60)  # origins

    async def fetch(self, ask: Ask) -> Answer:
        url = resolve(ask.url)
        if url is None or not url.startswith("http") or not await self._is_allowed(url):
            return _NO_RESPONSE
        answer, may_pass = await self._fetch_once(url, ask)
        if may_pass and ask.method != "POST":  # a page that lacks its script is not fetched again
            answer, _ = await self._fetch_once(url, ask)
        return answer

    async def _is_allowed(self, url: str) -> bool:
        steering, exclude = self._crawl.steering, self._crawl.options.exclude
        is_blocked = steering.pattern_against(url) or steering.hold_on(host_of(url))
        if (
            is_blocked
            or (exclude and exclude.search(url))
            or origin_of(url) in self._without_robots
        ):
            return False
        try:
            await self._frontier.robots.require_permission(url)
        except FetchFailed as failure:
            if failure.reason is not Reason.ROBOTS:
                self._without_robots[origin_of(url)] = True
            return False
        return True

    async def _fetch_once(self, url: str, ask: Ask) -> tuple[Answer, bool]:
        """The answer, and whether the request failed in a way that may pass."""
        options = self._crawl.options
        max_size = min(options.max_size, LARGE_BODY)  # a larger file is left to the frontier
        body = b64encode(ask.body).decode()
        fields = {"method": ask.method, "headers": ask.headers, "body": body}
        try:
            response = await self._frontier.prerequisites.fetch(url, max_size, (), fields)
            content = decoded_body(response, max_size)
        except FetchFailed as failure:
            if failure.reason is Reason.TIMEOUT:
                return _NO_RESPONSE._replace(seconds=options.timeout), False
            return _NO_RESPONSE, is_transient(failure.reason)
        error = failure_in(response)
        answer = Answer(response.status, response.headers, content, response.duration)
        may_pass = error is not None and is_transient(error.reason)
        if options.assets and not may_pass and _is_for_replay(ask, response):
            answer = answer._replace(archived_as=self._archive(ask, response, content))
        return answer, may_pass

    def _archive(self, ask: Ask, response: Exchange, content: bytes) -> UrlId:
        record = self._frontier.unqueued.archive(response, ask.page)
        if response.status < 300 and declared_type(response.content_type) == "text/css":
            # A browser with another screen asks for other fonts and images.
            named = css_links(content, response.url)
            self._frontier.url_filter.enqueue_links(record, named, Kind.ASSET)
        return record.id


def _is_for_replay(ask: Ask, response: Exchange) -> bool:
    """Not a preflight or a part of a file, nor what a replay would show in place of the page."""
    is_pages_own = ask.page and ask.method == "GET" and response.url == without_route(ask.page.url)
    return not (is_pages_own or ask.method == "OPTIONS" or response.status in (206, 304))
