"""Sending a fetched page through the browser, when `render` asks for that."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from webcrawl.crawl.network import Network
from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.extract.html import parse_html
from webcrawl.extract.media import HTML_TYPES
from webcrawl.extract.page import Page
from webcrawl.extract.pool import Unreadable
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.policy.rendering import is_worth_rendering, note_render
from webcrawl.policy.urls import resolve
from webcrawl.processing.subresources import Subresources
from webcrawl.render.cache import Cache
from webcrawl.render.messages import Answer, Rendered, RenderFailed, RenderStopped
from webcrawl.render.shells import looks_like_shell, shown_chars

logger = logging.getLogger(__name__)

RENDERED_TYPE = "text/html; charset=utf-8"

_SURELY_FULL_CHARS = 4000  # of main text; it spares most pages a second parse
_WORTHWHILE_CHARS = 50
_Extract = Callable[[bytes, str, str], Awaitable[Page]]  # body, content type and media type


class Rendering:
    """Decides which pages need the browser, and merges what it shows with the plain page."""

    def __init__(self, transaction: Transaction, network: Network, frontier: Frontier) -> None:
        self._transaction, self._crawl, self._network = transaction, transaction.crawl, network
        self._reschedule = frontier.politeness.reschedule
        self._cache = Cache(Subresources(self._crawl, frontier).fetch)

    def is_wanted(self, request: CrawlRequest, response: Exchange, page: Page) -> bool:
        mode = self._crawl.options.render
        if mode == "never" or request.media_type not in HTML_TYPES or response.protocol == "ftp":
            return False
        if mode == "always":
            return True
        if page.refresh or len(page.text) > _SURELY_FULL_CHARS:
            return False
        is_shell = looks_like_shell(request.body, response.content_type)
        return is_shell and is_worth_rendering(request.host.stats.render)

    async def render(
        self, request: CrawlRequest, response: Exchange, plain: Page, extract: _Extract
    ) -> tuple[Page, bytes | None]:
        """The page after its scripts, with its HTML; or `plain` and None, if that failed."""
        try:
            html, destinations = await self._in_browser(request, response)
            shown = await extract(html, RENDERED_TYPE, "text/html")
        except (RenderFailed, Unreadable) as failure:
            logger.debug("Could not render %s: %s", request.url, failure)
            self._note(request, str(failure) or "failed", has_paid=False)
            return plain, None
        found = [*shown.links, *filter(None, map(resolve, destinations)), *plain.links]
        links = list(dict.fromkeys(found))
        before = shown_chars(request.body, response.content_type)
        after = shown_chars(html, RENDERED_TYPE)
        has_paid = len(links) > len(set(plain.links)) or after > before + _WORTHWHILE_CHARS
        if after < before / 2 and before > 4 * _WORTHWHILE_CHARS:
            self._note(request, "its scripts emptied the page", has_paid=has_paid)
            return replace(plain, links=links), None
        self._note(request, "", has_paid=has_paid)
        assets = list(dict.fromkeys([*plain.assets, *shown.assets]))
        # A script may add an opt-out or a nofollow, but can't take one back.
        metas, marks = plain.metas + shown.metas, plain.marks | shown.marks
        return replace(shown, links=links, assets=assets, metas=metas, marks=marks), html

    async def _in_browser(self, request: CrawlRequest, response: Exchange) -> Rendered:
        # The browser must read the bytes as we did, whatever their content type said.
        encoding = parse_html(request.body, response.content_type).encoding or "utf-8"
        headers = [header for header in response.headers if header[0] != "content-type"]
        headers.append(("content-type", f"{request.media_type}; charset={encoding}"))
        page, options = Answer(200, headers, request.body), self._crawl.options
        request.host.rendering += 1
        self._reschedule(request.host)
        try:
            renderer = self._network.renderer(options)
            return await renderer.render(request.url, page, self._cache.fetch, options)
        except RenderStopped:
            raise Abandoned from None
        finally:
            request.host.rendering -= 1
            self._reschedule(request.host)

    def _note(self, request: CrawlRequest, failure: str, *, has_paid: bool) -> None:
        self._transaction.batch.stats["render_failures" if failure else "rendered"] += 1
        note_render(request.host.stats.render, has_paid=has_paid)
        self._transaction.save_host(request.host)
        if request.record:
            request.record.meta.render = failure or "rendered"
