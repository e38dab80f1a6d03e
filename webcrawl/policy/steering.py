"""What the operator has paused or blocked. Each is a value of its own, so commands never clash."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from webcrawl.model.reasons import Reason

# The name of a value is one of these and its subject. It is in force while the value isn't empty.
PAUSED_CRAWL = "paused"
PAUSED_HOST = "paused_host "  # with its subdomains
BLOCKED_HOST = "blocked_host "  # with its subdomains
BLOCKED_PATTERN = "blocked_pattern "  # a regular expression on the URL
BLOCKED_LIST = "blocked_list "  # the path of a file of hosts, each with its subdomains
LIST_KEY = "list_key "  # the same path; the value finds the list's hashes in the store


def host_hash(host: str) -> int:
    return xxh3_64_intdigest(host.encode(errors="replace"))


@dataclass(frozen=True)
class _Blocklist:
    """The hosts of one list, which is loaded only once a host is looked up."""

    key: str
    load: Callable[[str], bytes]

    def __contains__(self, host: object) -> bool:
        hashes, wanted = memoryview(self.load(self.key)).cast("Q"), host_hash(str(host))
        place = bisect_left(hashes, wanted)
        return place < len(hashes) and hashes[place] == wanted


class Steering:
    """The pauses and blocks in force, read from the crawl's shared values."""

    def __init__(self, values: Mapping[str, str], load_list: Callable[[str], bytes]) -> None:
        def subjects(prefix: str) -> list[str]:
            named = (name for name, value in values.items() if value and name.startswith(prefix))
            return sorted(name.removeprefix(prefix) for name in named)

        self.is_paused = bool(values.get(PAUSED_CRAWL))
        self.paused_hosts = frozenset(subjects(PAUSED_HOST))
        self.blocked_hosts = frozenset(subjects(BLOCKED_HOST))
        self.blocked_lists = {
            path: _Blocklist(values[LIST_KEY + path], load_list) for path in subjects(BLOCKED_LIST)
        }
        self.blocked_patterns = [re.compile(pattern) for pattern in subjects(BLOCKED_PATTERN)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steering) and vars(self) == vars(other)

    def hold_on(self, host: str) -> tuple[Reason, str] | None:
        """Why the host may not be asked for anything, and the name that the operator gave."""
        if name := self._block_on(host):
            return Reason.BLOCKED, name
        if name := _covering(host, self.paused_hosts):
            return Reason.PAUSED, name
        return None

    def pattern_against(self, url: str) -> str | None:
        return next((p.pattern for p in self.blocked_patterns if p.search(url)), None)

    def blocks(self, url: str, host: str) -> bool:
        return bool(self._block_on(host) or self.pattern_against(url))

    def _block_on(self, host: str) -> str | None:
        for path, hosts in self.blocked_lists.items():
            if _covering(host, hosts):
                return path
        return _covering(host, self.blocked_hosts)


def _covering(host: str, names: Container[str]) -> str | None:
    while host and host not in names:
        host = host.partition(".")[2]
    return host or None
