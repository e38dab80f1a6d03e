"""`Address`: one worker's connections to an IP address, and what it has learned of the address."""

from collections import defaultdict

from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.slots import Slots
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.address_load import (
    BASE_CONNECTIONS,
    MAX_CONNECTIONS,
    REFUSALS,
    AddressLimit,
    Error,
    Latency,
    Silence,
)
from webcrawl.policy.retry import status_failure
from webcrawl.policy.standing import Standing

_CROWD = 8  # waiting hosts
_MAX_PORTS = 16
_STRAIN = (Reason.RATE_LIMITED, Reason.SERVER_ERROR)
_NO_REPLY = (Reason.TIMEOUT, Reason.CONNECT_FAILED, Reason.CONNECTION_LOST)


class Address(Slots[HostQueue]):
    """Its slots are reserved in the store as two quotas, which hold for the whole crawl.

    The base is `ip_connections`, or 4 if that is `auto`. The extra is what `adaptive` adds to it.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.base_quota, self.extra_quota = f"address {name}", f"address {name} extra"
        self.extra = 0  # as granted
        self.adaptive = AddressLimit()
        self.hosts = 0  # leased
        self.has_backlog = False  # of new hosts, on its wait list in the store
        self.demand = [0] * len(Standing)  # the connections that they may use
        self._ports: defaultdict[str, Silence] = defaultdict(Silence)

    def quotas(self, ip_connections: int | None) -> list[tuple[str, int, int, int]]:
        """For each: its name, its limit, how much this worker wants, and how much is in use."""
        held = sum(self.in_use)
        wanted = min(max(held, sum(self.demand)), ip_connections or self.adaptive.value)
        extra_held = min(held, self.extra)
        base = self.base_quota, ip_connections or BASE_CONNECTIONS, wanted, held - extra_held
        extra = min(wanted, self.adaptive.value - BASE_CONNECTIONS)
        if ip_connections or extra <= 0:
            return [base]
        return [base, (self.extra_quota, MAX_CONNECTIONS - BASE_CONNECTIONS, extra, extra_held)]

    def grant(self, base: int, extra: int, ip_connections: int | None) -> None:
        self.extra, most = extra, ip_connections or self.adaptive.value
        granted = min(base + extra, most)
        # Shares of a small grant would make two hosts wait for each other, with room for both.
        self.resize(most if granted >= sum(self.demand) else granted, self.demand)
        self.lower_to(granted)

    def silence(self, origin: str) -> Silence:
        """Of the origin's port."""
        scheme, _, authority = origin.partition("://")
        port = authority.rpartition("]")[2].partition(":")[2] or scheme
        is_kept = port in self._ports or len(self._ports) < _MAX_PORTS
        return self._ports[port] if is_kept else Silence()

    def adapt(
        self,
        result: Exchange | FetchFailed,
        standing: Standing,
        started: float,
        now: float,
        *,
        is_page: bool,
        elsewhere: int = 0,
    ) -> None:
        """Learn from the end of a request to a host that was not already failing.

        `elsewhere` is the number of this worker's requests in flight to other addresses.
        """
        # With a small share of the limit, this worker's replies can't vouch for a higher one.
        is_tried = 2 * self.limit >= self.adaptive.value
        # In a busy worker most of an address's hosts wait for the CPU, and its crowd in the store.
        crowd = 1 if self.has_backlog and self.hosts >= _CROWD else _CROWD
        crowded = is_tried and self.count_waiters(Standing.NEW) >= crowd
        sign = _sign_of_load(result, standing, is_page=is_page)
        dominant = 0 < elsewhere < sum(self.in_use)
        self.adaptive.observe(started, now, sign, crowded=crowded, dominant=dominant)
        self.lower_to(self.adaptive.value)


def _sign_of_load(
    result: Exchange | FetchFailed, standing: Standing, *, is_page: bool
) -> Latency | Error | None:
    is_proven = standing is Standing.PROVEN
    if isinstance(result, FetchFailed):
        return Error.OTHER if is_proven and result.reason in _NO_REPLY else None
    if status_failure(result.status) in _STRAIN:
        return Error.REFUSAL if is_proven and result.status in REFUSALS else Error.OTHER
    return Latency(*result.latency or (result.duration, result.duration)) if is_page else None
