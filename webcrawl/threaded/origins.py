"""Each origin's robots.txt, and the URLs that wait for it.

A request for robots.txt is a prerequisite: it is queued like a page, but never enters the seen set.
"""

from typing import NamedTuple

from msgspec.structs import replace

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.redirects import MAX_ROBOTS_HOPS
from webcrawl.policy.robots import Robots
from webcrawl.policy.urls import origin_of
from webcrawl.threaded.targets import NAMES_HOST, Target

_PATH = "/robots.txt"


class Stop(NamedTuple):
    """The outcome of a URL that will not be fetched."""

    state: State
    reason: Reason
    error: str


def is_prerequisite(record: UrlRecord) -> bool:
    return record.meta.robots_for is not None


def origin_served(prerequisite: UrlRecord) -> str:
    """The origin that asked for this robots.txt, wherever its redirects have led."""
    return prerequisite.meta.robots_for or ""


def next_hop(prerequisite: UrlRecord, target: Target) -> UrlRecord | None:
    if prerequisite.depth >= MAX_ROBOTS_HOPS:
        return None
    return replace(prerequisite, **target._asdict(), depth=prerequisite.depth + 1, attempts=0)


class Origins:
    """Holds an origin's URLs back until its robots.txt is known."""

    def __init__(self) -> None:
        self._known: dict[str, Robots | Stop] = {}
        self._waiting: dict[str, list[UrlRecord]] = {}

    def knows(self, record: UrlRecord) -> bool:
        return origin_of(record.url) in self._known

    def wait(self, record: UrlRecord) -> UrlRecord | None:
        """The first URL of an origin gets the request that ends the wait."""
        origin = origin_of(record.url)
        waiting = self._waiting.setdefault(origin, [])
        waiting.append(record)
        if len(waiting) > 1:
            return None
        meta = UrlMeta(robots_for=origin)
        return UrlRecord(origin + _PATH, record.host, 0, Reason.LINK, meta=meta)

    def ruled_by(self, prerequisite: UrlRecord) -> list[str]:
        """Also the origin whose own file it was redirected to, as from HTTP to HTTPS."""
        final = prerequisite.url.removesuffix(_PATH)
        is_own_file = prerequisite.host != NAMES_HOST and final == origin_of(prerequisite.url)
        is_new = final not in self._known and final not in self._waiting
        return [origin_served(prerequisite), *([final] if is_own_file and is_new else [])]

    def learn(self, origin: str, rules: Robots | Stop) -> list[UrlRecord]:
        """Returns the URLs that waited."""
        self._known[origin] = rules
        return self._waiting.pop(origin, [])

    def stop_for(self, record: UrlRecord) -> Stop | None:
        origin = origin_of(record.url)
        rules = self._known[origin]
        if isinstance(rules, Stop):
            return rules
        if record.url == origin + _PATH:
            return Stop(State.REFUSED, Reason.UNWANTED_TYPE, "read for its rules, not as a page")
        if (rule := rules.rule_against(record.url)) is None:
            return None
        return Stop(State.REFUSED, Reason.ROBOTS, f"{Reason.ROBOTS.phrase}: {rule}")
