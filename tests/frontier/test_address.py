import pytest

from webcrawl.frontier.address import Address
from webcrawl.model.http import Exchange
from webcrawl.policy.standing import Standing


@pytest.mark.parametrize(
    ("waiters", "hosts", "has_backlog", "limit"),
    [(8, 12, False, 6), (1, 12, False, 4), (1, 12, True, 6), (0, 12, True, 4), (1, 3, True, 4)],
)
def test_the_limit_grows_only_for_a_crowd_in_the_worker_or_in_the_store(
    waiters, hosts, has_backlog, limit
):
    address = Address("192.0.2.1")
    address.hosts, address.has_backlog = hosts, has_backlog
    address.waiters[Standing.NEW] = dict.fromkeys(range(waiters))
    address.grant(4, 0, None)

    for second in range(8):
        reply = Exchange("http://a.test/", status=200, duration=0.3)
        address.adapt(reply, Standing.PROVEN, second, second + 0.3, is_page=True)

    assert address.adaptive.value == limit


@pytest.mark.parametrize(("elsewhere", "limit"), [(0, 16), (5, 14), (40, 16)])
def test_late_replies_lower_the_limit_only_of_an_address_that_crowds_out_others(elsewhere, limit):
    address = Address("192.0.2.1")
    address.adaptive.value = address.in_use[Standing.PROVEN] = 16

    for second in range(8):
        reply = Exchange("http://a.test/", status=200, latency=(0.3, 0.6))
        address.adapt(reply, Standing.PROVEN, second, second + 1, is_page=True, elsewhere=elsewhere)

    assert address.adaptive.value == limit
