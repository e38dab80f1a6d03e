import heapq
import random
from statistics import median

import pytest

from webcrawl.policy.address_load import MAX_CONNECTIONS, AddressLimit, Error, Latency, Silence


def simulate(server, seed, *, crowded=True, dominant=False, lag=0.0, seconds=120, kind=Error.OTHER):
    """Keeps every connection busy. Gives the limit and whether it failed, for each later request.

    `server(at_once, now, chance)` gives a reply's seconds and whether it is an error.
    """
    chance, limit, under_way, now, seen = random.Random(seed), AddressLimit(), [], 0.0, []
    while now < seconds:
        while len(under_way) < limit.value:
            took, error = server(len(under_way) + 1, now, chance)
            heapq.heappush(under_way, (now + took, now, error))
        now, started, error = heapq.heappop(under_way)
        late = now - started + chance.random() * lag * (now > 5)
        latency = Latency(max(0, late - lag * (now > 5)), late)
        limit.observe(started, now, kind if error else latency, crowded=crowded, dominant=dominant)
        if now > seconds / 2:
            seen.append((limit.value, error))
    limits, errors = zip(*seen, strict=True)
    return median(limits), sum(errors) / len(errors)


def steady(at_once, now, chance):
    return 0.3, False


def unlike_sites(at_once, now, chance):
    return 0.3 * chance.lognormvariate(0, 0.7), False


def some_broken(share):
    return lambda at_once, now, chance: (0.3, chance.random() < share)


def slows_past(capacity):
    return lambda at_once, now, chance: (0.3 * max(1, at_once / capacity), False)


def refuses_past(capacity, seconds):
    """Refused requests count too, so past its capacity it refuses all."""
    return lambda at_once, now, chance: (seconds, True) if at_once > capacity else (0.3, False)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("server", "least", "most"),
    [
        (steady, MAX_CONNECTIONS, MAX_CONNECTIONS),
        (unlike_sites, 16, MAX_CONNECTIONS),
        (some_broken(0.01), 16, MAX_CONNECTIONS),
        (some_broken(0.1), 12, MAX_CONNECTIONS),
        (slows_past(10), 6, 15),
        (slows_past(1), 1, 5),
        (refuses_past(12, 0.002), 6, 13),
        (refuses_past(12, 0.3), 4, 15),
        (refuses_past(2, 0.002), 1, 3),
        (some_broken(1), 1, 1),
        (lambda *_: (3.0, False), 4, 4),
        (lambda at_once, now, chance: (0.3 if now < 20 else 0.9, False), 16, MAX_CONNECTIONS),
    ],
)
def test_where_the_limit_settles(server, least, most, seed):
    assert least <= simulate(server, seed)[0] <= most


@pytest.mark.parametrize("seconds", [0.002, 0.3])
@pytest.mark.parametrize("capacity", [2, 6, 12, 40])
@pytest.mark.parametrize("kind", Error)
def test_few_requests_are_refused_by_a_server_with_a_limit_of_its_own(capacity, seconds, kind):
    assert simulate(refuses_past(capacity, seconds), 0, seconds=600, kind=kind)[1] < 0.1


@pytest.mark.parametrize(("per_second", "most"), [(5, 0.2), (15, 0.08), (60, 0.08)])
def test_the_refusals_of_a_rate_limit_do_not_become_usual(per_second, most):
    tokens, filled_at = 10, 0

    def server(at_once, now, chance):
        nonlocal tokens, filled_at
        tokens, filled_at = min(10, tokens + (now - filled_at) * per_second), now
        if tokens < 1:
            return 0.5, True  # the slot rests
        tokens -= 1
        return 0.3, False

    assert simulate(server, 0, kind=Error.REFUSAL)[1] < most


def test_the_limit_does_not_grow_unless_many_sites_wait():
    assert simulate(steady, 0, crowded=False)[0] == 4


def test_our_own_lateness_is_not_taken_for_the_servers():
    assert simulate(steady, 0, lag=0.5)[0] == MAX_CONNECTIONS


@pytest.mark.parametrize(("lag", "least", "most"), [(0.02, 64, 64), (0.5, 4, 16)])
def test_an_address_that_fills_our_cpu_makes_way_for_the_others(lag, least, most):
    assert least <= simulate(steady, 0, dominant=True, lag=lag)[0] <= most


@pytest.mark.parametrize(("errors", "left"), [(1, 48), (16, 48), (40, 24), (64, 16)])
def test_errors_that_were_under_way_together_cut_once_or_to_what_succeeded(errors, left):
    limit = AddressLimit()
    limit.value = 64
    for _ in range(errors):
        limit.observe(0, 1, Error.OTHER, crowded=True)
    assert limit.value == left


def time_out(silence, hosts, until, has_served=False):
    for host in hosts:
        silence.timed_out(str(host), until, has_served=has_served)


def test_a_port_is_down_only_after_many_hosts_and_a_full_deadline():
    silence = Silence()
    time_out(silence, [1] * 20, 30)
    assert not silence.is_suspect
    time_out(silence, range(20), None)
    assert silence.is_suspect and not silence.is_down(0)
    time_out(silence, [20], 30)
    assert silence.is_down(29) and not silence.is_down(30)
    silence.probed(90)
    assert silence.is_down(31)
    silence.answered()
    assert not silence.is_down(31) and not silence.is_suspect


@pytest.mark.parametrize("has_served", [False, True])
def test_dead_sites_do_not_condemn_an_address_that_works(has_served):
    silence = Silence()
    silence.answered()
    time_out(silence, range(50), 30, has_served)
    assert silence.is_down(0) == has_served
