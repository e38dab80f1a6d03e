"""One call of the fetch function, and what came of it. No lock is held here."""

import reprlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.policy.retry import is_transient
from webcrawl.policy.robots import Robots
from webcrawl.policy.robots_file import robots_text
from webcrawl.threaded.failures import FinalFailure, Redirect, RetryAfter
from webcrawl.threaded.origins import is_prerequisite
from webcrawl.threaded.targets import Target, target_of

FetchFunction = Callable[[str], tuple[object, Iterable[str] | None]]

_MAX_ERROR_CHARS = 1000


class Failure(NamedTuple):
    """An attempt that failed, and whether another is worth making."""

    error: str
    reason: Reason = Reason.BAD_RESPONSE
    is_final: bool = False
    is_outage: bool = False  # known to be trouble with the server, and not just a missing file
    retry_after: float = 0.0


# A page's links, the target of a redirect, the rules in a robots.txt, or a failure.
Result = list[Target] | Target | Robots | Failure


def attempt(fetch_fn: FetchFunction, record: UrlRecord, user_agent: str) -> Result:
    page = Target(record.url, record.host, record.key)
    try:
        text, links = _pair(fetch_fn(record.url))
        if is_prerequisite(record):
            return Robots(robots_text(_bytes_of(text)), user_agent)
        written = dict.fromkeys(link for link in _listed(links) if isinstance(link, str))
        return [target for link in written if (target := target_of(link, page))]
    except Redirect as redirect:
        if target := target_of(redirect.location, page):
            return target
        error = f"{Reason.BAD_REDIRECT.phrase}: {redirect.location!r}"
        return Failure(error[:_MAX_ERROR_CHARS], Reason.BAD_REDIRECT, is_final=True)
    except RetryAfter as wait:
        return Failure(_told(wait), Reason.RATE_LIMITED, is_outage=True, retry_after=wait.seconds)
    except FetchFailed as failure:
        is_outage = is_transient(failure.reason)
        return Failure(
            _told(failure), failure.reason, failure.is_permanent or not is_outage, is_outage
        )
    except Exception as error:
        named = f"{type(error).__name__}: {_told(error)}".removesuffix(": ")
        return Failure(named, is_final=isinstance(error, FinalFailure))


def _pair(returned: object) -> tuple[object, object]:
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise FinalFailure(f"fetch_fn must return (html, links), not {reprlib.repr(returned)}")
    return returned[0], returned[1]


def _listed(links: object) -> Iterable[object]:
    if links is None:
        return ()
    if isinstance(links, str | bytes) or not isinstance(links, Iterable):
        raise FinalFailure(f"fetch_fn must return a list of links, not {reprlib.repr(links)}")
    return links


def _bytes_of(text: object) -> bytes:
    return bytes(text) if isinstance(text, bytes | bytearray) else str(text).encode(errors="ignore")


def _told(error: Exception) -> str:
    try:
        return str(error)[:_MAX_ERROR_CHARS].encode(errors="backslashreplace").decode()
    except Exception:  # the error's own __str__ is broken
        return ""
