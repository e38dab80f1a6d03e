"""Sending a fetched page through the browser, when `render` asks for that."""

import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from webcrawl.crawl.network import Network
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.media import HTML_TYPES
from webcrawl.extract.page import Page
from webcrawl.extract.pool import Unreadable
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.host_state import RenderStats
from webcrawl.model.http import Exchange
from webcrawl.model.rendered import RENDERED_TYPE, Conversion
from webcrawl.policy.rendering import is_worth_rendering, note_render
from webcrawl.policy.urls import resolve_with_route
from webcrawl.processing.browsing import Browsing
from webcrawl.render.messages import RenderFailed
from webcrawl.render.shells import has_modules, scripted_kind, shown_chars

logger = logging.getLogger(__name__)

# These two spare most pages a second parse.
_SURELY_FULL_CHARS = 4000  # of main text
_MORE = re.compile(rb"(?:[Ll]oad|[Ss]how|[Vv]iew)[ _-]?[Mm]ore")
_WORTHWHILE_CHARS = 50
_Extract = Callable[[bytes, str, str], Awaitable[Page]]  # body, content type and media type


class Rendering:
    """Decides which pages need the browser, and merges what it shows with the plain page."""

    def __init__(self, transaction: Transaction, network: Network, frontier: Frontier) -> None:
        self._transaction, self._crawl = transaction, transaction.crawl
        self._browsing = Browsing(transaction, network, frontier)

    async def apply(
        self, request: CrawlRequest, response: Exchange, plain: Page, extract: _Extract
    ) -> tuple[Page, Conversion | None]:
        """The page after its scripts, with its HTML. That is None if the plain text stands."""
        mode = self._crawl.options.render
        if mode == "never" or request.media_type not in HTML_TYPES or response.protocol == "ftp":
            return plain, None
        if score := self._score_if_wanted(request, response, plain):
            return await self._render(request, response, plain, extract, score)
        if self._crawl.options.assets and not plain.refresh and b"<script" in request.body.lower():
            return await self._with_assets_of_scripts(request, response, plain), None
        return plain, None

    def _score_if_wanted(
        self, request: CrawlRequest, response: Exchange, page: Page
    ) -> RenderStats | None:
        """The host's score for this kind of page. Lists have their own, so shells don't suffer."""
        assert request.record
        stats = request.host.stats
        if self._crawl.options.render == "always" or "#" in request.url:
            return stats.render
        is_full = len(page.text) > _SURELY_FULL_CHARS and not _MORE.search(request.body)
        if page.refresh or is_full:
            return None
        if not (kind := scripted_kind(request.body, response.content_type)):
            return None
        score = stats.render if kind == "shell" else stats.render_lists
        # A page that was rendered once would seem changed if it now were not.
        was_rendered = request.record.meta.render == "rendered"
        return score if was_rendered or is_worth_rendering(score) else None

    async def _with_assets_of_scripts(
        self, request: CrawlRequest, response: Exchange, plain: Page
    ) -> Page:
        """A site's pages load much the same scripts, so a sample of them shows which."""
        assert request.record
        score = request.host.stats.render_samples
        if not (request.record.meta.uses or is_worth_rendering(score)):
            return plain
        self._transaction.save_host(request.host)
        try:
            browsed = await self._browsing.browse(request, response)
        except RenderFailed:
            note_render(score, has_paid=False)
            return plain
        note_render(score, has_paid=bool(browsed.new_code.difference(plain.assets)))
        return replace(plain, assets=browsed.assets_left(plain.assets))

    async def _render(
        self,
        request: CrawlRequest,
        response: Exchange,
        plain: Page,
        extract: _Extract,
        score: RenderStats,
    ) -> tuple[Page, Conversion | None]:
        assert request.record
        meta = request.record.meta
        try:
            browsed = await self._browsing.browse(request, response)
            html, destinations, _, limit = browsed.rendered
            shown = await extract(html, RENDERED_TYPE, "text/html")
        except (RenderFailed, Unreadable) as failure:
            logger.debug("Could not render %s: %s", request.url, failure)
            self._note(request, score, str(failure) or "failed", has_paid=False)
            return plain, None
        self._note_scroll_limit(request, limit)
        assets = browsed.assets_left([*plain.assets, *shown.assets])
        found = [*shown.links, *filter(None, map(resolve_with_route, destinations)), *plain.links]
        links = [url for url in dict.fromkeys(found) if url.startswith("http")]
        before = shown_chars(request.body, response.content_type)
        after = shown_chars(html, RENDERED_TYPE)
        has_paid = len(links) > len(set(plain.links)) or after > before + _WORTHWHILE_CHARS
        if after < before / 2 and before > 4 * _WORTHWHILE_CHARS:
            self._note(request, score, "its scripts emptied the page", has_paid=has_paid)
            return replace(plain, links=links, assets=assets), None
        self._note(request, score, "", has_paid=has_paid)
        meta.has_plain_text = before > 0 and after <= 2 * before
        # A script may add an opt-out or a nofollow, but can't take one back.
        metas, marks = plain.metas + shown.metas, plain.marks | shown.marks
        page = replace(shown, links=links, assets=assets, metas=metas, marks=marks)
        if not self._crawl.options.assets:
            return page, Conversion(html)
        # As it is installed, pywb can't run modules, so a page that they build would be blank.
        is_built = meta.is_shell and "#" not in request.url
        shows_html = is_built and has_modules(request.body, response.content_type)
        return page, Conversion(html, "html" if shows_html else "scripts")

    def _note_scroll_limit(self, request: CrawlRequest, limit: str | None) -> None:
        assert request.record
        meta, stats = request.record.meta, request.host.stats.render
        change = bool(limit) - bool(meta.scroll_limit)
        self._transaction.batch.stats["scroll_limits"] += change
        stats.scroll_limits += change
        stats.last_scroll_limit = f"{request.url}: {limit}" if limit else stats.last_scroll_limit
        meta.scroll_limit = limit

    def _note(
        self, request: CrawlRequest, score: RenderStats, failure: str, *, has_paid: bool
    ) -> None:
        self._transaction.batch.stats["render_failures" if failure else "rendered"] += 1
        note_render(score, has_paid=has_paid)
        self._transaction.save_host(request.host)
        if request.record:
            request.record.meta.render = failure or "rendered"
