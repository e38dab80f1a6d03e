"""The fetch schedule: a page's history of visits, and when the next one is due.

`recrawl=continuous` gives each page a due time. `recrawl=once` opens a pass, which queues every
known page once more. Either change of mode takes one scan of the store, which `requeue.py` runs.
"""

import random

from msgspec.structs import replace

from webcrawl.crawl.crawl import PASS_STARTED, Crawl
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.reasons import NOT_THE_PAGE, Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Visits
from webcrawl.options import Options
from webcrawl.policy.revisit import UNKNOWN_RATE, Evidence, interval, weight_of

SWEPT_FOR = "swept_for"  # a shared value: the mode that the stored URLs are scheduled for
_PASS_IS_OPEN = "pass_is_open"
_UNRATED_QUALITY = 0.5
_COPY_QUALITY = 0.2


def is_revisited(record: UrlRecord) -> bool:
    """Whether a recrawl looks at a URL with this outcome again."""
    has_ended = record.state in (State.DONE, State.DEAD) or record.reason is Reason.ROBOTS
    has_ended |= record.state is State.REFUSED and record.reason in NOT_THE_PAGE
    return has_ended and not (record.is_spider_request or record.reason is Reason.PREREQUISITE)


def note_visit(host: HostQueue, record: UrlRecord, now: float, *, has_changed: bool) -> Visits:
    """Add a visit to the page's history, and to the change rates of the page and its host."""
    now, visits = round(now, 3), record.meta.visits
    if visits is None:
        record.meta.visits = Visits(first=now, last=now, checks=1)
        return record.meta.visits
    before, seconds, host_rate = Evidence(*visits.evidence), now - visits.last, host.change_rate
    visits.evidence = after = before.after(seconds, has_changed, before.rate(host_rate))
    visits.last, visits.checks, visits.rate = now, visits.checks + 1, after.rate(host_rate)
    host.stats.evidence = Evidence(*host.stats.evidence).after(seconds, has_changed, host_rate)
    if has_changed:
        visits.changed = now
    return visits


def next_visit(record: UrlRecord, options: Options, host_rate: float = UNKNOWN_RATE) -> float:
    visits = record.meta.visits or Visits(0, 0, 0)
    if fixed := options.override_for(record.host).revisit:
        seconds = fixed
    elif record.kind is Kind.SITEMAP and record.reason in (Reason.SITEMAP, Reason.REDIRECTED):
        seconds = max(options.revisit, options.revisit_min)
    else:
        quality = _UNRATED_QUALITY if visits.quality is None else visits.quality
        if record.meta.duplicate_of or record.state is not State.DONE:
            quality = min(quality, _COPY_QUALITY)
        rate = Evidence(*visits.evidence).rate(host_rate)
        limits = options.revisit_min, options.revisit_max
        seconds = interval(rate, weight_of(quality), options.revisit, *limits)
    # The jitter parts pages that were found together, which would otherwise stay due together.
    return (record.meta.checked or 0.0) + seconds * random.uniform(1, 1.05)


def sweep_needed(crawl: Crawl) -> str | None:
    """If the mode has changed, the value for SWEPT_FOR. Opens a pass if one is asked for."""
    mode = crawl.options.recrawl
    if mode == "once" and not crawl.values.get(_PASS_IS_OPEN):
        crawl.set_values({PASS_STARTED: repr(crawl.now()), _PASS_IS_OPEN: "yes"})
    wanted = f"once {crawl.values[PASS_STARTED]}" if mode == "once" else mode
    swept_for = crawl.values.get(SWEPT_FOR, "off")
    is_needed = swept_for != wanted and (mode != "off" or swept_for == "continuous")
    return wanted if is_needed else None


def rescheduled(crawl: Crawl, record: UrlRecord) -> UrlRecord | None:
    """The URL as the present mode wants it, or None if it is so already."""
    options = crawl.options
    if not is_revisited(record):
        return None
    if options.recrawl == "off":
        return replace(record, due=None) if record.due else None
    if options.recrawl == "continuous":
        return None if record.due else replace(record, due=next_visit(record, options), attempts=0)
    return None if (record.meta.checked or 0) >= crawl.pass_started else as_revisit(record)


def as_revisit(record: UrlRecord) -> UrlRecord:
    return replace(record, state=State.QUEUED, reason=Reason.REVISIT, attempts=0, due=None)


def end_pass(crawl: Crawl) -> None:
    if crawl.options.recrawl == "once":
        crawl.set_options({"recrawl": "off"}, also={_PASS_IS_OPEN: ""})
