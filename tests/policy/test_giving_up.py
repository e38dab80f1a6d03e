import pytest

from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.giving_up import given_up_at

NEW_URLS = [(0.0, 0, key) for key in range(100)]
FIVE = list(range(5))


@pytest.mark.parametrize(
    ("health", "urls", "duration", "end"),
    [
        # A new host has five attempts in all, with waits of 10, 20, 40 and 80 s between them.
        (Health(reason=Reason.CONNECT_FAILED, failures=1, retry_at=10), NEW_URLS, 0, 150),
        (Health(reason=Reason.TIMEOUT), NEW_URLS, 30, 150 + 5 * 30),
        (Health(reason=Reason.NO_SUCH_HOST, gave_up_at=1), NEW_URLS, 2, 2),
        # So has one broken URL.
        (Health(True, reason=Reason.SERVER_ERROR, failing_urls=[1]), [(40, 3, 1)], 0, 120),
        # A host that has served is tried until an hour has passed; the waits end at 15 minutes.
        (Health(True, reason=Reason.CONNECT_FAILED), NEW_URLS, 0, 1270 + 3 * 787.5),
        (
            Health(True, reason=Reason.SERVER_ERROR, failing_urls=FIVE),
            NEW_URLS,
            0,
            1270 + 3 * 787.5,
        ),
    ],
)
def test_the_retries_to_come_are_played_through(health, urls, duration, end):
    before = repr(health)

    assert given_up_at(health, urls, 0, duration, 0, Options()) == pytest.approx(end)
    assert repr(health) == before
