import random
from collections import Counter

import pytest

from tests.store.making import ALL, START, add, contents, done, join, lease, link, stored, take
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import FileRecord, WorkerRecord, WorkerReport
from webcrawl.store.protocol import Batch, Fenced, Grant, IndexedContent, Peers, Want


def test_a_heartbeat_renews_the_lease_and_shows_the_fleet_and_changed_values(store):
    join(store, "b", "a")
    renewed = WorkerRecord("b", START + 99.000001, WorkerReport(busy=True, waits=[]))
    before = store.heartbeat(renewed)
    store.write_values({"x": "1", "y": "é\n"})
    store.write_values({"x": ""})

    reply = store.heartbeat(renewed)

    assert store.workers() == [WorkerRecord("a", START + 60, WorkerReport()), renewed]
    assert reply.peers == Peers(1, 0, 0, 0, [])
    assert reply.revision == before.revision + 2
    assert store.read_values() == {"x": "", "y": "é\n"}


def test_a_heartbeat_sums_up_the_peers(store, clock):
    def beat(name, lease=60, **report):
        record = WorkerRecord(name, clock.now + lease, WorkerReport(clock.now, **report))
        return store.heartbeat(record).peers

    join(store, "a", "b", "c", "d")
    beat("a", busy=True, hosts=5)
    beat("b", busy=True, hosts=100, full=True)
    beat("c", lease=4, hosts=1)
    assert beat("d", busy=True, hosts=9) == Peers(3, 2, 2, 6, [])
    clock.now += 3
    beat("a", hosts=7)
    assert beat("d") == Peers(3, 1, 2, 8, [])
    clock.now += 2
    assert beat("d") == Peers(3, 1, 1, 7, ["c"])
    for name in "abc":
        store.retire(name)
    assert beat("d") == Peers(0, 0, 0, 0, [])


def test_the_index_keeps_every_fingerprint_as_it_grows(store):
    chance = random.Random(0)
    pages = [[chance.getrandbits(64) - 2**63 for _ in range(10)] for _ in range(400)]
    indexed = [IndexedContent(page, f"card {n}") for n, page in enumerate(pages)]
    join(store, "w")
    store.commit(None, Batch(indexed=indexed))
    store.commit(None, Batch(unindexed=indexed[::2]))

    found = store.claim("w", [[fingerprint] for page in pages for fingerprint in page])

    assert found == [[f"card {n}"] if n % 2 else [] for n in range(400) for _ in range(10)]


def test_retiring_frees_hosts_urls_claims_and_reservations(store, clock):
    join(store, "dead", "heir")
    [page] = add(store, "a.org/")
    lease(store, "dead")
    take(store, "dead", "a.org")
    store.claim("dead", [[1]])
    store.claim("heir", [[2]])
    store.reserve("dead", {"pages": Want(5, 5)})
    clock.now += 7

    store.retire("dead")
    store.retire("dead")
    store.retire("never joined")

    assert [worker.name for worker in store.workers()] == ["heir"]
    assert stored(store, page).state is State.QUEUED
    [host] = store.lease_hosts("heir", ALL, 9, clock.now)
    assert host.interrupted_at == START + 7
    assert store.claim("heir", [[1], [2]]) == [[], None]
    assert store.reserve("heir", {"pages": Want(5, 5)}) == {"pages": Grant(5, 0, 0)}


def test_a_worker_is_taken_for_dead_only_once_its_lease_is_over(store, clock):
    join(store, "w", lease=60)
    clock.now += 59.9
    store.retire("w", only_if_expired=True)
    assert len(store.workers()) == 1

    clock.now += 0.2
    store.retire("w", only_if_expired=True)
    assert store.workers() == []


def test_every_write_of_a_retired_worker_is_refused_and_changes_nothing(store):
    join(store, "w", "heir")
    [page] = add(store, "a.org/")
    lease(store, "w")
    store.retire("w")
    before = contents(store, ["a.org", "b.org"])
    file = FileRecord("warc/a", "w", 1, 1, False)

    for write in (
        lambda: store.commit("w", Batch(outcomes=[done(page)], links=[link("b.org/")])),
        lambda: store.commit("w", Batch(files=[file], stats=Counter(pages=1))),
        lambda: store.heartbeat(WorkerRecord("w", START + 99, WorkerReport())),
        lambda: lease(store, "w"),
        lambda: lease(store, "w", [7]),
        lambda: store.lease_named("w", ["b.org"]),
        lambda: take(store, "w", "a.org"),
        lambda: store.take_urls("w", [], START),
        lambda: store.reserve("w", {"pages": Want(1, 1)}),
        lambda: store.claim("w", [[1]]),
    ):
        with pytest.raises(Fenced):
            write()

    assert contents(store, ["a.org", "b.org"]) == before
    assert store.claim("heir", [[1]]) == [[]]


def test_what_is_in_use_stays_reserved_between_a_rivals_commit_and_its_renewal(store):
    join(store, "a", "b")
    store.reserve("a", {"pages": Want(6, 10)})
    store.reserve("b", {"pages": Want(4, 10)})
    store.commit("a", Batch(spent=Counter(pages=6)))  # for now, counted as spent and as reserved

    store.reserve("b", {"pages": Want(4, 10, in_use=4)})

    assert store.reserve("a", {"pages": Want(4, 10)}) == {"pages": Grant(0, 6, 1)}


def test_reservations_never_add_up_to_more_than_what_is_left(store):
    def reserve(worker, amount, limit=10):
        return store.reserve(worker, {"pages": Want(amount, limit)})["pages"]

    join(store, "a", "b", "c")
    assert reserve("a", 7) == Grant(7, 0, 0)
    assert reserve("b", 7) == Grant(3, 0, 1)
    assert reserve("c", 1) == Grant(0, 0, 2)
    store.commit("a", Batch(spent=Counter(pages=4)))
    assert reserve("a", 7) == Grant(3, 4, 2)
    assert store.reserve("b", {}) == {}
    assert reserve("c", 0) == Grant(0, 4, 1)
    assert reserve("a", 7) == Grant(6, 4, 0)
    assert reserve("a", 7, limit=2) == Grant(0, 4, 0)
    assert reserve("a", 10**15, limit=10**15) == Grant(10**15 - 4, 4, 0)
    assert reserve("b", 5, limit=10**30) == Grant(5, 4, 1)


def test_a_claim_holds_off_later_pages_until_it_ends(store):
    join(store, "a", "b")
    assert store.claim("a", [[1, 2], [2, 3], [], [4, 4]]) == [[], None, [], []]
    assert store.claim("b", [[5, 1], [3], [5]]) == [None, [], []]
    assert store.claim("a", [[1]]) == [None]

    store.commit("a", Batch(indexed=[IndexedContent([1, 2], "first")], unclaimed=[1, 2]))
    store.commit("a", Batch(unclaimed=[3, 4]))
    assert store.claim("a", [[3]]) == [None]  # that one was not its own

    assert store.claim("b", [[1, 2], [2, 6], [6], [4]]) == [["first"], ["first"], None, []]
    assert store.claim("b", []) == []


def test_a_fingerprint_stays_with_its_first_card_until_that_is_forgotten(store):
    join(store, "w")
    low, high = -(2**63), 2**63 - 1
    store.commit(
        None, Batch(indexed=[IndexedContent([low, 1], "a"), IndexedContent([1, high], "b é")])
    )
    store.commit(None, Batch(indexed=[IndexedContent([high], "c")]))
    assert store.claim("w", [[high, 1, low], [1]]) == [["b é", "a"], ["a"]]

    forgotten = [IndexedContent([low, 1, high], "a")]
    store.commit(None, Batch(unindexed=forgotten, indexed=[IndexedContent([1], "d")]))

    assert store.claim("w", [[low], [1], [high]]) == [[], ["d"], ["b é"]]


def test_marks_only_rise_and_tallies_add_up(store):
    store.commit(None, Batch(prefixes={"a": 2, "b": 1}, stats=Counter(pages=2, documents=0)))
    stats = Counter({"pages": -1, Reason.TRAP: 2**50})
    store.commit(None, Batch(prefixes={"a": 1, "b": 2, "c": 0}, stats=stats))

    assert store.prefixes(["a", "b", "c", *map(str, range(9000))]) == {"a": 2, "b": 2, "c": 0}
    assert store.prefixes([]) == {}
    assert store.counts().stats == {"pages": 1, "documents": 0, "trap": 2**50}


def test_a_file_replaces_the_one_of_its_name_until_it_is_lost(store):
    a, b = FileRecord("warc/a", "x", 2**40, 1, False), FileRecord("text/b", "x", 0, 0, False)
    store.commit(None, Batch(files=[a, b]))
    assert store.files() == store.files("x") == [b, a]

    a = a._replace(writer="y", sealed=True, machine="m:/out", uploaded="s3://b/a")
    store.commit(None, Batch(files=[a]))
    assert (store.files("x"), store.files("y"), store.files("z")) == ([b], [a], [])
    store.commit(None, Batch(lost_files=["text/b", "unknown"]))
    assert (store.files(), store.files("x")) == ([a], [])


def test_a_store_opened_again_is_the_same_crawl(connect):
    first = connect()
    pages = add(first, "a.org/")
    first.close()

    second = connect()

    assert (second.crawl_id, list(second.urls())) == (first.crawl_id, pages)


def test_a_blob_is_kept_apart_from_the_values(store):
    values = store.read_values()
    store.commit(None, Batch(blobs={"list": "é" * 500_000}))
    assert (store.read_blob("list"), store.read_values()) == ("é" * 500_000, values)
    store.commit(None, Batch(blobs={"list": ""}))
    assert store.read_blob("list") == store.read_blob("other") == ""
