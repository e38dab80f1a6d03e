import random
from math import exp

import pytest

from webcrawl.policy.priority import POOR, Prospect, prioritise
from webcrawl.policy.revisit import Evidence, interval, weight_of

HOUR, DAY = 3600, 86_400


@pytest.mark.parametrize("changes_per_visit", [0.1, 0.5, 2])
def test_the_estimate_nears_the_true_rate_even_when_visits_miss_changes(changes_per_visit):
    chance, estimates = random.Random(1), []
    for _ in range(100):
        evidence = Evidence()
        for _ in range(200):
            has_changed = chance.random() < 1 - exp(-changes_per_visit)
            evidence = evidence.after(DAY, has_changed, evidence.rate())
        estimates.append(evidence.rate() * DAY)

    assert sum(estimates) / len(estimates) == pytest.approx(changes_per_visit, rel=0.25)


def test_a_page_with_no_history_takes_its_hosts_rate():
    assert Evidence().rate(1 / HOUR) == pytest.approx(1 / HOUR)


def test_intervals_keep_their_limits_and_favour_good_pages_that_change():
    chance = random.Random(2)
    for _ in range(2000):
        rate, quality = 10 ** chance.uniform(-10, 0), chance.random()
        worse, better = (interval(rate, weight_of(q), HOUR, 300, 30 * DAY) for q in (quality, 1))
        assert 300 <= better <= worse <= 30 * DAY

    hourly, daily, monthly = (interval(1 / s, 1, HOUR, 1, 1e9) for s in (HOUR, DAY, 30 * DAY))
    assert hourly == pytest.approx(HOUR)
    assert hourly < daily < monthly
    assert interval(1 / 60, weight_of(0.05), HOUR, 300, 30 * DAY) == 30 * DAY


def test_low_quality_caps_priority_however_often_a_page_changes():
    page = Prospect("https://example.org/a", depth=2, quality=0.9)
    signs = [{"change_rate": 1 / HOUR}, {"modified_ago": HOUR}, {"inlinks": 9}]

    for sign in signs:
        assert prioritise(page._replace(**sign)) < prioritise(page)
        assert prioritise(page._replace(quality=0.05, **sign)) == POOR
