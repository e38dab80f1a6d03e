"""Each hop of a redirect is a URL of its own, so it passes scope, robots.txt and the seen test."""

import logging
from dataclasses import dataclass

from msgspec.structs import replace

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.requeue import Requeuer
from webcrawl.frontier.url_filter import UrlFilter, filter_urls
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.cookies import with_cookies
from webcrawl.policy.priority import fixed_priority
from webcrawl.policy.redirects import MAX_HOPS, chain_after, redirect_target, redirected_request
from webcrawl.policy.scope import ADOPTED_SITE_PAGES, PrefixSource, seed_has_moved
from webcrawl.policy.urls import host_of, new_record, site_of

logger = logging.getLogger(__name__)


@dataclass
class Redirects:
    """Enqueues the next hop, which carries the chain so far and its cookies."""

    transaction: Transaction
    url_filter: UrlFilter
    requeuer: Requeuer

    def follow(self, record: UrlRecord, response: Exchange) -> Outcome:
        """Returns the outcome of the URL that redirected."""
        meta, chain, cookies = record.meta, chain_after(record), record.meta.cookies
        meta.chain, meta.cookies = (), ()
        try:
            url = redirect_target(response)
        except FetchFailed as failure:
            return Outcome(State.DEAD, failure.reason, failure.detail)
        if chain is None:
            return Outcome(State.DEAD, Reason.TOO_MANY_REDIRECTS, f"{MAX_HOPS} hops")

        hop = self._hop(record, url, chain, response.status)
        set_cookies = response.header_values("set-cookie")
        hop.meta.cookies = with_cookies(cookies, record.url, set_cookies, response.started)
        if hop.id == record.id:
            _repeat_as(record, hop)
            return Outcome(State.QUEUED, hop.reason)
        meta.target = url
        self.url_filter.enqueue(hop)
        # A detour for a cookie comes back to a known URL. On a revisit, all its hops are known.
        if hop.key in chain or (meta.visits and not meta.visits.gone):
            self.requeuer.revise([hop.id], lambda known: _known_hop(known, hop))
        return Outcome(State.DONE, Reason.REDIRECTED, f"HTTP {response.status}")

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
        if old.request is not None:
            meta.request = redirected_request(old.request, record.url, url, status)
        hop = new_record(url, Reason.REDIRECT_TARGET, record.depth, parent=record.id, meta=meta)
        hop.kind = record.kind
        if meta.seed:
            crawl, new_prefixes = self.transaction.crawl, self.transaction.batch.prefixes
            if filter_urls(crawl, [hop], new_prefixes) == [Reason.OUT_OF_SCOPE]:
                self._leave_scope(meta.seed, hop)
            elif crawl.options.scope == "web" and seed_has_moved(meta.seed, hop.url):
                self.url_filter.widen_scope(hop.url, PrefixSource.ADOPTED)  # trusted like the seed
        elif site_of(hop.host) == site_of(record.host):
            meta.invited_by = old.invited_by
        return hop

    def _leave_scope(self, seed: str, hop: UrlRecord) -> None:
        if not seed_has_moved(seed, hop.url):
            hop.meta.invited_by = seed
            logger.info("The seed %s redirects to %s; only that page is taken.", seed, hop.url)
            return
        self.url_filter.widen_scope(hop.url, PrefixSource.ADOPTED)
        limit = f", for up to {ADOPTED_SITE_PAGES:,} pages unless it is made a seed"
        limit = "" if site_of(hop.host) == site_of(host_of(seed)) else limit
        logger.info("The seed %s redirects to %s; the crawl goes on there%s.", seed, hop.url, limit)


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
    record.meta.seed, record.meta.request = new.seed or old.seed, new.request
    record.meta.invited_by = new.invited_by or old.invited_by
