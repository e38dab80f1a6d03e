"""Sending a fetched page through the browser, when `render` asks for that."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from webcrawl.extract.html import parse_html
from webcrawl.extract.media import HTML_TYPES
from webcrawl.extract.page import Page
from webcrawl.model.http import Exchange
from webcrawl.policy.urls import resolve
from webcrawl.render.cache import Cache
from webcrawl.render.messages import Answer, Rendered, RenderFailed, RenderStopped
from webcrawl.render.shells import Payoff, looks_like_shell, shown_chars
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.inbound.isolation import Unreadable
from webcrawl.worker.inbound.subresources import Subresources
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Abandoned, Ledger
from webcrawl.worker.network import Network
from webcrawl.worker.outbound.errands import Errands
from webcrawl.worker.outbound.site_rules import SiteRules
from webcrawl.worker.outbound.traffic import Traffic

logger = logging.getLogger(__name__)

RENDERED_TYPE = "text/html; charset=utf-8"

_SURELY_FULL_CHARS = 4000  # of main text; it spares most pages a second parse
_WORTHWHILE_CHARS = 50


class Rendering:
    def __init__(
        self,
        crawl: Crawl,
        network: Network,
        ledger: Ledger,
        traffic: Traffic,
        errands: Errands,
        site_rules: SiteRules,
    ) -> None:
        self._crawl = crawl
        self._network = network
        self._ledger = ledger
        self._traffic = traffic
        self._cache = Cache(Subresources(crawl, errands, site_rules).fetch)

    def is_wanted(self, job: Job, exchange: Exchange, page: Page) -> bool:
        mode = self._crawl.options.render
        if mode == "never" or job.media_type not in HTML_TYPES or exchange.protocol == "ftp":
            return False
        if mode == "always":
            return True
        if page.refresh or len(page.text) > _SURELY_FULL_CHARS:
            return False
        return looks_like_shell(job.body, exchange.content_type) and _payoff(job).wants_another()

    async def render(
        self, job: Job, exchange: Exchange, plain: Page, parse: Callable[[bytes], Awaitable[Page]]
    ) -> tuple[Page, bytes | None]:
        """The page after its scripts, with its HTML; or `plain` and None, if that failed."""
        try:
            html, destinations = await self._in_browser(job, exchange)
            shown = await parse(html)
        except (RenderFailed, Unreadable) as failure:
            logger.debug("Could not render %s: %s", job.url, failure)
            self._note(job, "render_failures", str(failure), has_paid=False)
            return plain, None
        found = [*shown.links, *filter(None, map(resolve, destinations)), *plain.links]
        links = list(dict.fromkeys(found))
        before = shown_chars(job.body, exchange.content_type)
        after = shown_chars(html, RENDERED_TYPE)
        has_paid = len(links) > len(set(plain.links)) or after > before + _WORTHWHILE_CHARS
        if after < before / 2 and before > 4 * _WORTHWHILE_CHARS:
            self._note(job, "render_failures", "its scripts emptied the page", has_paid=has_paid)
            return replace(plain, links=links), None
        self._note(job, "rendered", "", has_paid=has_paid)
        assets = list(dict.fromkeys([*plain.assets, *shown.assets]))
        # A script may add an opt-out or a nofollow, but can't take one back.
        return replace(shown, links=links, assets=assets, metas=plain.metas + shown.metas), html

    async def _in_browser(self, job: Job, exchange: Exchange) -> Rendered:
        # The browser must read the bytes as we did, whatever their label said.
        encoding = parse_html(job.body, exchange.content_type).encoding or "utf-8"
        headers = [header for header in exchange.headers if header[0] != "content-type"]
        headers.append(("content-type", f"{job.media_type}; charset={encoding}"))
        page, options = Answer(200, headers, job.body), self._crawl.options
        job.host.rendering += 1
        self._traffic.reschedule(job.host)
        try:
            renderer = self._network.renderer(options)
            return await renderer.render(job.url, page, self._cache.fetch, options)
        except RenderStopped:
            raise Abandoned from None
        finally:
            job.host.rendering -= 1
            self._traffic.reschedule(job.host)

    def _note(self, job: Job, tally: str, failure: str, *, has_paid: bool) -> None:
        self._ledger.batch.stats[tally] += 1
        _payoff(job).learn(has_paid=has_paid)
        self._ledger.save_host(job.host)
        if job.record:
            job.record.facts["render"] = failure or "rendered"


def _payoff(job: Job) -> Payoff:
    return Payoff(job.host.notes.setdefault("render", {}))
