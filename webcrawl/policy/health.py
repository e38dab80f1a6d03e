"""Telling a failing server from a failing URL, and an outage of our own network from both."""

from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.politeness import patience
from webcrawl.policy.retry import backoff

FAILING_URLS = 5  # different URLs in a row
PATIENCE = 3600.0  # with a server that once worked, and with our own network
_HOPELESS = (Reason.NO_SUCH_HOST, Reason.BAD_CERTIFICATE)
_UNREACHABLE = (Reason.NO_SUCH_HOST, Reason.DNS_FAILED, Reason.CONNECT_FAILED, Reason.PROXY_FAILED)
_BAN_WAITS = 4  # of the longest
_WITNESSES = 3
_MAX_SET_BACK = 500


def recover(health: Health) -> None:
    """The server gave a proper answer, or the operator wants it tried again."""
    health.failing_urls = []
    health.failures = 0
    health.retry_at = health.gave_up_at = 0.0


def blames_server(health: Health, key: int, pattern: str = "") -> bool:
    """Count a URL's failure. True if so many URLs have failed that the server is at fault."""
    is_alike = not health.failing_urls or pattern == health.failing_pattern
    health.failing_pattern, health.set_back = pattern if is_alike else "", 0
    if key not in health.failing_urls and len(health.failing_urls) < FAILING_URLS:
        health.failing_urls.append(key)
    return len(health.failing_urls) == FAILING_URLS


def sets_back(health: Health, pattern: str) -> bool:
    """One section may be broken, so a failing server is next asked for something else."""
    if pattern != health.failing_pattern or health.set_back >= _MAX_SET_BACK:
        return False
    health.set_back += 1
    return True


def back_off(
    health: Health,
    cause: Reason,
    now: float,
    options: Options,
    chance: float,
    *,
    is_permanent: bool = False,
) -> None:
    """Count the server's failure, and set when to try it again or give it up for this run."""
    if now < health.retry_at:
        return  # a request that was already in flight
    if not health.failures:
        health.failing_since = now
    health.failures += 1
    health.retry_at = now + backoff(health.failures, options.backoff, options.backoff_max, chance)
    if health.served:
        # URLs that die end any other failure sooner, but a ban costs them nothing.
        is_ban = cause is Reason.CHALLENGED
        limit = min(PATIENCE, _BAN_WAITS * patience(options)) if is_ban else PATIENCE
        give_up = now - health.failing_since >= limit
    else:
        hopeless = (is_permanent or cause in _HOPELESS) and not health.answered
        give_up = hopeless or health.failures >= options.max_attempts
    if give_up:
        health.gave_up_at, health.failures, health.retry_at = now, 0, 0.0


class OutageWatch:
    """Spots our own outage: hosts that used to answer are unreachable, and none answers."""

    def __init__(self) -> None:
        self._witnesses: set[str] = set()
        self._since = 0.0

    def answered(self) -> None:
        self._witnesses.clear()

    def failed(self, host: str, health: Health, cause: Reason, now: float) -> None:
        if health.answered and cause in _UNREACHABLE and len(self._witnesses) < _WITNESSES:
            self._witnesses.add(host)
            self._since = now

    def is_on(self, now: float) -> bool:
        return len(self._witnesses) == _WITNESSES and now - self._since < PATIENCE
