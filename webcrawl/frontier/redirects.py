"""Each hop of a redirect is a URL of its own, so it passes scope, robots.txt and the seen test."""

import logging
from dataclasses import dataclass

from msgspec.structs import replace

from webcrawl.archive.warc import digest_of
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.cookies import Cookies
from webcrawl.frontier.detours import Detours
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.requeue import Requeuer
from webcrawl.frontier.url_filter import UrlFilter, filter_urls
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import NOT_THE_PAGE, Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Detour, UrlMeta
from webcrawl.policy.judging import wall_at
from webcrawl.policy.priority import fixed_priority
from webcrawl.policy.redirects import (
    MAX_HOPS,
    chain_after,
    is_temporary,
    redirect_target,
    redirected_request,
)
from webcrawl.policy.referers import referer_for
from webcrawl.policy.scope import (
    ADOPTED_SITE_PAGES,
    PrefixSource,
    has_way_back,
    is_front_page,
    seed_has_moved,
)
from webcrawl.policy.urls import host_of, new_record, path_of, route_in, site_of

logger = logging.getLogger(__name__)


@dataclass
class Redirects:
    """Archives a redirect and enqueues the next hop, which carries the chain so far."""

    transaction: Transaction
    url_filter: UrlFilter
    requeuer: Requeuer
    detours: Detours
    cookies: Cookies

    def follow(self, request: CrawlRequest, response: Exchange, forward: str | None) -> Outcome:
        """The outcome of the URL that redirected: by its status, or else as a stub to `forward`."""
        record = request.record
        assert record
        outcome, visits = self._follow(request, record, response, forward), record.meta.visits
        is_turned_away = record.meta.detour or outcome.reason in NOT_THE_PAGE
        if visits and not visits.gone and is_turned_away:
            if record.meta.detour:
                record.meta.detour.is_unarchived = True
        elif response.protocol != "ftp" and record.kind is not Kind.SITEMAP:
            self.transaction.add_capture(
                record, response, digest_of(response.body), request.media_type
            )
        return outcome

    def _follow(
        self, request: CrawlRequest, record: UrlRecord, response: Exchange, forward: str | None
    ) -> Outcome:
        meta, chain, now = record.meta, chain_after(record), round(self.transaction.crawl.now(), 3)
        is_hop = bool(meta.chain or meta.sets_cookies) or is_front_page(record.url)
        meta.sets_cookies = request.cookies_set if is_hop else ()
        meta.chain, meta.cookies, meta.checked = (), (), now
        try:
            url = (forward or redirect_target(response)) + route_in(record.url)
        except FetchFailed as failure:
            return Outcome(State.DEAD, failure.reason, failure.detail)
        if chain is None:
            return Outcome(State.DEAD, Reason.TOO_MANY_REDIRECTS, f"{MAX_HOPS} hops")

        status = 303 if forward else response.status
        hop = self._hop(record, url, chain, status)
        if hop.host != record.host and site_of(hop.host) == request.host.site:
            hop.meta.cookies = self.cookies.shared_by(request.host)
        if hop.id == record.id:
            _repeat_as(record, hop)
            return Outcome(State.QUEUED, hop.reason)
        meta.target = url
        self.url_filter.enqueue(hop)
        # A detour for a cookie comes back to a known URL. On a revisit, all its hops are known.
        if hop.key in chain or (meta.visits and not meta.visits.gone):
            self.requeuer.revise([hop.id], lambda known: _known_hop(known, hop))
        detail = "its markup" if forward else f"HTTP {status}"
        if hop.key in chain or not _may_be_detour(record, url, status):
            return Outcome(State.DONE, Reason.REDIRECTED, detail)
        meta.detour = Detour(now, detail, request.cookies_held or ())
        return self.detours.look(request.host, record)

    def adopt(self, seed: str, url: str) -> None:
        """The seed has moved to the site of `url`, and the crawl goes on there."""
        self.url_filter.widen_scope(url, PrefixSource.ADOPTED)
        if self.transaction.crawl.options.scope != "web":
            limit = f", for up to {ADOPTED_SITE_PAGES:,} pages unless it is made a seed"
            limit = "" if site_of(host_of(url)) == site_of(host_of(seed)) else limit
            logger.info("The seed %s redirects to %s; the crawl goes on there%s.", seed, url, limit)

    def follow_refresh(self, record: UrlRecord, url: str) -> None:
        """A seed may move by a meta refresh too. On other pages that is just a link."""
        if record.seed_url and (chain := chain_after(record)):
            hop = self._hop(record, url, chain, 303)
            hop.depth += 1
            self.url_filter.enqueue(hop)

    def _hop(self, record: UrlRecord, url: str, chain: tuple[int, ...], status: int) -> UrlRecord:
        old = record.meta
        meta = UrlMeta(seed=record.seed_url, chain=chain, barren_parent=old.barren_parent)
        meta.lastmod, meta.nesting = old.lastmod, old.nesting
        meta.is_from_non_page, meta.is_guess = old.is_from_non_page, old.is_guess
        meta.variant_parent = old.variant_parent if host_of(url) == record.host else None
        meta.referer = old.referer and referer_for(old.referer, url)
        if old.request is not None:
            meta.request = redirected_request(old.request, record.url, url, status)
        hop = new_record(url, Reason.REDIRECT_TARGET, record.depth, parent=record.id, meta=meta)
        hop.kind = record.kind
        if meta.seed:
            crawl, new_prefixes = self.transaction.crawl, self.transaction.batch.prefixes
            if filter_urls(crawl, [hop], new_prefixes) == [Reason.OUT_OF_SCOPE]:
                self._leave_scope(meta.seed, hop)
            elif crawl.options.scope == "web" and seed_has_moved(meta.seed, hop.url):
                self.adopt(meta.seed, hop.url)  # trusted like the seed
        elif site_of(hop.host) == site_of(record.host):
            meta.invited_by = old.invited_by
        return hop

    def _leave_scope(self, seed: str, hop: UrlRecord) -> None:
        if seed_has_moved(seed, hop.url):
            self.adopt(seed, hop.url)
        else:  # `processing/landing.py` may yet find that it is that site's front page
            hop.meta.invited_by = seed


def _may_be_detour(record: UrlRecord, url: str, status: int) -> bool:
    """A redirect to another spelling of the same path is a move, and so is a permanent one."""
    if record.kind is not Kind.PAGE or record.is_spider_request:
        return False
    if wall_at(url) and has_way_back(url):
        return True
    is_elsewhere = path_of(url).rstrip("/") != path_of(record.url).rstrip("/")
    has_token = record.meta.document is not None and "?" in url  # worth care, with a text at stake
    return is_temporary(status) and (is_elsewhere or has_token)


def _known_hop(known: UrlRecord, hop: UrlRecord) -> UrlRecord | None:
    if known.reason not in (Reason.REDIRECTED, Reason.REVISIT) or known.state is State.LEASED:
        return None
    _repeat_as(again := replace(known, state=State.QUEUED, reason=hop.reason), hop)
    return again


def _repeat_as(record: UrlRecord, hop: UrlRecord) -> None:
    """A chain has come back to one of its own URLs, which keeps its history and is asked again."""
    old, new = record.meta, hop.meta
    record.url, record.priority = hop.url, fixed_priority(hop) or 0
    record.meta = replace(old, chain=new.chain, cookies=new.cookies, target=None, detail="")
    record.meta.detour = None
    record.meta.seed, record.meta.request = new.seed or old.seed, new.request
    record.meta.invited_by = new.invited_by or old.invited_by
