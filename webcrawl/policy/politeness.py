"""How long to pause between two requests to one host."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

from webcrawl.model.http import Exchange
from webcrawl.options import Options

MAX_CRAWL_DELAY = 300.0  # past this the host is parked
MAX_RETRY_AFTER = 86_400.0
_MAX_LOAD_PAUSE = 30.0
_LEAST_PATIENCE = 10.0
_MAX_JITTER = 0.1
_MARGIN = 0.002  # timers and server logs round to the millisecond
_SECONDS = re.compile(r"\d+(?:\.\d+)?", re.ASCII)


def pause_after(duration: float, delay: float, crawl_delay: float, factor: float) -> float:
    """The least pause after a fetch that took `duration`."""
    return max(delay, crawl_delay, min(factor * duration, _MAX_LOAD_PAUSE))


def is_past_pause(next_at: float, last_end: float, pause: float) -> bool:
    """Whether a host waits for longer than its pause and jitter explain, and so backs off."""
    return next_at > last_end + 1.1 * pause + 0.2


def patience(options: Options) -> float:
    """How far off work may be and still keep the crawl running."""
    return max(options.backoff_max, _LEAST_PATIENCE)


def with_jitter(pause: float, chance: float) -> float:
    """Keeps hosts that began together from staying in step. `chance` is in [0, 1)."""
    return pause + _MARGIN + chance * min(0.03 * pause, _MAX_JITTER) if pause else 0.0


def asked_pause(response: Exchange, now: float) -> float | None:
    """By its Retry-After. On a success that means nothing, and some servers always send it."""
    if response.status < 300:
        return None
    return retry_after(response.header("retry-after"), response.header("date"), now)


def retry_after(value: str | None, server_date: str | None, now: float) -> float | None:
    """The seconds that a Retry-After header asks for, or None if it is junk or past."""
    value = (value or "").strip()
    if _SECONDS.fullmatch(value):
        seconds = float(value)
    elif (until := http_date(value)) is None:
        return None
    else:
        # Either clock may be wrong, so go by the one that gives the longer wait.
        seconds = until - min(now, http_date(server_date or "") or now)
    return min(seconds, MAX_RETRY_AFTER) if seconds > 0 else None


def http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
