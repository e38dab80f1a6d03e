"""Each origin's robots.txt, and the URLs that wait for it.

A request for robots.txt is an errand: a record that is queued like a page, but is never seen.
"""

from typing import NamedTuple

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.policy.robots import Robots
from webcrawl.policy.urls import origin_of
from webcrawl.threaded.targets import NAMES_HOST, Target

_MAX_HOPS = 5  # RFC 9309, 2.3.1.2
_PATH = "/robots.txt"


class Stop(NamedTuple):
    state: State
    reason: Reason
    error: str


def is_errand(record: UrlRecord) -> bool:
    return "rules_of" in record.facts


def next_hop(errand: UrlRecord, target: Target) -> UrlRecord | None:
    if errand.depth >= _MAX_HOPS:
        return None
    return UrlRecord(*target, Reason.REDIRECT_TARGET, errand.depth + 1, facts=errand.facts)


class Origins:
    def __init__(self) -> None:
        self._known: dict[str, Robots | Stop] = {}
        self._waiting: dict[str, list[UrlRecord]] = {}

    def knows(self, record: UrlRecord) -> bool:
        return origin_of(record.url) in self._known

    def wait(self, record: UrlRecord) -> UrlRecord | None:
        """The first URL of an origin gets the errand that ends the wait."""
        origin = origin_of(record.url)
        waiting = self._waiting.setdefault(origin, [])
        waiting.append(record)
        if len(waiting) > 1:
            return None
        return UrlRecord(origin + _PATH, record.host, 0, Reason.LINK, facts={"rules_of": origin})

    def ruled_by(self, errand: UrlRecord) -> list[str]:
        """Also the origin whose own file it was redirected to, as from HTTP to HTTPS."""
        final = errand.url.removesuffix(_PATH)
        is_own_file = errand.host != NAMES_HOST and final == origin_of(errand.url)
        is_new = final not in self._known and final not in self._waiting
        return [errand.facts["rules_of"], *([final] if is_own_file and is_new else [])]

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
        if rules.allows(record.url):
            return None
        rule = rules.deciding_rule(record.url)
        return Stop(State.REFUSED, Reason.ROBOTS, f"{Reason.ROBOTS.phrase}: {rule}")
