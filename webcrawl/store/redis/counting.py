"""Sums the crawl's URL counts and stats over partitions that cannot be read at one instant."""

from webcrawl.model.reasons import Reason, State
from webcrawl.store.protocol import Counts, Failing
from webcrawl.store.redis.codec import STATES
from webcrawl.store.redis.journal import Journal, Overview

_ATTEMPTS = 5
_HELD_BACK = {"held_queued": State.QUEUED, "held_waiting": State.WAITING}


def count(journal: Journal) -> Counts:
    """While commits go on, the sums may hold a part of one. They then never show an idle crawl."""
    before = journal.overview(with_counts=True)
    if journal.finish_overdue(before.journal):
        before = journal.overview(with_counts=True)
    if _shows_work(counts := _counts_in(before)):
        return counts
    for _ in range(_ATTEMPTS):
        journal.settle(before)
        counts, after = _counts_in(journal.overview(with_counts=True)), journal.overview()
        is_still = not before.journal and before.last_entries == after.last_entries
        if is_still or _shows_work(counts):
            return counts
        before = after
    # Commits keep coming, and any of them may bring a link.
    queued = State.QUEUED, Reason.LINK
    return counts._replace(urls=counts.urls | {queued: counts.urls.get(queued, 0) + 1})


def _shows_work(counts: Counts) -> bool:
    urls = sum(n for (state, _), n in counts.urls.items() if state in (State.QUEUED, State.LEASED))
    return urls > sum(n for (state, _), n in counts.held_back.items() if state is State.QUEUED)


def _counts_in(overview: Overview) -> Counts:
    sums, counts = overview.counts, Counts({}, {}, {}, dict(overview.tallies), {})
    for name, number in (+sums).items():
        kind, reason = name.split()
        if kind == "hosts":
            counts.parked_hosts[Reason(reason)] = number
        elif kind == "failing_hosts":
            urls = sums[f"failing_queued {reason}"], sums[f"failing_waiting {reason}"]
            counts.failing[Reason(reason)] = Failing(number, *urls)
        elif kind in _HELD_BACK:
            counts.held_back[_HELD_BACK[kind], Reason(reason)] = number
        elif kind in STATES:
            counts.urls[STATES[kind], Reason(reason)] = number
    return counts
