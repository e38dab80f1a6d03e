from collections import Counter

import pytest
from msgspec.structs import replace

from tests.store.making import (
    ALL,
    START,
    add,
    addresses,
    done,
    join,
    lease,
    link,
    refused,
    stored,
    take,
    waiting,
)
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Capture, UrlMeta
from webcrawl.store.protocol import Batch, Refill, Revision


def test_every_field_of_a_url_comes_back_as_it_went_in(store):
    meta = UrlMeta(
        request={"text": 'é\n\t"\\ \0 😀', "n": 2**63 - 1, "x": [0.1, None, {}], "empty": []}
    )
    records = [
        link("a.org/", parent=("b.org", -1), meta=meta, kind=Kind.ASSET, depth=300, attempts=4),
        link("a.org/a b\n", state=State.WAITING, due=START + 1e-6, priority=7, seed=True),
        UrlRecord("http://a.org:81/é", "a.org", -(2**63), Reason.SEED, parent=("a.org", 0)),
        UrlRecord("ftp://a.org/?http://a.org", "a.org", 2**63 - 1, Reason.LINK),
        UrlRecord("http://[::1]/", "::1", 0, Reason.LINK, parent=("::2", 5)),
        UrlRecord("http://{x}.org/", "{x}.org", 0, Reason.LINK),
        *(link(f"a.org/{state}", Reason.TRAP, state=state) for state in State),
    ]
    add(store, *records)

    ids = [record.id for record in records]
    assert store.find_urls([*ids, ("a.org", 1), ("c.org", 0)]) == {r.id: r for r in records}


def test_a_url_keeps_its_first_discovery(store):
    first, _ = add(store, link("a.org/", depth=1), link("a.org/", depth=2))
    add(store, link("a.org/", depth=0))

    assert list(store.urls()) == [first]
    assert store.counts().urls == {(State.QUEUED, Reason.LINK): 1}


SEED = link("a.org/", Reason.SEED, seed=True, priority=1)
ARCHIVED = UrlMeta(captures=(Capture("a.warc.gz", 0, 9, "2026-01-01T00:00:00Z", 404, "sha1:A"),))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (refused("a.org/", Reason.TOO_DEEP), link("a.org/"), "replaced"),
        (refused("a.org/", Reason.TOO_DEEP), refused("a.org/", Reason.EXCLUDED), "kept"),
        (refused("a.org/", Reason.TRAP), link("a.org/"), "kept"),
        (refused("a.org/", Reason.TRAP), SEED, "replaced"),
        (link("a.org/", depth=3, priority=5), SEED, "replaced"),
        (SEED, replace(SEED, priority=4), "kept"),
        (refused("a.org/", Reason.ROBOTS), SEED, "flagged"),
        (done(link("a.org/")), SEED, "flagged"),
        (replace(refused("a.org/", Reason.VARIANT), meta=ARCHIVED), link("a.org/"), "kept"),
        (link("a.org/", Reason.REVISIT, meta=ARCHIVED), SEED, "flagged"),
    ],
)
def test_what_a_later_link_does_to_a_seen_url(store, old, new, expected):
    add(store, old)
    add(store, new)

    result = {"replaced": new, "kept": old, "flagged": replace(old, seed=True)}[expected]
    assert list(store.urls()) == [result]
    assert list(store.urls(seeds_only=True)) == [result] * result.seed
    assert store.counts().urls == {(result.state, result.reason): 1}


def test_a_revision_is_made_only_if_the_url_still_is_so(store):
    a, b = add(store, refused("a.org/a", Reason.TRAP), refused("a.org/b", Reason.ROBOTS))
    revisions = [Revision(State.REFUSED, Reason.TRAP, link(f"a.org/{path}")) for path in "abc"]

    store.commit(None, Batch(revisions=revisions))

    assert (stored(store, a), stored(store, b)) == (link("a.org/a"), b)
    assert len(list(store.urls())) == 2
    assert store.next_due(ALL) == START


def test_outcomes_apply_before_revisions_and_those_before_links(store):
    [page] = add(store, "a.org/")
    batch = Batch(
        outcomes=[refused("a.org/", Reason.ROBOTS)],
        revisions=[Revision(State.REFUSED, Reason.ROBOTS, refused("a.org/", Reason.EXCLUDED))],
        links=[link("a.org/", depth=9)],
    )

    store.commit(None, batch)

    assert stored(store, page) == link("a.org/", depth=9)


def test_urls_are_taken_by_the_priorities_given_then_first_in_first_out(store):
    join(store, "w")
    add(store, *(link(f"a.org/{n}", priority=n % 3) for n in range(9)))
    lease(store, "w")

    assert addresses(take(store, "w", "a.org", 4, [2, 0])) == [f"a.org/{n}" for n in (2, 5, 8, 0)]
    taken = take(store, "w", "a.org", 9, [0, 2])
    assert addresses(taken) == ["a.org/3", "a.org/6"]
    assert {record.state for record in (*taken, stored(store, taken[0]))} == {State.LEASED}
    assert take(store, "w", "a.org", 0) == take(store, "w", "a.org", -1) == []


def test_only_the_holder_of_a_host_gets_its_urls(store):
    join(store, "w", "other")
    add(store, "a.org/")
    assert take(store, "w", "a.org") == take(store, "w", "unknown.org") == []
    lease(store, "other")

    assert take(store, "w", "a.org") == []
    assert addresses(take(store, "other", "a.org")) == ["a.org/"]


def test_a_released_host_has_its_leased_urls_back_in_their_places(store):
    join(store, "w")
    add(store, *(f"a.org/{n}" for n in range(5)))
    lease(store, "w")
    taken = take(store, "w", "a.org", 3)

    store.commit("w", Batch(outcomes=[done(taken[1])], released=["a.org"]))

    assert lease(store, "w") == ["a.org"]
    assert addresses(take(store, "w", "a.org")) == [f"a.org/{n}" for n in (0, 2, 3, 4)]


@pytest.mark.parametrize(("queued", "expected"), [(9, "q0 q1 d3 d2"), (1, "q0 d3 d2 d1")])
def test_due_urls_have_half_a_refill_and_what_the_queued_leave(store, queued, expected):
    join(store, "w")
    add(store, *(waiting(link(f"a.org/d{n}", priority=n), START - n) for n in range(4)))
    add(store, waiting(link("a.org/later"), START + 1), *(f"a.org/q{n}" for n in range(queued)))
    lease(store, "w")

    assert addresses(take(store, "w", "a.org", 4)) == [f"a.org/{p}" for p in expected.split()]
    assert "a.org/later" not in addresses(take(store, "w", "a.org"))


def test_a_queued_url_with_a_due_time_is_taken_once(store):
    join(store, "w")
    add(store, link("a.org/", due=START))
    lease(store, "w")

    assert addresses(take(store, "w", "a.org")) == ["a.org/"]


def test_urls_are_listed_by_every_filter_given(store):
    add(
        store,
        link("a.org/seed", Reason.SEED, seed=True),
        done(link("www.a.org/done", seed=True)),
        refused("x.y.a.org/trap", Reason.TRAP),
        refused("not-a.org/trap", Reason.TRAP),
        "nota.org/",
        "github.io/",
        "b.github.io/",
    )

    def listed(**filters):
        return sorted(addresses(store.urls(**filters)))

    assert len(listed()) == 7
    assert listed(sites=["a.org"]) == ["a.org/seed", "www.a.org/done", "x.y.a.org/trap"]
    assert listed(sites=["github.io"]) == ["github.io/"]
    assert listed(sites=["github.io", "b.github.io"]) == ["b.github.io/", "github.io/"]
    assert listed(reasons=[Reason.TRAP]) == ["not-a.org/trap", "x.y.a.org/trap"]
    assert listed(states=[State.DONE, State.DEAD], seeds_only=True) == ["www.a.org/done"]
    assert listed(seeds_only=True, sites=["a.org"], reasons=[Reason.SEED]) == ["a.org/seed"]
    assert listed(states=[State.QUEUED], reasons=[Reason.TRAP]) == []


def test_large_batches_and_lists_lose_and_repeat_nothing_while_the_reader_writes(store):
    join(store, "w")
    one_host = [link(f"a.org/{n}", seed=True) for n in range(2300)]
    many_hosts = [link(f"h{n}.b.org/") for n in range(1100)]
    add(store, *one_host, *many_hosts)

    seen = Counter()
    for record in store.urls():
        seen[record.id] += 1
        if len(seen) % 500 == 0:
            store.commit(None, Batch(revisions=[Revision(record.state, record.reason, record)]))

    assert seen == Counter(record.id for record in (*one_host, *many_hosts))
    assert len(store.find_urls(seen)) == 3400
    assert len(list(store.urls(seeds_only=True))) == 2300
    assert len(list(store.urls(sites=["b.org"]))) == 1100
    hosts = lease(store, "w")
    taken = store.take_urls("w", [Refill(host, 2300, ALL) for host in hosts], START)
    assert [r.id for r in taken if r.host == "a.org"] == [r.id for r in one_host]
    assert store.counts().urls == {(State.LEASED, Reason.LINK): 3400}
    store.retire("w")
    assert store.counts().urls == {(State.QUEUED, Reason.LINK): 3400}


def test_a_url_behind_thousands_that_were_withdrawn_is_still_taken(store):
    join(store, "w")
    *withdrawn, last = add(store, *(f"a.org/{n}" for n in range(2500)))
    revisions = [Revision(State.QUEUED, Reason.LINK, done(record)) for record in withdrawn]
    store.commit(None, Batch(revisions=revisions))
    lease(store, "w")

    assert addresses(take(store, "w", "a.org", 1)) == addresses([last])
