"""`HostQueue`: the back queue of one leased host, with all that the crawl knows of that host."""

import random
from asyncio import Future, Lock
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from webcrawl.frontier.back_queues import BackQueue
from webcrawl.model.host_state import Health, OriginRules
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import HostRecord
from webcrawl.options import Options
from webcrawl.policy.politeness import MAX_CRAWL_DELAY, is_past_pause, pause_after, with_jitter
from webcrawl.policy.priority import POOR
from webcrawl.policy.reputation import Allowance
from webcrawl.policy.revisit import Evidence
from webcrawl.policy.robots import Robots
from webcrawl.policy.scope import page_quotas
from webcrawl.policy.standing import Standing, standing_of
from webcrawl.policy.traps import Patterns
from webcrawl.policy.urls import origin_of, site_of
from webcrawl.policy.variants import VariantRules

MAX_ORIGINS = 128  # a page can link to every port
_MAX_RENDERING = 2

# A host that runs out of URLs is released and leased again, perhaps for every page.
_parsed_robots = lru_cache(maxsize=64)(Robots)


class Prerequisite(Protocol):
    """A request that was never queued. `turn` is done once it has started."""

    turn: Future[None]

    def start(self, now: float) -> None: ...


class HostQueue(BackQueue):
    """Made from the host's record when it is leased. `to_record` gives what the store keeps."""

    def __init__(self, record: HostRecord, options: Options, now: float) -> None:
        super().__init__(record.name, record.next_at)
        self.parked, self.wakes = record.parked, record.wakes
        self.state = state = record.state
        self.stats, self.health, self.patterns = state.stats, state.health, Patterns(state.patterns)
        self.rules = record.rules or {}
        self._rules_changed = False
        self.inlinks = record.inlinks

        # The rest lasts only as long as the lease.
        self.site = site_of(record.name)
        self.page_quotas = page_quotas(self.site)
        self.leased_at = now
        self.backlog = record.backlog  # as last counted
        self.is_adopted = False  # in scope only because a seed redirects here
        self.allowance: Allowance | None = None  # if its site is beyond the seeds
        self.trusted_origins: set[str] = set()
        self.lenders: deque[str] = deque(maxlen=8)  # hosts whose shared cookies it has taken
        self.prerequisites: deque[Prerequisite] = deque()
        self.fetched = 0  # requests
        self.asked_at = 0.0  # when the last of them began
        self.has_replied = False
        self.open_requests = 0  # in flight, or being processed
        self.rendering = 0  # pages that wait for the browser
        self.is_resolving = False
        self.lookup_failure: FetchFailed | None = None  # for the next request to report
        self.is_reading_rules = False
        self.robots_lock = Lock()  # so that two callers fetch robots.txt once
        self.judging = Lock()  # held while one of its replies is judged
        self.refused_at = 0.0  # when the last request that it turned away began
        self.readmitted_at = 0.0  # when it last ceased to turn every request away
        self.is_leaving = False  # its lease ends once its open requests do
        self.waits_for = ""  # the wait list that it then joins
        self.is_dry = False  # a refill found no URL, and it had none under way
        self.best_new_link = POOR  # the best priority among those of the coming commit
        self.refill_limit = 0  # set when URLs are put back, so that the next refills start small
        self.assets_only = False  # a page budget is spent
        self.short_of: str | None = None  # the quota that it waits for
        if record.interrupted_at > state.last_end:  # a request may have ended just then, unseen
            state.last_end, state.last_duration = record.interrupted_at, 0.0
        self.configure(options)

    def configure(self, options: Options) -> None:
        override = options.override_for(self.name)
        self.delay = options.delay if override.delay is None else override.delay
        self.connections = override.connections or options.host_connections
        self._options, self.variants = options, VariantRules(self.stats.variants, options)
        self._robots: dict[str, Robots] = {}
        self._read_crawl_delay()

    def to_record(self) -> HostRecord:
        rules, self._rules_changed = self.rules if self._rules_changed else None, False
        self.state.detail = self.state.detail if self.parked else ""
        self.state.failing_origin = next(filter(self._holds_host_up, self.health), "")
        record = HostRecord(self.name, self.next_at, self.parked, self.wakes, self.state, rules)
        record.waits_for = self.waits_for
        return record

    # When the host may be asked.

    def ready_at(self) -> float | None:
        if self.is_resolving or self.in_flight >= self.connections:
            return None
        if self.prerequisites:
            return self.next_at
        is_held = self.is_reading_rules or self.is_leaving or self.parked or self.judging.locked()
        return None if is_held or self.rendering >= _MAX_RENDERING else super().ready_at()

    @property
    def pause(self) -> float:
        duration, factor = self.state.last_duration, self._options.delay_factor
        return pause_after(duration, self.delay, self.crawl_delay, factor)

    def pause_after(self, duration: float, now: float) -> None:
        """A request that took `duration` has just ended."""
        self.state.last_end, self.state.last_duration = now, duration
        self.snooze_until(now + with_jitter(self.pause, random.random()))

    def snooze_until(self, moment: float) -> None:
        self.next_at = max(self.next_at, moment)

    def snooze_to_release_lease(self, now: float) -> None:
        """Delay the host by 7 to 30 s. One that waits over 5 s is released, freeing its slot."""
        self.snooze_until(now + random.uniform(7, 30))

    def park(self, reason: Reason, detail: str, *, wakes: bool = False) -> None:
        """Set the host aside until the next run or, if it `wakes`, until `next_at`."""
        self.parked, self.state.detail, self.wakes = reason, detail, wakes

    def fail_prerequisites(self, failure: Callable[[], Exception], keep: int = 0) -> None:
        while len(self.prerequisites) > keep:
            if not (turn := self.prerequisites.pop().turn).done():
                turn.set_exception(failure())

    @property
    def is_busy(self) -> bool:
        has_task = self.is_resolving or self.is_reading_rules
        return bool(self.open_requests or self.prerequisites or has_task)

    @property
    def standing(self) -> Standing:
        standing = standing_of(self.state)
        if standing is not Standing.NEW:
            return standing
        # A site has begun once its robots.txt redirects, whether within this host or to it.
        is_needed = self.prerequisites and not self.is_reading_rules
        return Standing.BEGUN if self.has_replied or is_needed else standing

    @property
    def change_rate(self) -> float:
        return Evidence(*self.stats.evidence).rate()

    # Its origins: each scheme and port has its own health and its own robots.txt.

    def health_of(self, origin: str) -> Health:
        if origin not in self.health:
            # A failing origin is never forgotten, or it would be tried for ever.
            sound = [known for known, health in self.health.items() if not health.is_failing]
            if len(sound) >= MAX_ORIGINS:
                del self.health[sound[0]]
            self.health[origin] = Health()
        return self.health[origin]

    def has_work_beside(self, failing: str) -> bool:
        """Whether an origin other than the failing one may still be worth asking."""
        origins = {origin_of(record.url) for record in self.urls}
        # When a site that served goes down, an origin that only redirects to it is no work.
        is_new = not self.health_of(failing).served
        origins.update(o for o, h in self.health.items() if h.served or (is_new and h.answered))
        healths = map(self.health.get, origins - {failing})
        return any(health is None or not health.is_failing for health in healths)

    def _holds_host_up(self, origin: str) -> bool:
        """One failed URL doesn't, as long as the host goes on with others."""
        health, state = self.health[origin], self.state
        if not health.reason:
            return False
        is_held = health.is_failing or (state.misses and not health.answered)
        if health.failing_urls and not is_held:
            is_held = len(health.failing_urls) > 1 or all(r.attempts for r in self.urls)
            is_held |= is_past_pause(self.next_at, state.last_end, self.pause)
        if not is_held or any(origin_of(record.url) != origin for record in self.urls):
            return False
        return not any(h.served and not h.is_failing for o, h in self.health.items() if o != origin)

    def robots(self, origin: str) -> Robots:
        if origin not in self._robots:
            text = self.rules[origin].robots
            self._robots[origin] = _parsed_robots(text, self._options.user_agent)
        return self._robots[origin]

    def set_rules(self, origin: str, rules: OriginRules) -> None:
        if self.rules.pop(origin, None) is None and len(self.rules) >= MAX_ORIGINS:
            self._robots.pop(oldest := next(iter(self.rules)), None)
            del self.rules[oldest]
        self.rules[origin], self._rules_changed = rules, True
        self._robots.pop(origin, None)
        self._read_crawl_delay()

    def _read_crawl_delay(self) -> None:
        """Crawl-delay belongs to an origin, but the pause is the host's, so the longest holds."""
        asked = max((self.robots(origin).crawl_delay or 0.0 for origin in self.rules), default=0.0)
        # A host that asks too much is parked; only its robots.txt is fetched again, in a day.
        self.excessive_delay = asked if asked > max(MAX_CRAWL_DELAY, self.delay) else None
        self.crawl_delay = 0.0 if self.excessive_delay else asked
        if self.state.last_end:
            self.snooze_until(self.state.last_end + with_jitter(self.pause, 0.0))
