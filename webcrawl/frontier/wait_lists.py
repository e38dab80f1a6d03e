"""Wait lists: hosts that wait for a slot do so in the store, and leave their places to others.

A worker keeps only enough waiters to fill the slots until its next round, and leases more from
the list as they are served. There is a list for each address and standing. The worker's own slots
have lists for failing hosts alone: its new hosts come from the ready queue, which they hold back.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.address import Address
from webcrawl.frontier.connections import Connections, HostSlots
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.records import HostRecord
from webcrawl.policy.address_load import BASE_CONNECTIONS
from webcrawl.policy.standing import Standing

_NAMES = 256  # lists that are served at a time
_REFRESH, _REFRESH_IF_NONE = 1.0, 3.0  # seconds between two readings of their names
_SHUT_OUT = 5.0  # without a slot for this long, a worker leaves an address to its peers
_TURN_PAGES = 100  # then a site on a crowded address lets others begin


def list_name(slots: HostSlots, standing: Standing) -> str:
    return f"{standing:d} {slots.name}"


def _enough(slots: HostSlots | None, standing: Standing) -> int:
    """The waiters to keep."""
    share = slots.shares[standing] if slots else 0
    return BASE_CONNECTIONS + 2 * max(share, BASE_CONNECTIONS)


class WaitLists:
    """Says which leased hosts go on a list, and leases those whose turn is near."""

    def __init__(self, transaction: Transaction, connections: Connections) -> None:
        self._store, self._worker = transaction.crawl.store, transaction.worker
        self._connections = connections
        self._names: set[str] = set()
        self._after, self._read_at = "", float("-inf")

    def count_waiters(self) -> int:
        """The leased hosts that take no other host's place."""
        return sum(len(slots.waiters[standing]) for slots, standing in self._queues())

    def surplus(self, now: float, *, is_full: bool) -> Iterator[tuple[HostQueue, str]]:
        for slots, standing in self._queues():
            waiters, name = slots.waiters[standing], list_name(slots, standing)
            if not slots.limit and now - next(iter(waiters)).leased_at > _SHUT_OUT:
                yield from ((host, name) for host in waiters)
            elif is_full:
                yield from ((h, name) for h in islice(waiters, _enough(slots, standing), None))

    def give_way(self, host: HostQueue) -> None:
        """The host gives up its place with work left. On a crowded address it keeps its rank."""
        address, host.is_leaving = self._connections.address_of(host), True
        if address and self.has_had_its_turn(host):
            host.state.streak = 0
            self.add(host, list_name(address, Standing.NEW))
        elif address and (any(address.waiters) or self._has_new_hosts(address)):
            self.add(host, list_name(address, host.standing))

    def has_had_its_turn(self, host: HostQueue) -> bool:
        if host.state.streak < _TURN_PAGES:
            return False
        address = self._connections.address_of(host)
        return address is not None and self._has_new_hosts(address)

    def add(self, host: HostQueue, name: str) -> None:
        """The host goes on the list when it is released."""
        host.is_leaving, host.waits_for = True, name
        self._names.add(name)

    def lease(self, priorities: Sequence[int], room: int, now: float) -> list[HostRecord]:
        if now - self._read_at >= (_REFRESH if self._names else _REFRESH_IF_NONE):
            names = self._store.wait_lists(priorities, self._after, _NAMES)
            self._names, self._read_at = set(names), now
            self._after = names[-1] if len(names) == _NAMES else ""
            for address in self._connections.addresses.values():
                address.has_backlog = list_name(address, Standing.NEW) in self._names
        connections, limits, asked = self._connections, {}, Counter[str]()
        own = {slots.name: slots for slots in (connections.requests, connections.lookups)}
        for name in sorted(self._names, key=lambda name: (name[0], random.random())):
            standing, place = Standing(int(name[0])), name[2:]
            slots = own.get(place) or connections.addresses.get(place)
            waiting = asked[place] + (slots.count_waiters(standing) if slots else 0)
            if (wanted := min(_enough(slots, standing) - waiting, room)) > 0:
                limits[name] = wanted
                asked[place] += wanted
                room -= wanted
        return self._store.lease_waiting(self._worker, priorities, limits) if limits else []

    def _has_new_hosts(self, address: Address) -> bool:
        is_listed = list_name(address, Standing.NEW) in self._names
        return is_listed or bool(address.waiters[Standing.NEW])

    def _queues(self) -> Iterator[tuple[HostSlots, Standing]]:
        """Those that have waiters, and may have a list."""
        connections = self._connections
        for slots in (connections.requests, connections.lookups):
            if slots.waiters[Standing.FAILING]:
                yield slots, Standing.FAILING
        for address in connections.addresses.values():
            if any(address.waiters):
                yield from ((address, s) for s in Standing if address.waiters[s])
