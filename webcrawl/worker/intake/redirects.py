"""Each hop of a redirect is a URL of its own, so it passes scope, robots.txt and the seen set."""

import logging
from dataclasses import replace

from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.policy.cookies import with_cookies
from webcrawl.policy.priority import priority_of
from webcrawl.policy.scope import ADOPTED_SITE_PAGES, PrefixSource, seed_has_moved
from webcrawl.policy.urls import host_of, resolve_header, site_of
from webcrawl.store.protocol import Revision
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.intake.admission import Admission, judge, new_record
from webcrawl.worker.ledger import Ledger

logger = logging.getLogger(__name__)

MAX_HOPS = 20  # as in browsers
_TRAVELLING_FACTS = ("seed", "via", "lastmod", "nesting", "request")


def redirect_target(exchange: Exchange) -> str | None:
    location = exchange.header("location")
    return None if location is None else resolve_header(location, exchange.url)


def seed_behind(record: UrlRecord) -> str | None:
    """The seed that this URL is, or that redirected to it."""
    return record.url if record.seed else record.facts.get("seed")


class Redirects:
    def __init__(self, crawl: Crawl, ledger: Ledger, admission: Admission) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._admission = admission

    def follow(self, record: UrlRecord, exchange: Exchange) -> None:
        url = redirect_target(exchange)
        chain = [*record.facts.pop("chain", []), record.key]
        cookies = record.facts.pop("cookies", [])
        if url is None:
            detail = f"HTTP {exchange.status} to {exchange.header('location') or 'nowhere'}"
            self._ledger.settle(record, State.DEAD, Reason.BAD_REDIRECT, detail)
            return
        if len(chain) > MAX_HOPS:
            self._ledger.settle(record, State.DEAD, Reason.TOO_MANY_REDIRECTS, f"{MAX_HOPS} hops")
            return

        hop = self._hop(record, url)
        if "request" in hop.facts and exchange.status not in (307, 308):
            hop.facts["request"] = _as_get(hop.facts["request"])
        hop.facts["chain"] = chain
        set_cookies = exchange.header_values("set-cookie")
        if cookies := with_cookies(cookies, record.url, set_cookies, exchange.started):
            hop.facts["cookies"] = cookies
        self._ledger.commit_soon()
        if hop.id == record.id:
            again = _once_more(record, hop)
            self._ledger.settle(again, State.QUEUED, again.reason)
            return
        is_detour = "visits" in record.facts and "gone" not in record.facts["visits"]
        record.facts["target"] = url
        self._ledger.settle(record, State.DONE, Reason.REDIRECTED, f"HTTP {exchange.status}")
        self._admission.offer(hop)
        # On a revisit, the hops of a detour for a cookie are all known already.
        if hop.key in chain or is_detour:
            for known in self._crawl.store.find_urls([hop.id]).values():
                if (
                    known.reason in (Reason.REDIRECTED, Reason.REVISIT)
                    and known.state is not State.LEASED
                ):
                    again = _once_more(known, hop)
                    self._ledger.batch.revisions.append(Revision(known.state, known.reason, again))

    def follow_refresh(self, record: UrlRecord, url: str) -> None:
        """A seed may move by a meta refresh too. On other pages that is just a link."""
        hops = record.facts.get("chain", [])
        if seed_behind(record) and len(hops) < MAX_HOPS:
            hop = self._hop(record, url)
            hop.depth += 1
            hop.facts["chain"] = [*hops, record.key]
            self._admission.offer(hop)

    def _hop(self, record: UrlRecord, url: str) -> UrlRecord:
        facts = {name: record.facts[name] for name in _TRAVELLING_FACTS if name in record.facts}
        hop = new_record(url, Reason.REDIRECT_TARGET, record.depth, parent=record.id, facts=facts)
        hop.kind = record.kind
        if seed := seed_behind(record):
            facts["seed"] = seed
            if judge(self._crawl, [hop], self._ledger.batch.prefixes) == [Reason.OUT_OF_SCOPE]:
                self._leave_scope(seed, hop)
        elif "invited" in record.facts and site_of(hop.host) == site_of(record.host):
            facts["invited"] = record.facts["invited"]
        return hop

    def _leave_scope(self, seed: str, hop: UrlRecord) -> None:
        if not seed_has_moved(seed, hop.url):
            hop.facts["invited"] = seed
            logger.info("The seed %s redirects to %s; only that page is taken.", seed, hop.url)
            return
        self._admission.widen_scope(hop.url, PrefixSource.ADOPTED)
        limit = f", for up to {ADOPTED_SITE_PAGES:,} pages unless it is made a seed"
        is_same_site = site_of(hop.host) == site_of(host_of(seed))
        logger.info(
            "The seed %s redirects to %s; the crawl goes on there%s.",
            seed,
            hop.url,
            "" if is_same_site else limit,
        )


def _once_more(record: UrlRecord, hop: UrlRecord) -> UrlRecord:
    """A hop back into its own chain, usually with a new cookie."""
    facts = {
        name: value for name, value in record.facts.items() if name not in ("target", "detail")
    }
    return replace(
        record,
        url=hop.url,
        state=State.QUEUED,
        reason=hop.reason,
        priority=priority_of(hop),
        facts=facts | hop.facts,
    )


def _as_get(request: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in request.items() if name not in ("method", "body")}
