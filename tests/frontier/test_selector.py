from collections import Counter

import pytest

from webcrawl.frontier.front_queues import front_queue_order, refill_order
from webcrawl.model.records import PRIORITIES


@pytest.mark.parametrize(
    ("turn", "leader"), [(1, 0), (2, 1), (3, 0), (4, 2), (6, 1), (64, 6), (128, 7), (2**40, 7)]
)
def test_the_leader_comes_first_and_the_rest_best_first(turn, leader):
    first, *rest = front_queue_order(turn)
    assert first == leader
    assert rest == [priority for priority in range(PRIORITIES) if priority != leader]


@pytest.mark.parametrize("start", [1, 2, 77, 128, 10**9 + 7])
def test_any_128_turns_favour_the_high_queues_and_starve_none(start):
    leads = Counter(front_queue_order(turn)[0] for turn in range(start, start + 128))
    assert [leads[priority] for priority in range(PRIORITIES)] == [64, 32, 16, 8, 4, 2, 1, 1]


def test_a_hosts_poor_pages_often_pass_its_urls_with_parameters_but_never_its_plain_ones():
    early = [order for order in map(refill_order, range(1, 128)) if order.index(7) < order.index(5)]

    assert len(early) == 32 and {order[:6] for order in early} == {(0, 1, 2, 3, 4, 7)}
