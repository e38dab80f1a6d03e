"""Retries: whether a fetch failed, whose fault that was, and when to try again."""

from enum import Enum, auto

from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord


class Blame(Enum):
    """Whose fault a failure is, which decides what is tried again."""

    FINAL = auto()  # asking again would give the same answer
    URL = auto()  # may pass; costs the URL an attempt
    HOST = auto()  # the request never arrived; costs no URL anything


_BLAME = {
    Reason.NO_SUCH_HOST: Blame.HOST,
    Reason.DNS_FAILED: Blame.HOST,
    Reason.CONNECT_FAILED: Blame.HOST,
    Reason.PROXY_FAILED: Blame.HOST,
    Reason.TLS_FAILED: Blame.HOST,
    Reason.BAD_CERTIFICATE: Blame.HOST,
    Reason.TIMEOUT: Blame.URL,
    Reason.CONNECTION_LOST: Blame.URL,
    Reason.BAD_RESPONSE: Blame.URL,
    Reason.RATE_LIMITED: Blame.URL,
    Reason.SERVER_ERROR: Blame.URL,
}
_JITTER = 0.25
_NEVER_SUPPORTED = (501, 505)
_COMPARED_CHARS = 100


def blame_for(reason: Reason) -> Blame:
    return _BLAME.get(reason, Blame.FINAL)


def is_transient(reason: Reason) -> bool:
    return reason in _BLAME


def is_permanent(failure: FetchFailed, last_detail: str | None) -> bool:
    """By its nature, or since the reply was unreadable in the same way at the last attempt."""
    is_same = last_detail and failure.detail[:_COMPARED_CHARS] == last_detail[:_COMPARED_CHARS]
    return failure.is_permanent or bool(is_same and failure.reason is Reason.BAD_RESPONSE)


def is_last_attempt(record: UrlRecord, max_attempts: int) -> bool:
    """Of the attempt under way, which the record does not count yet."""
    return record.attempts + 1 >= max_attempts


def failure_in(response: Exchange) -> FetchFailed | None:
    reason = status_failure(response.status)
    is_final = response.status in _NEVER_SUPPORTED
    return FetchFailed(reason, f"HTTP {response.status}", is_permanent=is_final) if reason else None


def status_failure(status: int) -> Reason | None:
    """None for a success or a redirect."""
    if 200 <= status < 400:
        return None
    if status in (404, 410):
        return Reason.NOT_FOUND
    if status == 429:
        return Reason.RATE_LIMITED
    if status in (408, 425):
        return Reason.TIMEOUT
    if 500 <= status < 600:
        return Reason.SERVER_ERROR
    return Reason.CLIENT_ERROR


def backoff(failures: int, first: float, cap: float, chance: float) -> float:
    """The wait after that many failures in a row. `chance` is in [0, 1)."""
    wait = min(first * 2.0 ** min(failures - 1, 60), cap)
    shortest, longest = wait * (1 - _JITTER), min(wait * (1 + _JITTER), cap)
    return shortest + chance * (longest - shortest)
