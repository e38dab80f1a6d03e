import math
import random
from collections import Counter

import pytest

from webcrawl.frontier.limits import BURST_SECONDS, Semaphores, TokenBucket


@pytest.mark.parametrize(("rate", "ready_at"), [(None, -math.inf), (0, math.inf), (4, 10.25)])
def test_when_the_next_token_comes(rate, ready_at):
    bucket = TokenBucket(rate, burst_seconds=0)
    bucket.take(10)
    assert bucket.ready_at() == ready_at


@pytest.mark.parametrize("rate", [0.5, 3, 50, 1000])
def test_no_window_holds_more_than_the_rate_and_the_burst(rate):
    chance, bucket, now, taken = random.Random(rate), TokenBucket(rate), 0.0, []
    for _ in range(200):
        now = max(now + chance.choice([0, 0, 0, 0, 0.001, 100 / rate]), bucket.ready_at())
        bucket.take(now)
        taken.append(now)
    for first, start in enumerate(taken):
        for count, end in enumerate(taken[first:], 1):
            assert count <= 1 + rate * (end - start + BURST_SECONDS) + 1e-6


def test_a_late_timer_costs_no_tokens():
    bucket, now = TokenBucket(100), 0.0
    for _ in range(1000):
        bucket.take(now)
        now = max(now, bucket.ready_at() + 0.005)
    assert now == pytest.approx(10, abs=0.05)


def test_allowances_are_taken_all_together_or_not_at_all():
    allowances = Semaphores()
    allowances.grant({"pages": 2, "address": 1})
    assert allowances.take(["pages", "address"], "a") is None
    assert allowances.take(["pages", "address"], "b") == "address"
    assert allowances.in_use == {"pages": 1, "address": 1}
    assert allowances.give_back("pages") == []
    assert allowances.give_back("address") == ["b"]


def test_a_grant_wakes_each_waiter_once():
    allowances = Semaphores()
    assert [allowances.take(["pages"], waiter) for waiter in "aba"] == ["pages"] * 3
    assert not allowances.is_known("pages")
    assert allowances.grant({"pages": 1}) == ["a", "b"]
    assert allowances.is_known("pages")
    assert allowances.grant({"pages": 1}) == []


@pytest.mark.parametrize("seed", range(10))
def test_what_is_held_and_spent_never_passes_the_grant(seed):
    chance, granted = random.Random(seed), {"a": 20, "b": 5, "c": 40}
    allowances, held, spent = Semaphores(), Counter(), Counter()
    allowances.grant(granted)
    for _ in range(400):
        names = chance.sample(sorted(granted), chance.randint(1, 2))
        if chance.random() < 0.5:
            short = [name for name in names if held[name] + spent[name] >= granted[name]]
            assert allowances.take(names, "waiter") == next(iter(short), None)
            held.update([] if short else names)
        elif held[name := names[0]]:
            held[name] -= 1
            if chance.random() < 0.3:
                allowances.spend({name: 1})
                spent[name] += 1
            else:
                allowances.give_back(name)
        assert allowances.in_use == +held
