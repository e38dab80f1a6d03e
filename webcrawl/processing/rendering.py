"""Sending a fetched page through the browser, when `render` asks for that."""

import logging
import re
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
from webcrawl.model.records import UrlId
from webcrawl.model.rendered import RENDERED_TYPE, Conversion
from webcrawl.policy.rendering import is_worth_rendering, note_render
from webcrawl.policy.urls import resolve, resolve_with_route, url_id
from webcrawl.processing.subresources import Subresources
from webcrawl.render.cache import Cache
from webcrawl.render.messages import Answer, Ask, Rendered, RenderFailed, RenderStopped
from webcrawl.render.shells import has_modules, needs_scripts, shown_chars

logger = logging.getLogger(__name__)

# These two spare most pages a second parse.
_SURELY_FULL_CHARS = 4000  # of main text
_MORE = re.compile(rb"(?:[Ll]oad|[Ss]how|[Vv]iew)[ _-]?[Mm]ore")
_MAX_USES = 2000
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
        if mode == "always" or "#" in request.url:
            return True
        is_full = len(page.text) > _SURELY_FULL_CHARS and not _MORE.search(request.body)
        if page.refresh or is_full:
            return False
        is_scripted = needs_scripts(request.body, response.content_type)
        return is_scripted and is_worth_rendering(request.host.stats.render)

    async def render(
        self, request: CrawlRequest, response: Exchange, plain: Page, extract: _Extract
    ) -> tuple[Page, Conversion | None]:
        """The page after its scripts, with its HTML; or `plain` and None, if that failed."""
        archived: dict[UrlId, Ask] = {}
        try:
            html, destinations, asked, limit = await self._in_browser(request, response, archived)
            shown = await extract(html, RENDERED_TYPE, "text/html")
        except (RenderFailed, Unreadable) as failure:
            logger.debug("Could not render %s: %s", request.url, failure)
            self._note(request, str(failure) or "failed", has_paid=False)
            return plain, None
        self._note_scroll_limit(request, limit)
        assets = self._assets_left(request, [*plain.assets, *shown.assets], asked, archived)
        found = [*shown.links, *filter(None, map(resolve_with_route, destinations)), *plain.links]
        links = [url for url in dict.fromkeys(found) if url.startswith("http")]
        before = shown_chars(request.body, response.content_type)
        after = shown_chars(html, RENDERED_TYPE)
        has_paid = len(links) > len(set(plain.links)) or after > before + _WORTHWHILE_CHARS
        if after < before / 2 and before > 4 * _WORTHWHILE_CHARS:
            self._note(request, "its scripts emptied the page", has_paid=has_paid)
            return replace(plain, links=links, assets=assets), None
        self._note(request, "", has_paid=has_paid)
        # A script may add an opt-out or a nofollow, but can't take one back.
        metas, marks = plain.metas + shown.metas, plain.marks | shown.marks
        page = replace(shown, links=links, assets=assets, metas=metas, marks=marks)
        if not self._crawl.options.assets:
            return page, Conversion(html)
        # As it is installed, pywb can't run modules, so a page that they build would be blank.
        is_built = after > 2 * before and "#" not in request.url
        shows_html = is_built and has_modules(request.body, response.content_type)
        return page, Conversion(html, "html" if shows_html else "scripts")

    async def _in_browser(
        self, request: CrawlRequest, response: Exchange, archived: dict[UrlId, Ask]
    ) -> Rendered:
        async def fetch(ask: Ask) -> Answer:
            answer = await self._cache.fetch(ask._replace(page=request.record))
            if answer.archived_as:
                archived[answer.archived_as] = ask
            return answer

        # The browser must read the bytes as we did, whatever their content type said.
        encoding = parse_html(request.body, response.content_type).encoding or "utf-8"
        headers = [header for header in response.headers if header[0] != "content-type"]
        headers.append(("content-type", f"{request.media_type}; charset={encoding}"))
        page, options = Answer(200, headers, request.body), self._crawl.options
        request.host.rendering += 1
        self._reschedule(request.host)
        try:
            renderer = self._network.renderer(options)
            return await renderer.render(request.url, page, fetch, options)
        except RenderStopped:
            raise Abandoned from None
        finally:
            request.host.rendering -= 1
            self._reschedule(request.host)

    def _assets_left(
        self, request: CrawlRequest, named: list[str], asked: list[str], archived: dict[UrlId, Ask]
    ) -> list[str]:
        """What the frontier must fetch, since the browser's requests did not archive it."""
        if not (self._crawl.options.assets and request.record):
            return []
        held = {resolve(ask.url) for ask in archived.values() if ask.method == "GET"}
        unnamed = [url for url in map(resolve, asked) if url and url not in held and url[0] == "h"]
        uses = dict.fromkeys([*archived, *map(url_id, unnamed), *request.record.meta.uses])
        request.record.meta.uses = tuple(uses)[:_MAX_USES]
        return [url for url in dict.fromkeys([*named, *unnamed]) if url not in held]

    def _note_scroll_limit(self, request: CrawlRequest, limit: str | None) -> None:
        assert request.record
        meta, stats = request.record.meta, request.host.stats.render
        change = bool(limit) - bool(meta.scroll_limit)
        self._transaction.batch.stats["scroll_limits"] += change
        stats.scroll_limits += change
        stats.last_scroll_limit = f"{request.url} at {limit}" if limit else stats.last_scroll_limit
        meta.scroll_limit = limit

    def _note(self, request: CrawlRequest, failure: str, *, has_paid: bool) -> None:
        self._transaction.batch.stats["render_failures" if failure else "rendered"] += 1
        note_render(request.host.stats.render, has_paid=has_paid)
        self._transaction.save_host(request.host)
        if request.record:
            request.record.meta.render = failure or "rendered"
