"""What a host has proved so far, and how much of a limit the unproven ones may take."""

from collections.abc import Sequence
from enum import IntEnum

from webcrawl.model.host_state import HostState

FIRST_CONTACT = 5.0  # seconds in which a new host's look-up, and then its first reply, must begin
_MISSES_FORGIVEN = 2  # to a host that has served pages


class Standing(IntEnum):
    """The better standing comes first."""

    PROVEN = 0  # it has served a page
    BEGUN = 1  # it has answered, if only for robots.txt
    NEW = 2
    FAILING = 3


# The least and the most of a limit that hosts of this standing and worse ones may take together.
_SHARES = {Standing.BEGUN: (0.75, 1.0), Standing.NEW: (0.5, 0.75), Standing.FAILING: (0.25, 0.5)}


def standing_of(state: HostState) -> Standing:
    healths = state.health.values()
    if any(health.served for health in healths):
        return Standing.PROVEN if state.misses <= _MISSES_FORGIVEN else Standing.FAILING
    if state.misses:
        return Standing.FAILING
    return Standing.BEGUN if any(health.answered for health in healths) else Standing.NEW


def shares(limit: int, demand: Sequence[int]) -> list[int]:
    """For each standing, its share of `limit`: what the better ones don't ask for, within bounds.

    A hanging host keeps its connection for long, so some are held back even if nobody asks yet.
    """
    result, left = [limit], limit
    for standing, (least, most) in _SHARES.items():
        left -= demand[standing - 1]
        result.append(max(int(min(max(left, least * limit), most * limit)), min(limit, 1)))
    return result
