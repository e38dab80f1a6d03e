"""Control requests: asking a host for something whose right answer we know, to judge it by.

They wait their turn and obey robots.txt like any request. Their replies are not archived.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.compression import decoded_body
from webcrawl.extract.media import HTML_TYPES, declared_type, media_type
from webcrawl.extract.page import Needs
from webcrawl.extract.pool import Unreadable
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.records import UrlRecord
from webcrawl.policy.judging import SHORT_WORDS, Reply, forward_of
from webcrawl.policy.redirects import MAX_ROBOTS_HOPS, redirect_target
from webcrawl.policy.urls import host_of, origin_of, site_of, url_key
from webcrawl.processing.extraction import Extraction

_MOST_BYTES = 1_000_000


@dataclass
class Controls:
    """Each is made for a request that is still open, which keeps that request's host leased."""

    crawl: Crawl
    frontier: Frontier
    extraction: Extraction

    async def read(self, host: HostQueue, record: UrlRecord, response: Exchange) -> Reply:
        """The signs in a response that is not extracted as a page. `record` led to it."""
        content_type = response.content_type
        if response.body and declared_type(content_type) in (*HTML_TYPES, ""):
            with suppress(FetchFailed, Unreadable):
                body = decoded_body(response, _MOST_BYTES)
                if (media := media_type(content_type, body)) in HTML_TYPES:
                    needs = Needs(text=response.status < 300, links=False, signs=SHORT_WORDS)
                    extract = self.extraction.run(
                        host, record, response.url, needs, body, content_type, media
                    )
                    return Reply(response, (await extract).signs)
        return Reply(response)

    def may_ask(self, host: HostQueue, url: str) -> bool:
        origin, exclude = origin_of(url), self.crawl.options.exclude
        is_barred = self.crawl.steering.pattern_against(url) or (exclude and exclude.search(url))
        return not is_barred and origin in host.rules and host.robots(origin).allows(url)

    async def ask(self, request: CrawlRequest, url: str) -> Reply | None:
        """None if no response came. The URL is of the request's site."""
        assert request.record
        try:
            response = await self.frontier.prerequisites.fetch(url, self.crawl.options.max_size)
        except FetchFailed:
            return None
        return await self.read(request.host, request.record, response)

    async def ask_for_no_page(self, request: CrawlRequest) -> Reply | None:
        url = f"{origin_of(request.url)}/{secrets.token_hex(12)}"
        return await self.ask(request, url) if self.may_ask(request.host, url) else None

    async def landing_keys(self, request: CrawlRequest) -> list[int]:
        """The keys of the URLs, less their queries, through which the origin's `/` redirects."""
        url: str | None = f"{origin_of(request.url)}/"
        keys: list[int] = []
        while url and site_of(host_of(url)) == request.host.site and len(keys) <= MAX_ROBOTS_HOPS:
            keys.append(landing_key(url))
            if keys[-1] == landing_key(request.url):
                break
            try:
                await self.frontier.robots.require_permission(url)
                if (reply := await self.ask(request, url)) is None:
                    break
                is_redirect = 300 <= reply.response.status < 400
                url = redirect_target(reply.response) if is_redirect else forward_of(reply)
            except FetchFailed:
                break
        return keys


def landing_key(url: str) -> int:
    return url_key(url.partition("?")[0].rstrip("/") + "/")
