"""A host that this worker holds: its back queue, and all that we know of it."""

import random
from asyncio import Future, Lock
from collections import deque
from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache
from typing import Any

from webcrawl.frontier.back_queues import BackQueue
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import HostRecord
from webcrawl.options import Options
from webcrawl.policy.health import Health
from webcrawl.policy.politeness import MAX_CRAWL_DELAY, pause_after, with_jitter
from webcrawl.policy.priority import POOR_QUALITY
from webcrawl.policy.revisit import Evidence
from webcrawl.policy.robots import Robots
from webcrawl.policy.traps import Patterns, moving_mean
from webcrawl.policy.urls import site_of

MAX_ORIGINS = 128  # a page can link to every port
_MAKE_WAY_SECONDS = (7, 30)
_MAX_RENDERING = 2
_FAIR_SAMPLE = 4  # the first pages of a good site are often little but links
_HEALTH_FIELDS = [field.name for field in fields(Health)]
PAGES = "pages"  # the name of the crawl's page budget

# A host that runs dry is given up and leased again, perhaps for every page.
_parsed_robots = lru_cache(maxsize=64)(Robots)


class Postponed(FetchFailed):
    """An errand was sent away from a long line, to make room for other hosts."""

    def __init__(self) -> None:
        super().__init__(Reason.TIMEOUT, "too many requests were waiting")


class HeldHost(BackQueue):
    def __init__(self, record: HostRecord, options: Options, now: float) -> None:
        super().__init__(record.name, record.next_at)
        facts = record.facts
        self.site = site_of(record.name)
        self.budgets = (PAGES, f"{PAGES} {self.site}")
        self.leased_at = now
        self.backlog = record.queued + record.waiting  # as last counted
        self.inlinks = record.inlinks
        self.parked, self.wakes = record.parked, record.wakes
        self.detail: str = facts.get("detail", "")  # of why it is parked
        self.turns: int = facts.get("turns", 0)
        self.last_end: float = facts.get("last_end", 0.0)
        self.last_duration: float = facts.get("last_duration", 0.0)
        self.addresses: list[str] = facts.get("addresses", [])
        self.addresses_expire: float = facts.get("addresses_expire", 0.0)
        self.health = {origin: Health(**kept) for origin, kept in facts.get("health", {}).items()}
        self.patterns = Patterns(facts.get("patterns"))
        self.notes: dict[str, Any] = facts.get("notes", {})  # whatever else is learned of it
        self.rules: dict[str, dict[str, Any]] = record.rules or {}  # by origin
        self._rules_changed = False
        self._robots: dict[str, Robots] = {}

        self.errands: deque[Future[str | None]] = deque()  # each gets its address limit's name
        self.trusted_origins: set[str] = set()
        self.open_jobs = 0
        self.rendering = 0  # pages that wait for the browser
        self.resolving = False
        self.learning = False  # its robots.txt
        self.asking = Lock()  # for robots.txt, so that two callers ask once
        self.leaving = False
        self.assets_only = False  # a page budget is spent
        self.is_adopted = False
        self.short_of: str | None = None  # the limit it waits for
        if record.interrupted_at > self.last_end:  # a request may have ended just then, unseen
            self.last_end, self.last_duration = record.interrupted_at, 0.0
        self.configure(options)

    def configure(self, options: Options) -> None:
        override = options.override_for(self.name)
        self.delay = options.delay if override.delay is None else override.delay
        self.connections = override.connections or options.host_connections
        self._factor = options.delay_factor
        self._user_agent = options.user_agent
        self._robots.clear()
        self._read_crawl_delay()

    @property
    def pause(self) -> float:
        return pause_after(self.last_duration, self.delay, self.crawl_delay, self._factor)

    @property
    def address_limit(self) -> str | None:
        return f"address {min(self.addresses)}" if self.addresses else None

    @property
    def is_busy(self) -> bool:
        return bool(self.open_jobs or self.errands or self.resolving or self.learning)

    @property
    def quality(self) -> float | None:
        return self.notes.get("quality") if self.notes.get("rated", 0) >= _FAIR_SAMPLE else None

    @property
    def has_poor_pages(self) -> bool:
        return "has_poor_pages" in self.notes

    @property
    def change_rate(self) -> float:
        return Evidence(*self.notes.get("evidence", ())).rate()

    def rate_page(self, pattern: str, quality: float) -> None:
        notes = self.notes
        notes["rated"] = notes.get("rated", 0) + 1
        notes["quality"] = moving_mean(notes.get("quality", 0.0), quality, notes["rated"])
        if quality < POOR_QUALITY:
            notes["has_poor_pages"] = True
        self.patterns.rate(pattern, quality)

    def expected_quality(self, url: str) -> float | None:
        of_pattern = self.patterns.quality(url) if self.has_poor_pages else None
        return self.quality if of_pattern is None else of_pattern

    def ready_at(self) -> float | None:
        if self.resolving or self.in_flight >= self.connections:
            return None
        if self.errands:
            return self.next_at
        if self.learning or self.leaving or self.parked or self.rendering >= _MAX_RENDERING:
            return None
        return super().ready_at()

    def rest_after(self, duration: float, now: float) -> None:
        self.last_end, self.last_duration = now, duration
        self.rest_until(now + with_jitter(self.pause, random.random()))

    def rest_until(self, moment: float) -> None:
        self.next_at = max(self.next_at, moment)

    def make_way(self, now: float) -> None:
        """For long enough that it gives its back queue up."""
        self.rest_until(now + random.uniform(*_MAKE_WAY_SECONDS))

    def fail_errands(self, failure: Callable[[], Exception], keep: int = 0) -> None:
        while len(self.errands) > keep:
            if not (turn := self.errands.pop()).done():
                turn.set_exception(failure())

    def park(self, reason: Reason, detail: str, *, wakes: bool = False) -> None:
        self.parked, self.detail, self.wakes = reason, detail, wakes

    def health_of(self, origin: str) -> Health:
        if origin not in self.health:
            # A failing one is never forgotten, or it would be tried for ever.
            sound = [known for known, health in self.health.items() if not health.is_failing]
            if len(sound) >= MAX_ORIGINS:
                del self.health[sound[0]]
            self.health[origin] = Health()
        return self.health[origin]

    def robots(self, origin: str) -> Robots:
        if origin not in self._robots:
            self._robots[origin] = _parsed_robots(self.rules[origin]["robots"], self._user_agent)
        return self._robots[origin]

    def set_rules(self, origin: str, rules: dict[str, Any]) -> None:
        if self.rules.pop(origin, None) is None and len(self.rules) >= MAX_ORIGINS:
            del self.rules[next(iter(self.rules))]
        self.rules[origin] = rules
        self._rules_changed = True
        self._robots = {
            o: robots for o, robots in self._robots.items() if o in self.rules and o != origin
        }
        self._read_crawl_delay()

    def to_record(self) -> HostRecord:
        facts = {
            "detail": self.detail if self.parked else "",
            "turns": self.turns,
            "last_end": self.last_end,
            "last_duration": self.last_duration,
            "addresses": self.addresses,
            "addresses_expire": self.addresses_expire,
            "health": {
                origin: {name: getattr(health, name) for name in _HEALTH_FIELDS}
                for origin, health in self.health.items()
            },
            "patterns": self.patterns.to_json(),
            "notes": self.notes,
        }
        rules = self.rules if self._rules_changed else None
        self._rules_changed = False
        return HostRecord(self.name, self.next_at, self.parked, self.wakes, facts, rules)

    def _read_crawl_delay(self) -> None:
        """It belongs to an origin, but the pause is the host's, so the longest holds."""
        delays = (self.robots(origin).crawl_delay or 0.0 for origin in self.rules)
        self.crawl_delay = max(delays, default=0.0)
        self.asks_too_much = self.crawl_delay > max(MAX_CRAWL_DELAY, self.delay)
        if self.asks_too_much:  # it will be parked; only robots.txt is asked for again, in a day
            self.crawl_delay = 0.0
        if self.last_end:
            self.rest_until(self.last_end + with_jitter(self.pause, 0.0))
