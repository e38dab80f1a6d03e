"""What the operator has paused or blocked. Each is a value of its own, so commands never clash."""

import re
from collections.abc import Container, Mapping

from webcrawl.model.reasons import Reason

# The name of a value is one of these and its subject. It is in force while the value isn't empty.
PAUSED_CRAWL = "paused"
PAUSED_HOST = "paused_host "  # with its subdomains
BLOCKED_HOST = "blocked_host "  # with its subdomains
BLOCKED_PATTERN = "blocked_pattern "  # a regular expression on the URL


class Steering:
    """The pauses and blocks in force, read from the crawl's shared values."""

    def __init__(self, values: Mapping[str, str]) -> None:
        def subjects(prefix: str) -> list[str]:
            named = (name for name, value in values.items() if value and name.startswith(prefix))
            return sorted(name.removeprefix(prefix) for name in named)

        self.is_paused = bool(values.get(PAUSED_CRAWL))
        self.paused_hosts = frozenset(subjects(PAUSED_HOST))
        self.blocked_hosts = frozenset(subjects(BLOCKED_HOST))
        self.blocked_patterns = [re.compile(pattern) for pattern in subjects(BLOCKED_PATTERN)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steering) and vars(self) == vars(other)

    def hold_on(self, host: str) -> tuple[Reason, str] | None:
        """Why the host may not be asked for anything, and the name that the operator gave."""
        if name := _covering(host, self.blocked_hosts):
            return Reason.BLOCKED, name
        if name := _covering(host, self.paused_hosts):
            return Reason.PAUSED, name
        return None

    def pattern_against(self, url: str) -> str | None:
        return next((p.pattern for p in self.blocked_patterns if p.search(url)), None)

    def blocks(self, url: str, host: str) -> bool:
        return bool(_covering(host, self.blocked_hosts) or self.pattern_against(url))


def _covering(host: str, names: Container[str]) -> str | None:
    while host and host not in names:
        host = host.partition(".")[2]
    return host or None
