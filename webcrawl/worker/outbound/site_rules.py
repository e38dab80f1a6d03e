"""Reading an origin's robots.txt and its TDMRep file, before its first page and again each day."""

import logging
from collections.abc import Callable
from typing import Any

from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.cookies import Jar, with_cookies
from webcrawl.policy.optouts import TDMREP_PATH, parse_tdmrep
from webcrawl.policy.retry import Blame, blame_for, status_failure
from webcrawl.policy.robots import robots_text
from webcrawl.policy.urls import host_of, origin_of, resolve
from webcrawl.store.protocol import Fenced, StoreUnavailable
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.passes import PASS_STARTED
from webcrawl.worker.hosts import HeldHost, Postponed
from webcrawl.worker.intake.admission import Admission, new_record
from webcrawl.worker.intake.redirects import redirect_target
from webcrawl.worker.ledger import Abandoned, Ledger
from webcrawl.worker.outbound.errands import Errands
from webcrawl.worker.outbound.failures import Failures

logger = logging.getLogger(__name__)

_FRESH_SECONDS = 86_400
_MAX_HOPS = 5  # RFC 9309, 2.3.1.2
_MAX_DOWNLOAD = 16_000_000  # only the start is parsed
_MAX_SITEMAPS = 5000


class SiteRules:
    def __init__(
        self,
        crawl: Crawl,
        ledger: Ledger,
        admission: Admission,
        errands: Errands,
        failures: Failures,
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._admission = admission
        self._errands = errands
        self._failures = failures

    def has_robots(self, host: HeldHost, origin: str, now: float) -> bool:
        stale_before = max(now - _FRESH_SECONDS, float(self._crawl.values.get(PASS_STARTED, 0)))
        return origin in host.rules and host.rules[origin]["read_at"] > stale_before

    def has_all(self, host: HeldHost, origin: str, record: UrlRecord) -> bool:
        """Given robots.txt. Assets and a spider's own requests need no more than that."""
        is_crawled = record.kind is not Kind.ASSET and "request" not in record.facts
        return not is_crawled or "tdmrep" in host.rules[origin]

    async def learn(self, host: HeldHost, origin: str, record: UrlRecord) -> None:
        """Read the next thing that the record's fetch needs. A failure is the origin's."""
        try:
            if self.has_robots(host, origin, self._crawl.store.now()):
                await self._read_tdmrep(host, origin)
                self._offer_sitemaps(host, origin, record)
                return
            await self._ensure_robots(host, origin)
        except Postponed:
            host.make_way(self._crawl.store.now())
        except FetchFailed as failure:
            self._failed(host, origin, failure)
        except (Abandoned, CrawlError, Fenced, StoreUnavailable):
            raise
        except Exception as error:  # one site's reply must not end the crawl
            logger.exception("Unexpected error with the rules of %s", origin)
            self._failed(host, origin, FetchFailed(Reason.ROBOTS_UNREACHABLE, repr(error)))

    def _failed(self, host: HeldHost, origin: str, failure: FetchFailed) -> None:
        if failure.reason in (Reason.PRIVATE_ADDRESS, Reason.DROPPED):
            self._refuse_queued(host, origin, failure)
        elif host.parked not in (Reason.BLOCKED, Reason.PAUSED):
            self._ledger.batch.stats["failures"] += 1
            self._failures.origin_failed(host, origin, failure)

    async def require_permission(self, url: str) -> None:
        """For a request that doesn't come from a back queue. Raises FetchFailed."""
        origin = origin_of(url)
        host = await self._errands.host(host_of(url))
        host.open_jobs += 1  # keeps it held
        try:
            await self._ensure_robots(host, origin)
        finally:
            host.open_jobs -= 1
        if host.asks_too_much:
            raise FetchFailed(Reason.CRAWL_DELAY)
        if not host.robots(origin).allows(url):
            raise FetchFailed(Reason.ROBOTS, host.robots(origin).deciding_rule(url) or "")

    async def _ensure_robots(self, host: HeldHost, origin: str) -> None:
        async with host.asking:
            if not self.has_robots(host, origin, self._crawl.store.now()):
                await self._read_robots(host, origin)

    async def _read_robots(self, host: HeldHost, origin: str) -> None:
        """Raises FetchFailed when it is unreachable, which allows nothing."""
        exchange = await self._follow(f"{origin}/robots.txt", lambda _: True)
        text = ""
        if exchange and (failure := status_failure(exchange.status)):
            if blame_for(failure) is not Blame.FINAL:
                raise FetchFailed(Reason.ROBOTS_UNREACHABLE, f"HTTP {exchange.status}")
        elif exchange:
            try:
                text = robots_text(_body_of(exchange))
            except (BadEncoding, BodyTooLarge) as error:
                raise FetchFailed(Reason.ROBOTS_UNREACHABLE, str(error)) from error
        rules = {"robots": text, "read_at": self._crawl.store.now()}
        self._set(host, origin, rules)
        if exchange and exchange.url == f"{origin_of(exchange.url)}/robots.txt":
            # As from HTTP to HTTPS, or to www: it is that origin's own file too.
            final = origin_of(exchange.url)
            its_host = await self._errands.host(host_of(exchange.url))
            if not self.has_robots(its_host, final, self._crawl.store.now()):
                self._set(its_host, final, dict(rules))
        health = host.health_of(origin)
        health.answered = True
        if health.reason == Reason.ROBOTS_UNREACHABLE or not health.failing_urls:
            health.recover()
        if host.crawl_delay > host.delay:
            self._ledger.commit_now()  # so that a restart knows how long to rest

    async def _read_tdmrep(self, host: HeldHost, origin: str) -> None:
        def is_allowed(url: str) -> bool:
            known = origin_of(url) in host.rules and url.endswith(TDMREP_PATH)
            return known and host.robots(origin_of(url)).allows(url)

        found: list[Any] = []
        try:
            exchange = await self._follow(origin + TDMREP_PATH, is_allowed)
            if exchange and exchange.status == 200:
                found = parse_tdmrep(_body_of(exchange))
        except (BadEncoding, BodyTooLarge):
            pass
        except FetchFailed as failure:
            if (
                blame_for(failure.reason) is Blame.HOST
                or host.parked
                or isinstance(failure, Postponed)
            ):
                raise
        self._set(host, origin, host.rules[origin] | {"tdmrep": found})

    async def _follow(self, first: str, is_allowed: Callable[[str], bool]) -> Exchange | None:
        """None if the redirects lead nowhere that we may go."""
        url: str | None = first
        cookies: Jar = []
        for hop in range(_MAX_HOPS + 1):
            if url is None or not is_allowed(url):
                break
            try:
                exchange = await self._errands.fetch(url, _MAX_DOWNLOAD, cookies)
            except FetchFailed as failure:
                if hop and failure.reason is Reason.PRIVATE_ADDRESS:
                    break
                if failure.partial is None or failure.partial.status < 300:
                    raise _as_the_origins(failure, hop) from None
                exchange = failure.partial  # its body doesn't matter
            if not 300 <= exchange.status < 400:
                return exchange
            set_cookies = exchange.header_values("set-cookie")
            cookies = with_cookies(cookies, url, set_cookies, exchange.started)
            url = redirect_target(exchange)
        return None

    def _set(self, host: HeldHost, origin: str, rules: dict[str, Any]) -> None:
        host.set_rules(origin, rules)
        self._ledger.save_host(host)

    def _offer_sitemaps(self, host: HeldHost, origin: str, record: UrlRecord) -> None:
        if "invited" in record.facts:  # we came for one URL, not for the site
            return
        for line in host.robots(origin).sitemaps[:_MAX_SITEMAPS]:
            if url := resolve(line, f"{origin}/robots.txt"):
                facts = {"invited": f"{origin}/robots.txt"}
                sitemap = new_record(url, Reason.IN_ROBOTS, 1, kind=Kind.SITEMAP, facts=facts)
                self._admission.offer(sitemap)

    def _refuse_queued(self, host: HeldHost, origin: str, failure: FetchFailed) -> None:
        for record in [record for record in host.urls if origin_of(record.url) == origin]:
            host.urls.remove(record)
            self._ledger.settle(record, State.REFUSED, failure.reason, failure.detail)
        self._ledger.commit_soon()


def _as_the_origins(failure: FetchFailed, hop: int) -> FetchFailed:
    is_about_the_file = hop or failure.partial or failure.reason is Reason.TOO_LARGE
    if is_about_the_file and not isinstance(failure, Postponed):
        return FetchFailed(Reason.ROBOTS_UNREACHABLE, str(failure))
    return failure


def _body_of(exchange: Exchange) -> bytes:
    return decompress(exchange.body, exchange.content_encoding, _MAX_DOWNLOAD)
