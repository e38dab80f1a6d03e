"""Seeded random operations, whose every answer must be the one that SQLite gives."""

import random
from collections import Counter, defaultdict

import pytest
from msgspec.structs import replace

from tests.store.making import ALL, by_name, contents, join, link
from webcrawl.model.host_state import Health, HostState, OriginRules
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import FileRecord, HostRecord, WorkerRecord, WorkerReport
from webcrawl.model.url_meta import UrlMeta, Visits
from webcrawl.store.protocol import Batch, Fenced, IndexedContent, Refill, Revision, Want
from webcrawl.store.redis import entries, leasing
from webcrawl.store.sqlite import SqliteStore

HOSTS = [f"h{n}.site{n % 3}.org" for n in range(7)]
LISTS = ["new 10.0.0.1", "new ::1"]
STANDINGS = [
    *[(State.QUEUED, Reason.LINK)] * 5,
    *[(State.WAITING, Reason.TIMEOUT)] * 2,
    (State.DONE, Reason.SAVED),
    (State.PARKED, Reason.SERVER_ERROR),
    (State.REFUSED, Reason.TOO_DEEP),
    (State.REFUSED, Reason.TRAP),
]


@pytest.fixture(params=["redis", "cluster", "kvrocks"])
def flavour(request):
    return request.param


class Operations:
    """Each method returns a call to make on both stores."""

    def __init__(self, seed, model, clock):
        self.random, self.model, self.clock = random.Random(seed), model, clock
        self.workers = ["w0", "w1", "w2"]

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(0, most))]

    def few_of(self, items, most):
        return self.random.sample(items, self.random.randint(0, min(most, len(items))))

    def moment(self):
        return self.clock.now + self.random.uniform(-5, 5)

    def priorities(self):
        return self.random.sample(range(4), self.random.choice([1, 3, 4, 4]))

    def fingerprints(self):
        return self.some(lambda: self.random.randrange(-30, 30), 4)

    def original(self):
        return IndexedContent(self.fingerprints(), f"card {self.random.randrange(5)}")

    def changed(self, record):
        state, reason = self.random.choice(STANDINGS)
        is_due = state is State.WAITING or (state is State.DONE and self.random.random() < 0.3)
        return replace(
            record,
            state=state,
            reason=reason,
            priority=self.random.randrange(4),
            seed=self.random.random() < 0.1,
            in_sitemap=self.random.random() < 0.1,
            meta=UrlMeta(
                checked=self.random.random(),
                visits=self.random.choice([None, Visits(0, 0, 1)]),
                is_utility=self.random.random() < 0.2,
            ),
            due=self.moment() if is_due else None,
        )

    def link(self):
        return self.changed(link(f"{self.random.choice(HOSTS)}/{self.random.randrange(60)}"))

    def host(self, name):
        parked = self.random.choice([None, None, None, Reason.PAUSED, Reason.RETRY_AFTER])
        rules = self.random.choice([None, {"o": OriginRules("", self.random.random())}])
        wakes, waits_for = self.random.random() < 0.3, self.random.choice(["", "", *LISTS])
        health = Health(reason=self.random.choice([Reason.TIMEOUT, Reason.DNS_FAILED]))
        state = HostState(health={"o": health}, failing_origin=self.random.choice(["", "o"]))
        return HostRecord(name, self.moment(), parked, wakes, state, rules, waits_for=waits_for)

    def commit(self, worker):
        held = [h for h in HOSTS if (host := self.model.find_host(h)) and host.holder == worker]
        urls = list(self.model.urls())
        leased = [url for url in urls if url.state is State.LEASED and url.host in held]
        links = self.some(self.link, 12)
        name = f"file{self.random.randrange(4)}"
        batch = Batch(
            outcomes=[self.changed(url) for url in self.few_of(leased, 8)],
            revisions=[Revision(u.state, u.reason, self.changed(u)) for u in self.few_of(urls, 4)],
            links=links,
            hosts=[self.host(host) for host in self.few_of(held, 2)],
            unparked=dict.fromkeys(self.few_of([url.host for url in urls], 1), Reason.PAUSED),
            released=self.few_of(held, 2),
            votes={site: {name: self.random.randrange(9)} for site in self.few_of(HOSTS, 2)},
            prefixes={name: self.random.randrange(9)},
            inlinks=Counter(url.host for url in links[:3]),
            unindexed=self.some(self.original, 2),
            indexed=self.some(self.original, 1),
            unclaimed=self.fingerprints() + self.fingerprints(),
            spent=Counter(self.few_of("xyz", 1)),
            stats=Counter(self.few_of("xyz", 2)),
            files=[FileRecord(name, worker, len(urls), 1, False)],
            lost_files=self.few_of(["file0"], 1),
        )
        writer = worker if held or self.random.random() < 0.5 else None
        return lambda store: (
            store.commit(writer, batch),
            store.prefixes([name, "file1"]),
            store.votes(HOSTS),
        )

    def lease_hosts(self, worker):
        priorities, until = self.priorities(), max(self.clock.now, self.moment())
        # Hosts due at the same instant may come in any order, so no limit cuts between them.
        return lambda store: by_name(store.lease_hosts(worker, priorities, len(HOSTS), until))

    def lease_waiting(self, worker):
        priorities, limits = self.priorities(), dict.fromkeys(self.few_of(LISTS, 2), len(HOSTS))
        return lambda store: (
            store.wait_lists(priorities, "", 9),
            by_name(store.lease_waiting(worker, priorities, limits)),
        )

    def lease_named(self, worker):
        hosts = self.few_of(HOSTS, 2)
        return lambda store: by_name(store.lease_named(worker, hosts))

    def take_urls(self, worker):
        refills = [Refill(host, self.random.randrange(7), self.priorities()) for host in HOSTS]
        until = self.moment()
        return lambda store: store.take_urls(worker, refills, until)

    def reserve(self, worker):
        wants = {name: Want(self.random.randrange(20), 40) for name in self.few_of("xyz", 3)}
        return lambda store: store.reserve(worker, wants)

    def claim(self, worker):
        pages = [self.fingerprints(), *self.some(self.fingerprints, 3)]
        return lambda store: store.claim(worker, pages)

    def heartbeat(self, worker):
        busy, full = (self.random.random() < 0.4 for _ in range(2))
        report = WorkerReport(self.moment(), busy=busy, full=full, hosts=self.random.randrange(9))
        record = WorkerRecord(worker, self.moment(), report)
        return lambda store: (reply := store.heartbeat(record))._replace(wanted={*reply.wanted})

    def retire(self, worker):
        heir, if_expired = f"w{len(self.workers)}", self.random.random() < 0.5
        self.workers.append(heir)
        return lambda store: (store.retire(worker, only_if_expired=if_expired), join(store, heir))

    def unpark_hosts(self, _worker):
        reason = self.random.choice([None, Reason.PAUSED])
        return lambda store: store.unpark_hosts(reason)

    def next(self):
        self.clock.now += self.random.random()
        kinds = [self.commit] * 6 + [self.take_urls] * 4 + [self.lease_hosts, self.claim] * 2
        kinds += [self.lease_named, self.reserve, self.heartbeat, self.retire, self.unpark_hosts]
        kinds += [self.lease_waiting]
        living = [worker.name for worker in self.model.workers()]
        worker = self.random.choice(living if self.random.random() < 0.95 else self.workers)
        kind = self.random.choice(kinds)
        return kind.__name__, kind(worker)


def recounted(store):
    """What the store's counters of each host must say."""
    counts = defaultdict(Counter)
    for url in store.urls():
        state = State.QUEUED if url.state is State.LEASED else url.state
        counts[url.host][state, url.reason, url.flags] += 1
    return counts


def answer(call, store, is_split):
    """A batch split into steps may shift how long a host has been due, but not whether it is."""
    try:
        result, dues = call(store), [store.next_due(some) for some in (ALL, [1], [0, 3])]
        return result, store.counts(), [d and max(d, store.now()) if is_split else d for d in dues]
    except Fenced:
        return "fenced"


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 20))]
)
def test_random_operations_give_the_answers_that_sqlite_gives(
    seed, connect, clock, tmp_path, monkeypatch
):
    monkeypatch.setattr(leasing, "_LEAST_POLLED", 256)  # else a large fleet looks in a random few
    if is_split := seed % 2:
        monkeypatch.setattr(entries, "_STEP_WORK", 3)
    model, connections = SqliteStore(tmp_path / "model.sqlite", clock), [connect(), connect()]
    operations = Operations(seed, model, clock)
    join(model, *operations.workers)
    join(connections[0], *operations.workers)

    for turn in range(250):
        (name, call), store = operations.next(), operations.random.choice(connections)
        store = connections[0] if name == "reserve" else store  # as a worker keeps to its own
        assert answer(call, store, is_split) == answer(call, model, is_split), (
            f"{name}, at turn {turn}"
        )
        if turn % 50 == 49:
            ours, theirs = (contents(each, HOSTS) | {"next_due": None} for each in (store, model))
            assert ours == theirs, f"at turn {turn}"
            assert {h: urls for h, (_, urls) in ours["by_host"].items() if urls} == recounted(store)
            failing = {why: len(hosts) for why, hosts in ours["failing"].items()}
            assert failing == {why: count.hosts for why, count in ours["counts"].failing.items()}
    model.close()
