"""The last look at a URL before it is fetched: its host's health, robots.txt, traps and budgets."""

from collections.abc import Callable, Coroutine

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.priority import POOR
from webcrawl.policy.traps import TrapStatus, pattern_of
from webcrawl.policy.urls import origin_of
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.intake.prioritising import Prioritiser
from webcrawl.worker.intake.seeding import LOGIN, Seeding
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.outbound.failures import Failures
from webcrawl.worker.outbound.shares import Shares
from webcrawl.worker.outbound.site_rules import SiteRules

# Runs work for a host in the background, and schedules the host again when it is done.
Background = Callable[[HeldHost, Coroutine[None, None, None]], None]

_BARREN_SITEMAPS = (100, 2000)  # in a row; between these, as many as the site may have pages


def is_new_page(record: UrlRecord) -> bool:
    return record.kind is Kind.PAGE and "visits" not in record.facts


class Screen:
    def __init__(
        self,
        crawl: Crawl,
        ledger: Ledger,
        shares: Shares,
        site_rules: SiteRules,
        failures: Failures,
        seeding: Seeding,
        prioritiser: Prioritiser,
        background: Background,
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._shares = shares
        self._site_rules = site_rules
        self._failures = failures
        self._seeding = seeding
        self._prioritiser = prioritiser
        self._background = background

    def refusal(self, host: HeldHost, now: float) -> FetchFailed | None:
        """A spider's own request is not set aside here, since its errback must be told."""
        record = host.urls[0]
        if "request" not in record.facts:
            return None
        origin = origin_of(record.url)
        if self._site_rules.has_robots(host, origin, now) and not host.robots(origin).allows(
            record.url
        ):
            return FetchFailed(Reason.ROBOTS, host.robots(origin).deciding_rule(record.url) or "")
        return self._failures.given_up_for(host, origin)

    def clears(self, host: HeldHost, now: float) -> bool:
        """Whether its first URL may be fetched. If not, that URL or the host is dealt with."""
        record = host.urls[0]
        origin = origin_of(record.url)
        if (
            self._is_over_budget(host, record)
            or self._failures.holds_back(host, origin, now)
            or self._lacks_login(host, origin, now)
        ):
            pass
        elif not self._site_rules.has_robots(host, origin, now):
            self._learn(host, origin, record)
        elif host.asks_too_much:
            asked = max(host.robots(known).crawl_delay or 0 for known in host.rules)
            host.park(Reason.CRAWL_DELAY, f"Crawl-delay: {asked:g}")
        elif not (robots := host.robots(origin)).allows(record.url):
            rule = robots.deciding_rule(record.url) or ""
            self._ledger.settle(host.urls.popleft(), State.REFUSED, Reason.ROBOTS, rule)
        elif not self._site_rules.has_all(host, origin, record):
            self._learn(host, origin, record)
        elif record.kind is Kind.SITEMAP and self._has_had_enough_sitemaps(host):
            detail = "the host's sitemaps kept listing no pages"
            self._ledger.settle(host.urls.popleft(), State.REFUSED, Reason.TRAP, detail)
        elif not self._is_cut_or_demoted(host, record):
            return True
        if host.parked or not host.urls:
            self._ledger.commit_soon()
        return False

    def _is_over_budget(self, host: HeldHost, record: UrlRecord) -> bool:
        """In a recrawl the host goes on with its revisits, so its new pages must make way."""
        if self._crawl.options.recrawl == "off" or not is_new_page(record):
            return False
        for budget, reason in zip(
            host.budgets, (Reason.PAGE_BUDGET, Reason.SITE_BUDGET), strict=True
        ):
            if self._shares.left(budget) <= 0:
                self._ledger.settle(host.urls.popleft(), State.PARKED, reason)
                return True
        return False

    def _has_had_enough_sitemaps(self, host: HeldHost) -> bool:
        enough = max(_BARREN_SITEMAPS[0], min(self._shares.site_limit(host), _BARREN_SITEMAPS[1]))
        return bool(host.notes.get("barren_sitemaps", 0) >= enough) and not host.urls[0].seed

    def _is_cut_or_demoted(self, host: HeldHost, record: UrlRecord) -> bool:
        if record.seed or not is_new_page(record):
            return False
        status, allowed = host.patterns.status(record.url), self._crawl.options.allow_traps
        if "listed" in record.facts or (allowed and allowed.search(record.url)):
            status = TrapStatus.SOUND
        if status is TrapStatus.CUT:
            detail = f"{pattern_of(record.url)} kept giving empty or duplicate pages"
            self._ledger.settle(host.urls.popleft(), State.REFUSED, Reason.TRAP, detail)
            return True
        health = host.health.get(origin_of(record.url))
        is_suspected = record.priority != POOR and (
            status is TrapStatus.DEMOTED
            or (health and health.failures and health.sets_back(pattern_of(record.url)))
        )
        if not is_suspected and not self._prioritiser.has_sunk(host, record):
            return False
        record.priority = POOR
        self._ledger.settle(host.urls.popleft(), State.QUEUED, record.reason)
        return True

    def _lacks_login(self, host: HeldHost, origin: str, now: float) -> bool:
        if origin in self._seeding.logins or LOGIN + origin not in self._crawl.values:
            return False
        if self._seeding.is_done:
            self._ledger.settle(host.urls.popleft(), State.PARKED, Reason.NEEDS_LOGIN)
        else:
            host.rest_until(now + 0.5)
        return True

    def _learn(self, host: HeldHost, origin: str, record: UrlRecord) -> None:
        async def learn() -> None:
            try:
                await self._site_rules.learn(host, origin, record)
            finally:
                host.learning = False

        host.learning = True
        self._background(host, learn())
