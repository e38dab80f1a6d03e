"""Showing a fetched page to the browser, and keeping account of what it asks for."""

from typing import NamedTuple

from webcrawl.crawl.network import Network
from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.extract.html import parse_html
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.recent import RecentUrls
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.records import UrlId
from webcrawl.policy.urls import resolve, url_id
from webcrawl.processing.subresources import Subresources
from webcrawl.render.cache import Cache
from webcrawl.render.messages import Answer, Ask, Fetch, Rendered, RenderStopped

_MAX_USES = 2000


class Browsed(NamedTuple):
    """A rendered page. Without the option `assets`, the other fields are empty."""

    rendered: Rendered
    archived: set[str | None]  # the URLs whose replies to it are in the archive
    lacking: list[str]  # the others that it asked for
    new_code: set[str]  # archived scripts and styles that no recent page has used

    def assets_left(self, named: list[str]) -> list[str]:
        """What the frontier must fetch, given those that the markup names."""
        return [url for url in dict.fromkeys([*named, *self.lacking]) if url not in self.archived]


class Browsing:
    """One worker's use of the browser. Its pages share one cache."""

    def __init__(self, transaction: Transaction, network: Network, frontier: Frontier) -> None:
        self._crawl, self._network = transaction.crawl, network
        self._reschedule = frontier.politeness.reschedule
        self._cache = Cache(Subresources(self._crawl, frontier).fetch)
        self._recent_code = RecentUrls()

    async def browse(self, request: CrawlRequest, response: Exchange) -> Browsed:
        """Notes on the page's record what it used. Raises RenderFailed."""
        record, asks = request.record, dict[UrlId, Ask]()
        assert record

        async def fetch(ask: Ask) -> Answer:
            answer = await self._cache.fetch(ask._replace(page=record))
            if answer.archived_as:
                asks[answer.archived_as] = ask
            return answer

        rendered = await self._render(request, response, fetch)
        if not self._crawl.options.assets:
            return Browsed(rendered, set(), [], set())
        archived = {resolve(ask.url) for ask in asks.values() if ask.method == "GET"}
        asked = (url for url in map(resolve, rendered.assets) if url and url.startswith("http"))
        lacking = [url for url in asked if url not in archived]
        uses = dict.fromkeys([*asks, *map(url_id, lacking), *record.meta.uses])
        record.meta.uses = tuple(uses)[:_MAX_USES]
        new_code = self._recent_code.unseen([ask.url for ask in asks.values() if ask.is_code])
        return Browsed(rendered, archived, lacking, set(new_code))

    async def _render(self, request: CrawlRequest, response: Exchange, fetch: Fetch) -> Rendered:
        # The browser must read the bytes as we did, whatever their content type said.
        encoding = parse_html(request.body, response.content_type).encoding or "utf-8"
        headers = [header for header in response.headers if header[0] != "content-type"]
        headers.append(("content-type", f"{request.media_type}; charset={encoding}"))
        page, options = Answer(200, headers, request.body), self._crawl.options
        request.host.rendering += 1
        self._reschedule(request.host)
        try:
            return await self._network.renderer(options).render(request.url, page, fetch, options)
        except RenderStopped:
            raise Abandoned from None
        finally:
            request.host.rendering -= 1
            self._reschedule(request.host)
