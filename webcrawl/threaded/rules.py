"""A Crawler's arguments, checked."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from webcrawl.options import SCOPES

_SCOPES = (None, *SCOPES)


@dataclass(frozen=True, slots=True)
class Rules:
    """The limits of one Crawler. A bad value raises ValueError."""

    max_workers: int
    rate_per_sec: float
    max_attempts: int = 4
    default_crawl_delay: float = 0.0
    user_agent: str = "*"
    scope: str | None = None
    max_depth: int | None = None
    host_connections: int | None = None

    def __post_init__(self) -> None:
        require_count("max_workers", self.max_workers, 1)
        require_count("max_attempts", self.max_attempts, 1)
        if self.max_depth is not None:
            require_count("max_depth", self.max_depth, 0)
        if self.host_connections is not None:
            require_count("host_connections", self.host_connections, 1)
        rate, delay, agent = self.rate_per_sec, self.default_crawl_delay, self.user_agent
        require(_is_number(rate) and rate > 0, "rate_per_sec", "a number above 0", rate)
        is_duration = _is_number(delay) and 0 <= delay < math.inf
        require(is_duration, "default_crawl_delay", "0 or more seconds", delay)
        is_line = isinstance(agent, str) and agent.strip() and agent.isprintable()
        require(is_line, "user_agent", "one line of text", agent)
        require(self.scope in _SCOPES, "scope", f"one of {_SCOPES}", self.scope)


def require(holds: object, name: str, expected: str, value: object) -> None:
    if not holds:
        raise ValueError(f"{name} must be {expected}, not {value!r}")


def require_count(name: str, value: int, least: int) -> None:
    is_whole = _is_number(value, Integral)
    require(is_whole and value >= least, name, f"a whole number, {least} or more", value)


def _is_number(value: object, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
