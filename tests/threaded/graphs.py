"""Fetch functions over made-up graphs, and a crawl of them by an injected clock."""

import heapq
import random
from collections import Counter
from itertools import count
from typing import NamedTuple

from webcrawl.threaded.attempts import attempt
from webcrawl.threaded.rules import Rules
from webcrawl.threaded.schedule import Schedule
from webcrawl.threaded.targets import target_of


class Graph:
    """A URL maps to its links, a text, an exception, or a tuple of these to give in turn."""

    def __init__(self, pages):
        self.pages = pages
        self.calls = []

    def __call__(self, url):
        self.calls.append(url)
        answer = self.pages.get(url, KeyError(url) if url.endswith("/robots.txt") else [])
        if isinstance(answer, tuple):
            answer = answer[min(self.calls.count(url), len(answer)) - 1]
        if isinstance(answer, BaseException):
            raise answer
        return (answer, []) if isinstance(answer, str) else ("", answer)

    def repeats(self):
        return {url: times for url, times in Counter(self.calls).items() if times > 1}


def binary_tree(name):
    number = int(name[1:])
    return "", [f"u{2 * number + 1}", f"u{2 * number + 2}"]


class Call(NamedTuple):
    url: str
    start: float
    end: float


def simulate(fetch_fn, seed, max_pages=10**6, *, takes=lambda url: 0.01, **rules):
    """Returns the schedule's pages and the calls. No real time passes."""
    rules = Rules(**{"max_workers": 4, "rate_per_sec": 1e6} | rules)
    schedule = Schedule(rules, max_pages, random.Random(0).random)
    now, flying, calls, numbers = 0.0, [], [], count()
    schedule.start(target_of(seed), now)
    while True:
        while len(flying) < rules.max_workers and (record := schedule.take(now)):
            calls.append(Call(record.url, now, now + takes(record.url)))
            heapq.heappush(flying, (calls[-1].end, next(numbers), record))
        if schedule.is_over():
            return schedule.pages, calls
        due = schedule.next_due() if len(flying) < rules.max_workers else None
        assert due is None or due > now, "a thread would spin"
        assert due is not None or flying, "the crawl would hang"
        if flying and (due is None or flying[0][0] <= due):
            now, _, record = heapq.heappop(flying)
            schedule.finished(record, attempt(fetch_fn, record, rules.user_agent), now)
        else:
            now = due
