"""Mercator's biased choice among the front queues."""

from webcrawl.model.records import PRIORITIES

_ORDERS = [
    (first, *(priority for priority in range(PRIORITIES) if priority != first))
    for first in range(PRIORITIES)
]


def front_queue_order(turn: int) -> tuple[int, ...]:
    """The queues to draw from on this turn, counted from 1.

    Queue 0 leads on every second turn, queue 1 on every fourth, and so on, so none starves.
    What the leader can't fill goes to the others, best first.
    """
    trailing_zeros = (turn & -turn).bit_length() - 1
    return _ORDERS[min(trailing_zeros, PRIORITIES - 1)]
