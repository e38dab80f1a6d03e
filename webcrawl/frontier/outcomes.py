"""Recording an outcome: the one way by which a URL leaves its back queue for a new state."""

from typing import NamedTuple

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.revisits import is_revisited, next_visit
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord

_MAX_DETAIL_CHARS = 300
_LOSSES = (Reason.NOT_FOUND, Reason.ROBOTS, Reason.OPTED_OUT, Reason.REDIRECTED)


class Outcome(NamedTuple):
    """A URL's next state, and why."""

    state: State
    reason: Reason
    detail: str = ""
    due: float | None = None  # of a retry


def record_outcome(
    transaction: Transaction, host: HostQueue, record: UrlRecord, outcome: Outcome
) -> None:
    """Add the outcome to the next commit. If it ends a visit, also plan the next visit."""
    crawl, meta = transaction.crawl, record.meta
    record.state, record.reason, detail, record.due = outcome
    meta.detail = detail[:_MAX_DETAIL_CHARS]
    transaction.batch.outcomes.append(record)
    if record.state in (State.QUEUED, State.WAITING):
        transaction.commit_soon()  # only a refill can bring it back
    if not is_revisited(record):
        return
    now = crawl.now()
    meta.checked, meta.unconditional = round(now, 3), None
    if meta.visits and meta.visits.was_kept and record.reason in _LOSSES:
        meta.visits.gone = meta.visits.gone or now
        withdraw_text(transaction, record)
    if crawl.options.recrawl == "continuous":
        record.due, record.attempts = next_visit(record, crawl.options, host.change_rate), 0


def withdraw_text(transaction: Transaction, record: UrlRecord) -> None:
    """The page's document, if it has one, is no longer its text."""
    if record.meta.document:
        record.meta.document = None
        transaction.withdrawn.append(record.id)
