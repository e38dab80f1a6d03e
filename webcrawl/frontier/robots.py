"""Fetching an origin's rules, before its first page and again each day.

The rules are robots.txt, and then tdmrep.json, which can reserve pages from text mining. While
either file fails, the origin backs off and none of its pages is fetched.
"""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from msgspec.structs import replace

from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.extract.compression import decoded_body
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.leases import Postponed
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.preconditions import has_fresh_robots
from webcrawl.frontier.prerequisites import Prerequisites
from webcrawl.frontier.retries import Retries
from webcrawl.frontier.unqueued import UnqueuedReplies
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.frontier.www import WwwFallback
from webcrawl.model import CrawlError
from webcrawl.model.host_state import OriginRules
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import STEERED, Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.cookies import Jar, with_cookies
from webcrawl.policy.health import recover
from webcrawl.policy.redirects import MAX_ROBOTS_HOPS, redirect_target
from webcrawl.policy.retry import Blame, blame_for, failure_in, is_permanent, is_transient
from webcrawl.policy.robots_file import MAX_ROBOTS_DOWNLOAD, robots_text
from webcrawl.policy.tdmrep import TDMREP_PATH, parse_tdmrep
from webcrawl.policy.urls import host_of, new_record, origin_of, resolve
from webcrawl.store.protocol import Fenced, StoreUnavailable

logger = logging.getLogger(__name__)

_MAX_SITEMAPS = 5000
_FOR_TDMREP = f" for {TDMREP_PATH}"
# Asking again is no use. After a challenge the file is read again if the pages meet one too.
_NO_FILE = (Reason.TOO_LARGE, Reason.DROPPED, Reason.PRIVATE_ADDRESS, Reason.CHALLENGED)


@dataclass
class RobotsReader:
    """Keeps each origin's rules on its host, where the preconditions look for them."""

    transaction: Transaction
    url_filter: UrlFilter
    prerequisites: Prerequisites
    unqueued: UnqueuedReplies
    retries: Retries
    www: WwwFallback
    # Given each file's response and the URL that waits for it. Raises FetchFailed for a challenge.
    examine: Callable[[HostQueue, UrlRecord, Exchange], Awaitable[None]] | None = None

    async def read_rules(self, host: HostQueue, record: UrlRecord) -> None:
        """Fetch the next file that the URL's origin lacks. A failure counts against the origin."""
        crawl, origin = self.transaction.crawl, origin_of(record.url)
        try:
            if not has_fresh_robots(crawl, host, origin):
                await self._ensure_robots(host, origin, record)
                return
            await self._read_tdmrep(host, origin, record)
            if not record.meta.invited_by:  # else we came for one URL, and not for the site
                self.enqueue_sitemaps(host, origin)
        except Postponed:
            host.snooze_to_release_lease(crawl.now())
        except FetchFailed as failure:
            if not await self.www.takes_over(host, origin, failure, self.require_permission):
                self._failed(host, origin, failure)
        except (Abandoned, CrawlError, Fenced, StoreUnavailable):
            raise
        except Exception as error:  # one site's response must not end the crawl
            logger.exception("Unexpected error with the rules of %s", origin)
            self._failed(host, origin, FetchFailed(Reason.ROBOTS_UNREACHABLE, repr(error)))
        finally:
            host.is_reading_rules = False

    async def require_permission(self, url: str) -> None:
        """Obey robots.txt for a URL that passes no back queue. Raises FetchFailed."""
        origin, host = origin_of(url), await self.prerequisites.host(host_of(url))
        host.open_requests += 1  # keeps the lease
        try:
            await self._ensure_robots(host, origin)
        finally:
            host.open_requests -= 1
        if host.excessive_delay:
            raise FetchFailed(Reason.CRAWL_DELAY)
        if rule := host.robots(origin).rule_against(url):
            raise FetchFailed(Reason.ROBOTS, rule)

    async def _ensure_robots(
        self, host: HostQueue, origin: str, record: UrlRecord | None = None
    ) -> None:
        async with host.robots_lock:
            if not has_fresh_robots(self.transaction.crawl, host, origin):
                await self._read_robots(host, origin, record)

    async def _read_robots(self, host: HostQueue, origin: str, record: UrlRecord | None) -> None:
        """A missing file allows everything, and an unreachable one nothing (RFC 9309, 2.3.1)."""
        crawl, response = self.transaction.crawl, await self._get(f"{origin}/robots.txt")
        await self._examine(host, record, response)
        health = host.health_of(origin)
        try:
            rules = OriginRules(robots_text(_body_of(response)), crawl.now())
        except FetchFailed as failure:
            final = is_permanent(failure, health.detail if health.failures else None)
            raise FetchFailed(
                Reason.ROBOTS_UNREACHABLE, failure.detail, is_permanent=final
            ) from None
        self._keep(host, origin, rules)
        if response and response.url == f"{(last := origin_of(response.url))}/robots.txt":
            # After a redirect to HTTPS or to www, the file is that origin's own too.
            its_host = await self.prerequisites.host(host_of(response.url))
            if not has_fresh_robots(crawl, its_host, last):
                self._keep(its_host, last, rules)
        health.answered = True
        if health.reason == Reason.ROBOTS_UNREACHABLE or not health.failing_urls:
            recover(health)
        if host.crawl_delay > host.delay:
            self.transaction.commit_soon(at_once=True)  # so that a restart keeps the Crawl-delay

    async def _read_tdmrep(self, host: HostQueue, origin: str, record: UrlRecord) -> None:
        """A failing file counts as absent after `max_attempts`, unless it was read before."""

        def may_fetch(url: str) -> bool:
            is_known = origin_of(url) in host.rules and url.endswith(TDMREP_PATH)
            return is_known and host.robots(origin_of(url)).allows(url)

        health, rules, known = host.health_of(origin), [], host.rules[origin].old_tdmrep
        try:
            response = await self._get(origin + TDMREP_PATH, may_fetch)
            await self._examine(host, record, response)
            rules = parse_tdmrep(_body_of(response))
        except FetchFailed as failure:
            has_attempts = health.failures + 1 < self.transaction.crawl.options.max_attempts
            has_attempts &= not is_permanent(failure, health.detail.removesuffix(_FOR_TDMREP))
            was_not_asked = isinstance(failure, Postponed) or failure.reason in STEERED
            if known:
                rules = known
            elif was_not_asked or blame_for(failure.reason) is Blame.HOST:
                raise
            elif has_attempts and failure.reason not in _NO_FILE:
                reason = failure.reason if is_transient(failure.reason) else Reason.BAD_RESPONSE
                raise FetchFailed(reason, failure.detail + _FOR_TDMREP) from None
        self._keep(host, origin, replace(host.rules[origin], tdmrep=rules, old_tdmrep=[]))
        if not health.failing_urls:
            recover(health)

    async def _examine(
        self, host: HostQueue, record: UrlRecord | None, response: Exchange | None
    ) -> None:
        if self.examine and record and response:
            await self.examine(host, record, response)

    async def _get(
        self, url: str, may_fetch: Callable[[str], bool] = lambda url: True
    ) -> Exchange | None:
        """Follow the file's redirects. None if they lead nowhere that we may go."""
        cookies: Jar = ()
        for hop in range(MAX_ROBOTS_HOPS + 1):
            if not may_fetch(url):
                break
            try:
                response = await self.prerequisites.fetch(url, MAX_ROBOTS_DOWNLOAD, cookies)
            except FetchFailed as failure:
                if hop and failure.reason is Reason.PRIVATE_ADDRESS:
                    break
                if failure.partial is None or failure.partial.status < 300:
                    is_about_file = hop or failure.partial or failure.reason is Reason.TOO_LARGE
                    if is_about_file and not isinstance(failure, Postponed):
                        raise FetchFailed(Reason.ROBOTS_UNREACHABLE, str(failure)) from None
                    raise
                response = failure.partial  # its body doesn't matter
            if self.transaction.crawl.options.all_replies:
                self.unqueued.archive(response)
            if not 300 <= response.status < 400:
                return response
            set_cookies = response.header_values("set-cookie")
            cookies = with_cookies(cookies, url, set_cookies)
            try:
                url = redirect_target(response)
            except FetchFailed:
                break
        return None

    def _keep(self, host: HostQueue, origin: str, rules: OriginRules) -> None:
        if rules.tdmrep is None and (old := host.rules.get(origin)):
            rules = replace(rules, old_tdmrep=old.tdmrep or old.old_tdmrep)
        host.set_rules(origin, rules)
        self.transaction.save_host(host)

    def enqueue_sitemaps(self, host: HostQueue, origin: str) -> None:
        for line in host.robots(origin).sitemaps[:_MAX_SITEMAPS]:
            if url := resolve(line, f"{origin}/robots.txt"):
                meta = UrlMeta(invited_by=f"{origin}/robots.txt")
                sitemap = new_record(url, Reason.IN_ROBOTS, 1, kind=Kind.SITEMAP, meta=meta)
                self.url_filter.enqueue(sitemap)

    def _failed(self, host: HostQueue, origin: str, failure: FetchFailed) -> None:
        if failure.reason in (Reason.PRIVATE_ADDRESS, Reason.DROPPED):
            refusal = Outcome(State.REFUSED, failure.reason, failure.detail)
            for record in [record for record in host.urls if origin_of(record.url) == origin]:
                host.urls.remove(record)
                record_outcome(self.transaction, host, record, refusal)
        elif host.parked not in STEERED:
            self.transaction.batch.stats["failures"] += 1
            self.retries.origin_failed(host, origin, failure)


def _body_of(response: Exchange | None) -> bytes:
    """Empty if there is no such file. Raises FetchFailed if the file could not be read."""
    failure = failure_in(response) if response else None
    if failure and is_transient(failure.reason):
        raise failure
    return decoded_body(response, MAX_ROBOTS_DOWNLOAD) if response and not failure else b""
