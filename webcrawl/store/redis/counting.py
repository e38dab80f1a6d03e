"""Sums the crawl's URL counts and stats over partitions that cannot be read at one instant."""

from collections import Counter

from webcrawl.model.reasons import Reason, State
from webcrawl.store.protocol import Counts, Failing
from webcrawl.store.redis.codec import STATES
from webcrawl.store.redis.journal import Journal
from webcrawl.store.redis.keyspace import CONTROL, Call, Keyspace

_ATTEMPTS = 5
_HELD_BACK = {"held_queued": State.QUEUED, "held_waiting": State.WAITING}


def count(keys: Keyspace, journal: Journal) -> Counts:
    """While commits go on, the sums may hold a part of one. They then never show an idle crawl."""
    before = journal.overview()
    if journal.finish_overdue(before.journal):
        before = journal.overview()
    for _ in range(_ATTEMPTS):
        counts, after = _read(keys), journal.overview()
        if _shows_work(counts) or (not before.journal and before.last_entry == after.last_entry):
            return counts
        journal.settle(after)
        before = journal.overview()
    # Commits keep coming, and any of them may bring a link.
    queued = State.QUEUED, Reason.LINK
    return counts._replace(urls=counts.urls | {queued: counts.urls.get(queued, 0) + 1})


def _shows_work(counts: Counts) -> bool:
    urls = sum(n for (state, _), n in counts.urls.items() if state in (State.QUEUED, State.LEASED))
    return urls > sum(n for (state, _), n in counts.held_back.items() if state is State.QUEUED)


def _read(keys: Keyspace) -> Counts:
    calls = [Call(partition, "read_hash", {"hash": "counts"}) for partition in keys.partitions]
    *partitions, stats = keys.run([*calls, Call(CONTROL, "read_hash", {"hash": "tallies"})])
    sums: Counter[str] = Counter()
    for counters in partitions:
        sums.update({name: int(number) for name, number in counters.items()})
    counts = Counts({}, {}, {}, {name: int(number) for name, number in stats.items()}, {})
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
