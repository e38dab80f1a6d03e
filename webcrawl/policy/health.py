"""Telling a failing server from a failing URL, and our own outage from both."""

from dataclasses import dataclass, field

from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.retry import backoff

FAILING_URLS = 5  # different URLs in a row
PATIENCE = 3600.0  # with a server that once worked, and with our own network
_HOPELESS = (Reason.NO_SUCH_HOST, Reason.BAD_CERTIFICATE)
_UNREACHABLE = (Reason.NO_SUCH_HOST, Reason.DNS_FAILED, Reason.CONNECT_FAILED, Reason.PROXY_FAILED)
_WITNESSES = 3
_MAX_SET_BACK = 500


@dataclass(slots=True)
class Health:
    """Of one origin. A dead port must not stop the others on its host."""

    served: bool = False  # a page, ever
    answered: bool = False  # anything, ever
    failing_urls: list[int] = field(default_factory=list)
    failing_pattern: str = ""  # that all of those share, if they do
    set_back: int = 0  # URLs of that pattern, since the last failure
    failures: int = 0
    failing_since: float = 0.0
    retry_at: float = 0.0
    gave_up_at: float = 0.0
    reason: str = ""
    detail: str = ""

    @property
    def is_failing(self) -> bool:
        return bool(self.failures or self.gave_up_at)

    def sets_back(self, pattern: str) -> bool:
        """One section may be broken, so a failing server is next asked for something else."""
        if pattern != self.failing_pattern or self.set_back >= _MAX_SET_BACK:
            return False
        self.set_back += 1
        return True

    def recover(self) -> None:
        self.answered = True
        self.failing_urls = []
        self.failures = 0
        self.retry_at = self.gave_up_at = 0.0

    def url_failed(self, key: int, pattern: str = "") -> bool:
        """Whether so many have failed that the server is to blame."""
        is_alike = not self.failing_urls or pattern == self.failing_pattern
        self.failing_pattern, self.set_back = pattern if is_alike else "", 0
        if key not in self.failing_urls and len(self.failing_urls) < FAILING_URLS:
            self.failing_urls.append(key)
        return len(self.failing_urls) == FAILING_URLS

    def fail(self, cause: Reason, now: float, options: Options, chance: float) -> None:
        if now < self.retry_at:
            return  # a request that was already in flight
        if not self.failures:
            self.failing_since = now
        self.failures += 1
        self.retry_at = now + backoff(self.failures, options.backoff, options.backoff_max, chance)
        if self.served:
            give_up = now - self.failing_since >= PATIENCE
        else:
            hopeless = cause in _HOPELESS and not self.answered
            give_up = hopeless or self.failures >= options.max_attempts
        if give_up:
            self.gave_up_at = now
            self.failures = 0
            self.retry_at = 0.0


class OutageWatch:
    """Several hosts that used to answer are unreachable, and no other has answered since."""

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
