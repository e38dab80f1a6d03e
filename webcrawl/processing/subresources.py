"""Fetching for the browser: politely, by robots.txt, and past scope, the seen set and budgets."""

from base64 import b64encode

from cachetools import TTLCache

from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.compression import decoded_body
from webcrawl.frontier.frontier import Frontier
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.retry import failure_in, is_transient
from webcrawl.policy.urls import host_of, origin_of, resolve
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
        body = b64encode(ask.body).decode()
        fields = {"method": ask.method, "headers": ask.headers, "body": body}
        try:
            response = await self._frontier.prerequisites.fetch(url, options.max_size, (), fields)
            content = decoded_body(response, options.max_size)
        except FetchFailed as failure:
            if failure.reason is Reason.TIMEOUT:
                return _NO_RESPONSE._replace(seconds=options.timeout), False
            return _NO_RESPONSE, is_transient(failure.reason)
        error = failure_in(response)
        answer = Answer(response.status, response.headers, content, response.duration)
        return answer, error is not None and is_transient(error.reason)
