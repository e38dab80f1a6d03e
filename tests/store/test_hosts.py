from collections import Counter

import pytest
from msgspec.structs import replace

from tests.store.making import ALL, FOREVER, START, add, done, join, lease, link, take, waiting
from webcrawl.model.host_state import HostState, OriginRules
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, WorkerRecord, WorkerReport
from webcrawl.store.protocol import Batch


def save(store, *hosts):
    store.commit(None, Batch(hosts=list(hosts)))


def test_a_host_has_one_holder(store):
    join(store, "a", "b")
    add(store, *(f"h{n}.org/" for n in range(20)))

    first, second = lease(store, "a", limit=7), lease(store, "b")

    assert (len(first), len(second), len({*first, *second})) == (7, 13, 20)
    assert store.find_host(first[0]).holder == "a"
    assert (lease(store, "a"), store.next_due(ALL)) == ([], None)


def test_hosts_come_by_their_best_urls_priority_then_longest_due(store, clock):
    join(store, "w")
    for n in range(12):
        clock.now += 1
        add(store, link(f"h{n}.org/", priority=n % 3), link(f"h{n}.org/worse", priority=6))

    assert lease(store, "w", [6, 7]) == lease(store, "w", limit=0) == []
    assert lease(store, "w", [2, 0], limit=6) == [f"h{n}.org" for n in (2, 5, 8, 11, 0, 3)]
    assert store.next_due([0]) == START + 7
    assert (store.next_due([2]), store.next_due(ALL)) == (None, START + 2)


@pytest.mark.parametrize("flavour", ["sqlite"])  # Redis breaks the tie by name
def test_hosts_that_are_added_together_keep_their_order(store):
    join(store, "w")
    hosts = [f"h{7 * n % 50}.org" for n in range(50)]
    add(store, *(f"{host}/" for host in hosts))

    assert lease(store, "w") == hosts


def test_a_host_is_not_due_before_its_next_request_or_its_first_retry(store):
    join(store, "w")
    add(store, "rests.org/", waiting(link("retries.org/"), START + 20.000001))
    add(store, done(link("dry.org/")))
    save(store, HostRecord("rests.org", next_at=START + 10))

    assert (lease(store, "w", until=START + 9.99), store.next_due(ALL)) == ([], START + 10)
    assert lease(store, "w", until=START + 20) == ["rests.org"]
    assert store.next_due(ALL) == START + 20.000001
    assert lease(store, "w", until=FOREVER) == ["retries.org"]


def test_a_host_on_a_wait_list_is_leased_only_from_there(store, clock):
    def lease_waiting(priorities, **limits):
        return sorted(host.name for host in store.lease_waiting("w", priorities, limits))

    join(store, "w")
    for n in range(12):
        clock.now += 1
        add(store, link(f"h{n}.org/", priority=n // 10))
        save(store, HostRecord(f"h{n}.org", waits_for="abc"[n % 3]))

    assert (lease(store, "w"), store.next_due(ALL), store.next_due([2])) == ([], 0, None)
    assert store.wait_lists(ALL, "", 2) == ["a", "b"]
    assert store.wait_lists(ALL, "a", 9) == store.wait_lists([1], "", 9) == ["b", "c"]
    assert lease_waiting(ALL, a=2, b=1) == ["h0.org", "h1.org", "h3.org"]
    assert lease_waiting([1, 0], a=9, c=2) == ["h11.org", "h2.org", "h6.org", "h9.org"]
    assert store.wait_lists(ALL, "", 9) == ["b", "c"]

    store.retire("w")  # a lease has ended their wait
    join(store, "heir")
    assert len(lease(store, "heir")) == 7


def test_votes_are_kept_by_site_and_a_distance_only_falls(store):
    store.commit(None, Batch(votes={"a.org": {"x": 3, "y": 1}, "b.org": {"x": 2}}))
    store.commit(None, Batch(votes={"a.org": {"x": 2, "y": 5, "z": 4}}))

    assert store.votes(["a.org", "c.org"]) == {"a.org": {"x": 2, "y": 1, "z": 4}}


def test_what_is_known_of_a_host_travels_with_it(store):
    join(store, "a", "b")
    links = [link("a.org/"), link("a.org/2"), waiting(link("a.org/3"), START + 9)]
    store.commit(None, Batch(links=links, inlinks=Counter({"a.org": 2})))
    lease(store, "a")
    take(store, "a", "a.org", 1)
    state, rules = HostState(addresses=["::1"]), {"é": OriginRules("Allow: /\n", START, [])}
    record = HostRecord("a.org", START - 0.000001, state=state, rules=rules)
    store.commit("a", Batch(hosts=[record], inlinks=Counter({"a.org": 1})))
    store.commit("a", Batch(hosts=[replace(record, rules=None)], released=["a.org"]))

    expected = replace(record, queued=2, waiting=1, inlinks=3, holder="b")
    assert store.lease_hosts("b", ALL, 1, START) == [expected] == [store.find_host("a.org")]
    assert store.find_host("unknown.org") is None


def test_a_parked_host_is_counted_and_listed_but_leased_only_if_it_wakes(store):
    join(store, "w")
    add(store, "a.org/", "a.org/2", waiting(link("a.org/3"), START), "b.org/")
    save(
        store,
        HostRecord("a.org", parked=Reason.NO_SUCH_HOST),
        HostRecord("b.org", START + 5, Reason.RETRY_AFTER, wakes=True),
    )
    add(store, "a.org/4")

    counts = store.counts()
    assert counts.urls == {(State.QUEUED, Reason.LINK): 4, (State.WAITING, Reason.TIMEOUT): 1}
    assert counts.held_back == {
        (State.QUEUED, Reason.NO_SUCH_HOST): 3,
        (State.WAITING, Reason.NO_SUCH_HOST): 1,
        (State.QUEUED, Reason.RETRY_AFTER): 1,
    }
    assert counts.parked_hosts == {Reason.NO_SUCH_HOST: 1, Reason.RETRY_AFTER: 1}
    assert sorted(host.name for host in store.parked_hosts()) == ["a.org", "b.org"]
    assert [host.name for host in store.parked_hosts(Reason.RETRY_AFTER)] == ["b.org"]
    assert lease(store, "w", until=FOREVER) == ["b.org"]


def test_unparking_spares_other_reasons_and_hosts_that_wake(store):
    join(store, "w")
    names = [f"h{n}.org" for n in range(450)]
    add(store, *(f"{name}/" for name in (*names, "dead.org", "wakes.org")))
    save(store, *(HostRecord(name, parked=Reason.PAUSED) for name in names))
    save(store, HostRecord("dead.org", parked=Reason.NO_SUCH_HOST))
    save(store, HostRecord("wakes.org", START + 5, Reason.PAUSED, wakes=True))
    assert len(list(store.parked_hosts(Reason.PAUSED))) == 451

    store.unpark_hosts(Reason.PAUSED)
    assert sorted(lease(store, "w")) == sorted(names)
    store.unpark_hosts()
    assert lease(store, "w") == ["dead.org"]
    assert store.counts().parked_hosts == {Reason.PAUSED: 1}


def test_a_host_is_leased_by_name_even_if_parked_or_new_and_a_holder_is_told(store):
    def wanted(worker):
        return store.heartbeat(WorkerRecord(worker, START + 60, WorkerReport())).wanted

    join(store, "a", "b")
    add(store, "held.org/", "parked.org/")
    save(store, HostRecord("parked.org", parked=Reason.PAUSED))
    lease(store, "a")

    hosts = store.lease_named("b", ["held.org", "parked.org", "new.org"])

    assert {host.name: host.holder for host in hosts} == {"parked.org": "b", "new.org": "b"}
    assert store.lease_named("b", ["new.org"]) == []
    assert (wanted("a"), wanted("b")) == (["held.org"], [])
    store.commit("a", Batch(released=["held.org"]))
    assert (lease(store, "a"), wanted("a")) == (["held.org"], [])


def test_one_connection_sees_what_another_freed_or_took(connect):
    one, other = connect(), connect()
    join(one, "a", "b")
    assert lease(other, "b") == []
    add(one, "a.org/")

    assert lease(other, "b") == ["a.org"]
    assert one.next_due(ALL) is None
    other.commit("b", Batch(released=["a.org"]))
    assert (one.next_due(ALL), lease(one, "a")) == (START, ["a.org"])
