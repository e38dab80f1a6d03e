"""The checks that the first URL of a back queue must pass before it is fetched.

`PRECONDITIONS` lists them in order. Each returns None to let the URL pass, or a verdict, which the
frontier carries out. None does I/O, so `webcrawl explain` runs the whole list for its forecast:
a check must therefore not count on the earlier ones having passed.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.host_queue import MAX_ORIGINS, HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.seeds import LOGIN, Logins
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Mark
from webcrawl.policy.health import sets_back
from webcrawl.policy.priority import POOR
from webcrawl.policy.traps import TrapStatus, pattern_of
from webcrawl.policy.variants import Rule

_ROBOTS_FRESH_SECONDS = 86_400
_NAMED_AS_A_PAGE = Mark.NEXT_PAGE | Mark.TRANSLATION
_BARREN_SITEMAPS = (100, 2000)  # bounds on sitemaps in a row that may list no page


class Candidate(NamedTuple):
    """A URL whose turn has come, and what the checks may look at."""

    record: UrlRecord
    origin: str
    host: HostQueue
    now: float
    crawl: Crawl
    front_queues: FrontQueues
    quotas: Quotas
    logins: Logins


class Park(NamedTuple):
    """Verdict: set the whole host aside."""

    reason: Reason
    detail: str


class Snooze(NamedTuple):
    """Verdict: the whole host waits."""

    until: float


class ReadRules:
    """Verdict: first fetch the origin's robots.txt or tdmrep.json."""


class Demote:
    """Verdict: move the URL to the last front queue."""


# An Outcome ends the URL's turn with no fetch, and so does a variant Rule, but for its checks.
# A FetchFailed goes to a spider's own errback.
Verdict = Outcome | Rule | Park | Snooze | ReadRules | Demote | FetchFailed


def verdicts(url: Candidate) -> Iterator[Verdict]:
    return (verdict for check in PRECONDITIONS if (verdict := check(url)) is not None)


def has_fresh_robots(crawl: Crawl, host: HostQueue, origin: str) -> bool:
    stale_before = max(crawl.now() - _ROBOTS_FRESH_SECONDS, crawl.pass_started)
    return origin in host.rules and host.rules[origin].read_at > stale_before


def _spider_may_ask(url: Candidate) -> Verdict | None:
    """A spider's own request is never dropped in silence: its errback must hear why."""
    host, health = url.host, url.host.health.get(url.origin)
    if not url.record.is_spider_request:
        return None
    if has_fresh_robots(url.crawl, host, url.origin) and (refusal := _robots_allows(url)):
        return FetchFailed(Reason.ROBOTS, refusal.detail)
    has_given_up = health and health.gave_up_at > url.crawl.run_started
    return FetchFailed(*health.cause) if health and has_given_up else None


def _route_can_be_shown(url: Candidate) -> Verdict | None:
    if "#" in url.record.url and url.crawl.options.render == "never":
        return Outcome(State.REFUSED, Reason.NEEDS_RENDERING, "it is a hash route")
    return None


def _budget_allows(url: Candidate) -> Verdict | None:
    """In a recrawl a host goes on with its revisits, so its new pages must be set aside."""
    if url.crawl.options.recrawl == "off" or not url.record.is_new_page:
        return None
    budgets = zip(url.host.page_quotas, (Reason.PAGE_BUDGET, Reason.SITE_BUDGET), strict=True)
    return next((Outcome(State.PARKED, why) for b, why in budgets if url.quotas.left(b) <= 0), None)


def _origin_is_healthy(url: Candidate) -> Verdict | None:
    """A failing origin holds up its whole host only if the host has no other work."""
    host, health = url.host, url.host.health.get(url.origin)
    if health is None:
        if len(host.health) < 2 * MAX_ORIGINS or url.record.seed:
            return None
        detail = "too many ports of this host are failing"
        return Outcome(State.PARKED, Reason.CONNECT_FAILED, detail)
    has_given_up = health.gave_up_at > url.crawl.run_started
    if health.retry_at <= url.now and not has_given_up:
        return None
    if not host.has_work_beside(url.origin):
        return Park(*health.cause) if has_given_up else Snooze(health.retry_at)
    if has_given_up:
        return Outcome(State.PARKED, *health.cause)
    return Outcome(State.WAITING, *health.cause, health.retry_at)


def _has_login(url: Candidate) -> Verdict | None:
    if url.origin in url.logins or LOGIN + url.origin not in url.crawl.values:
        return None
    if url.logins.are_all_read:
        return Outcome(State.PARKED, Reason.NEEDS_LOGIN)
    return Snooze(url.now + 0.5)


def _robots_is_fresh(url: Candidate) -> Verdict | None:
    return None if has_fresh_robots(url.crawl, url.host, url.origin) else ReadRules()


def _crawl_delay_is_bearable(url: Candidate) -> Verdict | None:
    asked = url.host.excessive_delay
    return Park(Reason.CRAWL_DELAY, f"Crawl-delay: {asked:g}") if asked else None


def _robots_allows(url: Candidate) -> Outcome | None:
    rule = url.origin in url.host.rules and url.host.robots(url.origin).rule_against(url.record.url)
    return Outcome(State.REFUSED, Reason.ROBOTS, rule) if rule else None


def _tdmrep_is_read(url: Candidate) -> Verdict | None:
    """The file bears only on text, which assets and a spider's own requests don't give."""
    rules, record = url.host.rules.get(url.origin), url.record
    is_needed = record.kind is not Kind.ASSET and not record.is_spider_request
    return ReadRules() if is_needed and (rules is None or rules.tdmrep is None) else None


def _sitemaps_list_pages(url: Candidate) -> Verdict | None:
    if url.record.kind is not Kind.SITEMAP or url.record.seed:
        return None
    enough = max(_BARREN_SITEMAPS[0], min(url.quotas.site_limit(url.host), _BARREN_SITEMAPS[1]))
    if url.host.stats.barren_sitemaps < enough:
        return None
    return Outcome(State.REFUSED, Reason.TRAP, "the host's sitemaps kept listing no pages")


def _pattern_is_no_trap(url: Candidate) -> Verdict | None:
    record, allowed = url.record, url.crawl.options.allow_traps
    if record.seed or not record.is_new_page or record.meta.is_listed:
        return None
    status = url.host.patterns.status(record.url)
    if status is TrapStatus.SOUND or (allowed and allowed.search(record.url)):
        return None
    if status is TrapStatus.CUT:
        detail = f"{pattern_of(record.url)} kept giving empty or duplicate pages"
        return Outcome(State.REFUSED, Reason.TRAP, detail)
    return None if record.priority == POOR else Demote()


def _is_no_variant(url: Candidate) -> Verdict | None:
    """What the site names as a page, a next page or a translation is a variant only by its host."""
    record, meta = url.record, url.record.meta
    is_exempt = record.seed_url or meta.chain or meta.is_wanted or meta.is_check
    if is_exempt or not record.is_new_page or record.is_spider_request:
        return None
    is_named = meta.is_listed or bool(meta.marks & _NAMED_AS_A_PAGE)
    rule = url.host.variants.against(record.url, only_origin=is_named)
    return None if rule is None or url.crawl.options.keeps_variant(record.url) else rule


def _priority_still_holds(url: Candidate) -> Verdict | None:
    """Since the URL was queued, its pattern may have begun to fail or to give poor pages."""
    record, health = url.record, url.host.health.get(url.origin)
    if record.seed or not record.is_new_page or record.priority == POOR:
        return None
    is_failing = health and health.failures and sets_back(health, pattern_of(record.url))
    is_poor = url.host.stats.has_poor_pages and url.front_queues.priority(record) == POOR
    return Demote() if is_failing or is_poor else None


PRECONDITIONS: tuple[Callable[[Candidate], Verdict | None], ...] = (
    _spider_may_ask,
    _route_can_be_shown,
    _budget_allows,
    _origin_is_healthy,
    _has_login,
    _robots_is_fresh,
    _crawl_delay_is_bearable,
    _robots_allows,
    _tdmrep_is_read,
    _sitemaps_list_pages,
    _is_no_variant,
    _pattern_is_no_trap,
    _priority_still_holds,
)
