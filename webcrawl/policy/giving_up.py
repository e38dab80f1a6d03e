"""How long a failing host keeps a crawl waiting, found by playing its retries through."""

from collections.abc import Iterable
from heapq import heapify, heappop, heappush

from msgspec.structs import replace

from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.health import PATIENCE, back_off, blames_server
from webcrawl.policy.retry import Blame, backoff, blame_for

_NO_JITTER = 0.5
_MOST_TRIES = 1000


def given_up_at(
    health: Health,
    urls: Iterable[tuple[float, int, int]],
    start: float,
    duration: float,
    pause: float,
    options: Options,
) -> float:
    """When the last try ends, if all fail. Each URL is its due time, its attempts and its key.

    The first try may begin at `start`. Each takes `duration`, and `pause` follows it.
    """
    health, cause = replace(health, failing_urls=[*health.failing_urls]), Reason(health.reason)
    health.gave_up_at, end, due = 0.0, start, list(urls)
    # With no failed URL, it is robots.txt that fails, and that costs the URLs no attempts.
    costs_attempts = health.failing_urls and blame_for(cause) is Blame.URL
    heapify(due)
    for _ in range(_MOST_TRIES):
        if not due or health.gave_up_at:
            return end
        end = max(start, health.retry_at, due[0][0]) + duration
        start, (_, attempts, key) = end + pause, due[0]
        if costs_attempts:
            heappop(due)
            if (attempts := attempts + 1) < options.max_attempts:
                wait = backoff(attempts, options.backoff, options.backoff_max, _NO_JITTER)
                heappush(due, (end + wait, attempts, key))
        if not costs_attempts or blames_server(health, key):
            back_off(health, cause, end, options, _NO_JITTER)
    return max(end, health.failing_since + PATIENCE)
