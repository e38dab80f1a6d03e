"""Who gets the next connection or DNS look-up, and who waits.

A request needs a slot of the worker's and one of its address's. A host that lacks either leaves
the heap and waits in that `Slots`, which hands out one waiter at a time as room appears.
"""

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from cachetools import LRUCache

from webcrawl.frontier.address import Address
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.slots import Slots
from webcrawl.policy.standing import Standing

_LOOKUPS = 256  # awaited at once
_REMEMBERED_ADDRESSES = 2048

HostSlots = Slots[HostQueue]


class Permit(NamedTuple):
    """The slots that one request or look-up holds."""

    standing: Standing
    slots: tuple[HostSlots, ...]
    address: Address | None = None


class Connections:
    """The slots of one worker: for requests, for look-ups, and for each address."""

    def __init__(self) -> None:
        self.requests, self.lookups = HostSlots("requests"), HostSlots("lookups")
        self.addresses: dict[str, Address] = {}  # of leased hosts
        self._idle: LRUCache[str, Address] = LRUCache(_REMEMBERED_ADDRESSES)
        self._waits: dict[HostQueue, tuple[HostSlots, Standing]] = {}
        self._reserved: dict[HostQueue, Permit] = {}
        self._resting: deque[tuple[float, Permit]] = deque()
        self._opened: dict[HostSlots, float] = {}  # those that may have room for a waiter, and when

    def address_of(self, host: HostQueue) -> Address | None:
        """None if the host has no known address, as behind a proxy."""
        if not host.state.addresses:
            return None
        name = min(host.state.addresses)
        if name not in self.addresses:
            self.addresses[name] = self._idle.pop(name) if name in self._idle else Address(name)
        return self.addresses[name]

    # Taking and giving back.

    def take(self, host: HostQueue) -> Permit | None:
        """For a request. None makes the host a waiter."""
        if permit := self._reserved.pop(host, None):
            return permit
        if host.lookup_failure:  # nothing will be sent
            return self._take(host, (), None)
        address = self.address_of(host)
        return self._take(host, (address, self.requests) if address else (self.requests,), address)

    def reserve(self, host: HostQueue) -> bool:
        """For the request that a task is about to make. A waiter with no task can be released."""
        if permit := self.take(host):
            self._reserved[host] = permit
        return permit is not None

    def unreserve(self, host: HostQueue, now: float) -> None:
        if permit := self._reserved.pop(host, None):
            self.give_back(permit, now)

    def take_lookup(self, host: HostQueue, now: float) -> Permit | None:
        self.unreserve(host, now)  # its address may change
        return self._take(host, (self.lookups,), None)

    def give_back(self, permit: Permit, now: float) -> None:
        for slots in permit.slots:
            slots.in_use[permit.standing] -= 1
            self._open(slots, now)

    def give_back_after_refusal(self, permit: Permit, now: float, seconds: float) -> None:
        """The address's slot rests first. Refusals come at once, so every waiter would get one."""
        assert permit.address
        others = tuple(slots for slots in permit.slots if slots is not permit.address)
        self.give_back(permit._replace(slots=others), now)
        self._resting.append((now + seconds, permit._replace(slots=(permit.address,))))

    def _take(
        self, host: HostQueue, needed: tuple[HostSlots, ...], address: Address | None
    ) -> Permit | None:
        standing = host.standing
        lacking = next((slots for slots in needed if not slots.has_room(standing)), None)
        if self._waits.get(host) != (lacking, standing):
            self.stop_waiting(host)
        if lacking:
            lacking.waiters[standing][host] = None
            self._waits[host] = lacking, standing
            return None
        for slots in needed:
            slots.in_use[standing] += 1
        return Permit(standing, needed, address)

    # Waiting.

    def awaited_by(self, host: HostQueue) -> HostSlots | None:
        return self._waits[host][0] if host in self._waits else None

    def stop_waiting(self, host: HostQueue) -> None:
        if host in self._waits:
            slots, standing = self._waits.pop(host)
            del slots.waiters[standing][host]

    def next_waiter(self, since: float) -> HostQueue | None:
        """One that has had room for at least that long, so it is as due as a host in the heap."""
        while self._opened:
            slots, opened_at = next(iter(self._opened.items()))
            if opened_at > since:
                break
            if host := slots.next_waiter():
                self.stop_waiting(host)
                return host
            del self._opened[slots]
        return None

    @property
    def may_have_room(self) -> bool:
        return bool(self._opened)

    def _open(self, slots: HostSlots, now: float) -> None:
        if any(slots.waiters):
            self._opened.setdefault(slots, now)

    # Each round.

    def count_demand(self, hosts: Collection[HostQueue], concurrency: int) -> None:
        """Share the worker's slots out anew. Each address then needs a `grant`."""
        total = [0] * len(Standing)
        for address in self.addresses.values():
            address.hosts, address.demand = 0, [0] * len(Standing)
        for host in hosts:
            standing = host.standing
            total[standing] += host.connections
            if shared := self.address_of(host):
                shared.hosts += 1
                shared.demand[standing] += host.connections
        self.requests.resize(concurrency, total)
        self.lookups.resize(_LOOKUPS, total)
        for address in [a for a in self.addresses.values() if not (a.hosts or any(a.in_use))]:
            self._idle[address.name] = self.addresses.pop(address.name)

    def wake_all(self, now: float) -> None:
        while self._resting and self._resting[0][0] <= now:
            self.give_back(self._resting.popleft()[1], now)
        for slots in (self.requests, self.lookups, *self.addresses.values()):
            self._open(slots, now)
