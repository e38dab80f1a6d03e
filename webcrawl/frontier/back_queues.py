"""Mercator's back queues: one for each host, a table of them, and a heap by next-available time.

Only a queue's newest entry in the heap counts; older ones are skipped as they surface.
Whoever gives a queue something to do schedules it. Nothing here does I/O or reads a clock.
"""

import heapq
from collections import deque
from itertools import count
from typing import Generic, TypeVar

from webcrawl.model.records import UrlRecord

_tickets = count()  # shared, so that a queue can move from one heap to another


class BackQueue:
    """One host's next few URLs, and the time before which it gets no request."""

    def __init__(self, name: str, next_at: float = 0.0, connections: int = 1) -> None:
        self.name = name
        self.next_at = next_at
        self.connections = connections
        self.urls: deque[UrlRecord] = deque()
        self.in_flight = 0
        self.ticket: int | None = None  # of its live entry in the heap

    def ready_at(self) -> float | None:
        """None while the queue has nothing to send, or no free connection."""
        if not self.urls or self.in_flight >= self.connections:
            return None
        return max(self.next_at, self.urls[0].due or 0.0)


Q = TypeVar("Q", bound=BackQueue)


class BackQueues(Generic[Q]):
    """The table of back queues by host, and the heap that says which is due next."""

    def __init__(self) -> None:
        self.table: dict[str, Q] = {}
        self._heap: list[tuple[float, int, Q]] = []

    def add(self, queue: Q) -> None:
        self.table[queue.name] = queue

    def remove(self, queue: Q) -> None:
        queue.ticket = None
        del self.table[queue.name]

    def schedule(self, queue: Q) -> None:
        ready_at = queue.ready_at()
        if ready_at is None or self.table.get(queue.name) is not queue:
            queue.ticket = None
            return
        queue.ticket = next(_tickets)
        heapq.heappush(self._heap, (ready_at, queue.ticket, queue))
        if len(self._heap) > 4 * len(self.table) + 64:
            self._heap = [entry for entry in self._heap if entry[1] == entry[2].ticket]
            heapq.heapify(self._heap)

    def next_due(self) -> float | None:
        while self._heap:
            due, ticket, queue = self._heap[0]
            if ticket == queue.ticket and queue.ready_at() == due:
                return due
            heapq.heappop(self._heap)
            if ticket == queue.ticket:  # it changed since it was scheduled
                self.schedule(queue)
        return None

    def pop_due(self, now: float) -> Q | None:
        """The queue that has been ready longest. It stays out until it is scheduled again."""
        due = self.next_due()
        if due is None or due > now:
            return None
        queue = heapq.heappop(self._heap)[2]
        queue.ticket = None
        return queue
