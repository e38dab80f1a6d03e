import random

import pytest

from webcrawl.frontier.slots import Slots
from webcrawl.model.host_state import Health, HostState
from webcrawl.policy.standing import Standing, shares, standing_of


@pytest.mark.parametrize(
    ("health", "misses", "standing"),
    [
        (None, 0, Standing.NEW),
        (None, 1, Standing.FAILING),
        (Health(answered=True), 0, Standing.BEGUN),
        (Health(answered=True), 1, Standing.FAILING),
        (Health(answered=True, served=True), 2, Standing.PROVEN),
        (Health(answered=True, served=True), 3, Standing.FAILING),
    ],
)
def test_a_hosts_standing(health, misses, standing):
    assert standing_of(HostState(misses=misses, health={"o": health} if health else {})) is standing


@pytest.mark.parametrize(
    ("limit", "demand", "expected"),
    [
        (0, [0, 0, 5, 0], [0, 0, 0, 0]),
        (1, [9, 9, 9, 9], [1, 1, 1, 1]),
        (4, [0, 0, 0, 9], [4, 4, 3, 2]),
        (256, [20, 0, 900, 300], [256, 236, 192, 64]),
        (256, [900, 0, 0, 0], [256, 192, 128, 64]),
    ],
)
def test_shares(limit, demand, expected):
    assert shares(limit, demand) == expected


@pytest.mark.parametrize("seed", range(10))
def test_no_standing_and_the_worse_ones_ever_pass_their_share(seed):
    chance, slots = random.Random(seed), Slots("test")
    slots.resize(chance.randint(1, 20), [chance.randrange(10) for _ in Standing])
    for _ in range(300):
        standing = chance.choice(list(Standing))
        if chance.random() < 0.7:
            slots.in_use[standing] += slots.has_room(standing)
        elif slots.in_use[standing]:
            slots.in_use[standing] -= 1
        assert all(sum(slots.in_use[level:]) <= slots.shares[level] for level in Standing)


def test_better_waiters_go_first_and_then_older_ones():
    slots = Slots("test")
    slots.waiters[Standing.NEW].update(new=None)
    slots.waiters[Standing.BEGUN].update(older=None, younger=None)
    assert slots.next_waiter() is None
    slots.resize(4, [0, 0, 0, 0])
    assert slots.next_waiter() == "older"
    assert slots.has_room(Standing.PROVEN) and not slots.has_room(Standing.NEW)
