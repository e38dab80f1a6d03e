"""Turning `recrawl` on and off: one sweep of the known URLs, which any later run can finish."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import Revision
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.visits import is_worth_another_look, next_visit
from webcrawl.worker.intake.prioritising import Prioritiser

PASS_STARTED = "pass_started"  # robots.txt is read again if it is older
SWEPT_FOR = "swept_for"
_PASS_IS_OPEN = "pass_is_open"
_STEP = 2000


def sweep_needed(crawl: Crawl) -> str | None:
    """The value for SWEPT_FOR once the sweep is done. Opens a pass if one is asked for."""
    mode = crawl.options.recrawl
    if mode == "once" and not crawl.values.get(_PASS_IS_OPEN):
        crawl.set_values({PASS_STARTED: repr(crawl.store.now()), _PASS_IS_OPEN: "yes"})
    wanted = f"once {crawl.values[PASS_STARTED]}" if mode == "once" else mode
    swept_for = crawl.values.get(SWEPT_FOR, "off")
    is_needed = swept_for != wanted and (mode != "off" or swept_for == "continuous")
    return wanted if is_needed else None


def end_pass(crawl: Crawl) -> None:
    if crawl.options.recrawl == "once":
        crawl.set_options({"recrawl": "off"}, also={_PASS_IS_OPEN: ""})


def sweep(crawl: Crawl, prioritiser: Prioritiser) -> Iterator[list[Revision]]:
    records = crawl.store.urls(states=[State.DONE, State.DEAD, State.REFUSED])
    while step := list(islice(records, _STEP)):
        revised = ((r, _revised(crawl, prioritiser, r)) for r in step if is_worth_another_look(r))
        yield [Revision(old.state, old.reason, new) for old, new in revised if new]


def _revised(crawl: Crawl, prioritiser: Prioritiser, record: UrlRecord) -> UrlRecord | None:
    if crawl.options.recrawl == "off":
        return replace(record, due=None) if record.due else None
    if crawl.options.recrawl == "continuous":
        return (
            None
            if record.due
            else replace(record, due=next_visit(record, crawl.options), attempts=0)
        )
    if record.facts.get("checked", 0) >= float(crawl.values[PASS_STARTED]):
        return None
    queued = replace(record, state=State.QUEUED, reason=Reason.REVISIT, attempts=0, due=None)
    queued.priority = prioritiser.priority(queued)
    return queued
