import random

import pytest

from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.health import OutageWatch, back_off, blames_server, recover
from webcrawl.policy.politeness import pause_after, retry_after, with_jitter
from webcrawl.policy.retry import Blame, backoff, blame_for, status_failure

NOON = 1_893_499_200  # 1 January 2030
OPTIONS = Options()


@pytest.mark.parametrize(
    ("duration", "delay", "crawl_delay", "pause"),
    [
        (0.1, 1, 0, 1),
        (0.1, 1, 0.2, 1),
        (0.1, 1, 5, 5),
        (4, 1, 5, 8),
        (25, 1, 0, 30),
        (25, 60, 0, 60),
    ],
)
def test_the_pause_is_the_largest_of_its_causes(duration, delay, crawl_delay, pause):
    assert pause_after(duration, delay, crawl_delay, factor=2) == pause


def test_jitter_only_adds_and_backoff_doubles_within_its_cap():
    chance = random.Random(1)
    for _ in range(2000):
        pause, failures = chance.uniform(0, 100), chance.randint(1, 2000)
        assert pause <= with_jitter(pause, chance.random()) <= pause + 0.11
        plain = min(10 * 2 ** (failures - 1), 900)
        assert 0.75 * plain <= backoff(failures, 10, 900, chance.random()) <= min(1.25 * plain, 900)


@pytest.mark.parametrize(
    ("value", "server_date", "seconds"),
    [
        ("3", None, 3),
        ("Tue, 01 Jan 2030 12:01:00 GMT", None, 60),
        ("Tue, 01 Jan 2030 11:01:00 GMT", "Tue, 01 Jan 2030 11:00:00 GMT", 60),
        ("Tue, 01 Jan 2030 11:01:00 GMT", None, None),
        ("999999999", None, 86_400),
        ("9" * 400, None, 86_400),
        ("-5", None, None),
        ("soon", None, None),
    ],
)
def test_retry_after(value, server_date, seconds):
    assert retry_after(value, server_date, NOON) == seconds


@pytest.mark.parametrize(
    ("status", "blame"),
    [
        (400, Blame.FINAL),
        (404, Blame.FINAL),
        (999, Blame.FINAL),
        (408, Blame.URL),
        (429, Blame.URL),
        (503, Blame.URL),
    ],
)
def test_only_passing_statuses_are_retried(status, blame):
    assert blame_for(status_failure(status)) is blame


def failures_until_given_up(health, cause):
    now = failures = 0
    while not health.gave_up_at:
        now = max(now + 1, health.retry_at)
        back_off(health, cause, now, OPTIONS, 0.5)
        failures += 1
    return failures, now


def test_a_server_that_never_served_gets_max_attempts_and_one_that_did_an_hour():
    assert failures_until_given_up(Health(), Reason.CONNECT_FAILED)[0] == 5
    assert failures_until_given_up(Health(), Reason.NO_SUCH_HOST)[0] == 1
    served = Health(served=True, answered=True)
    assert 3600 <= failures_until_given_up(served, Reason.NO_SUCH_HOST)[1] <= 3600 + 900


def test_it_takes_five_different_urls_in_a_row_to_blame_the_server():
    health = Health()
    assert not any(blames_server(health, key) for key in (1, 2, 2, 2, 3, 4))
    recover(health)
    assert [blames_server(health, key) for key in range(5, 10)] == [False] * 4 + [True]


def test_an_outage_needs_several_hosts_that_used_to_answer_and_ends_with_any_answer():
    watch, known = OutageWatch(), Health(answered=True)
    for host in "abcdef":
        watch.failed(host, Health(), Reason.CONNECT_FAILED, 0)
        watch.failed(host, known, Reason.SERVER_ERROR, 0)
        watch.failed("z", known, Reason.CONNECT_FAILED, 0)
    assert not watch.is_on(1)

    for host in "xy":
        watch.failed(host, known, Reason.DNS_FAILED, 5)
    assert (watch.is_on(6), watch.is_on(4000)) == (True, False)
    watch.answered()
    assert not watch.is_on(6)
