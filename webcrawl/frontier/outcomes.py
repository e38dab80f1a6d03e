"""Recording an outcome: the one way by which a URL leaves its back queue for a new state."""

from typing import NamedTuple

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.revisits import is_revisited, next_visit
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.urls import new_record
from webcrawl.policy.utility_pages import is_utility

_MAX_DETAIL_CHARS = 300
_CLOSED = (Reason.ROBOTS, Reason.LOGIN_WALL)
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
    meta.is_utility = record.reason in _CLOSED and is_utility(record.url)
    transaction.batch.outcomes.append(record)
    if record.state in (State.QUEUED, State.WAITING):
        transaction.commit_soon()  # only a refill can bring it back
    elif meta.stands_for:
        _fall_back_to_variant(transaction, record, meta.stands_for)
    if not is_revisited(record):
        return
    now = crawl.now()
    meta.checked, meta.unconditional = round(now, 3), None
    if meta.visits and meta.visits.was_kept and record.reason in _LOSSES:
        meta.visits.gone = meta.visits.gone or now
        withdraw_text(transaction, record)
    if crawl.options.recrawl == "continuous":
        record.due, record.attempts = next_visit(record, crawl.options, host.change_rate), 0


def _fall_back_to_variant(transaction: Transaction, record: UrlRecord, variant: str) -> None:
    """If the URL that was queued in a variant's place gave no page, the variant may be the page."""
    record.meta.stands_for = None
    if record.meta.visits is None:
        link = new_record(variant, Reason.LINK, record.depth, meta=UrlMeta(is_wanted=True))
        link.priority, link.parent = record.priority, record.id
        transaction.batch.links.append(link)
        transaction.commit_soon()


def withdraw_text(transaction: Transaction, record: UrlRecord) -> None:
    """The page's document, if it has one, is no longer its text."""
    if record.meta.document:
        record.meta.document = None
        transaction.withdrawn.append(record.id)
