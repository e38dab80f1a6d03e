"""A commit or a takeover that stops between any two calls, for good or for a while."""

from collections import Counter
from contextlib import closing, nullcontext, suppress
from functools import partial
from itertools import count

import pytest

from tests.store.interrupting import Died, die, interrupt, watch
from tests.store.making import ALL, FOREVER, START, add, contents, done, join, lease, link, take
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import FileRecord, HostRecord, WorkerRecord, WorkerReport
from webcrawl.store.address import RedisAddress
from webcrawl.store.protocol import Batch, Fenced, IndexedContent, StoreUnavailable, Want
from webcrawl.store.redis import RedisStore, entries
from webcrawl.store.redis.keyspace import Keyspace

TARGETS = [f"t{n}.org" for n in range(6)]
HOSTS = ["a.org", *TARGETS]
PRINTS = [1, 2, 3, 4]
FILE = FileRecord("warc/a", "w", 100, 1, False)


@pytest.fixture(params=["cluster", "kvrocks"])
def flavour(request):
    return request.param


@pytest.fixture
def new_scene(flavour, new_url, clock):
    scenes = []

    def new_scene():
        scenes.append(Scene(RedisAddress.parse(new_url(flavour, 3)), clock))
        return scenes[-1]

    yield new_scene
    for scene in scenes:
        for store in (scene.own, scene.heir, scene.third):
            store.close()


class Scene:
    """The worker `w` is about to commit the crawl's only page, which links to six hosts."""

    def __init__(self, address, clock):
        self.own, self.heir, self.third = (RedisStore.create(address, clock) for _ in range(3))
        join(self.own, "w", "heir")
        add(self.own, "a.org/")
        lease(self.own, "w")
        [page] = take(self.own, "w", "a.org")
        self.own.claim("w", [PRINTS])
        self.own.reserve("w", {"pages": Want(1, 1)})
        self.batch = Batch(
            outcomes=[done(page)],
            links=[link(f"{host}/") for host in TARGETS],
            hosts=[HostRecord("a.org", START - 1)],
            released=["a.org"],
            inlinks=Counter(TARGETS),
            indexed=[IndexedContent(PRINTS, "card")],
            unclaimed=PRINTS,
            spent=Counter(pages=1),
            stats=Counter(pages=1),
            files=[FILE],
        )

    def commit_until(self, place, writer="w"):
        """False if the commit had fewer calls."""
        if writer is None:  # a command can't end a worker's claims
            self.own.commit("w", Batch(unclaimed=PRINTS))
        interrupt(self.own, place, die)
        try:
            self.own.commit(writer, self.batch)
        except Died:
            return True
        return False

    def assert_applied_once(self):
        store = self.heir
        assert store.files("w") == [FILE]
        assert store.counts().stats == {"pages": 1}
        urls = {(State.DONE, Reason.SAVED): 1, (State.QUEUED, Reason.LINK): 6}
        assert store.counts().urls == urls
        assert [store.find_host(host).inlinks for host in TARGETS] == [1] * 6
        assert store.claim("heir", [[fingerprint] for fingerprint in PRINTS]) == [["card"]] * 4
        assert store.reserve("heir", {"pages": Want(1, 1)})["pages"][:2] == (0, 1)
        assert sorted(lease(store, "heir", until=FOREVER)) == TARGETS


def interrupted_scenes(new_scene, writer="w"):
    """One for each place after the commit point."""
    for place in count(1):
        if not (scene := new_scene()).commit_until(place, writer):
            assert place >= 6
            return
        yield scene


def test_a_commit_that_never_reached_the_journal_leaves_nothing(new_scene):
    scene = new_scene()
    scene.commit_until(0)

    scene.heir.retire("w")

    assert (scene.heir.files(), scene.heir.counts().stats) == ([], {})
    assert scene.heir.claim("heir", [PRINTS]) == [[]]
    assert lease(scene.heir, "heir") == ["a.org"]


def test_retiring_a_worker_finishes_its_commit_wherever_it_stopped(new_scene):
    for scene in interrupted_scenes(new_scene):
        scene.heir.retire("w")
        scene.assert_applied_once()


def test_a_repair_finds_the_files_that_a_dead_command_committed(new_scene):
    for scene in interrupted_scenes(new_scene, writer=None):
        assert scene.heir.files("w") == [FILE]


def test_in_a_large_fleet_each_worker_polls_a_few_partitions_and_all_hosts_are_found(
    flavour, new_url, clock
):
    hosts = [f"h{number}.org" for number in range(200)]
    with closing(RedisStore.create(RedisAddress.parse(new_url(flavour, 32)), clock)) as store:
        add(store, *(f"{host}/" for host in hosts))
        join(store, *(f"w{number}" for number in range(32)))
        store.heartbeat(WorkerRecord("w0", START + 60, WorkerReport()))

        leases = [lease(store, "w0") for _ in range(100)]

    assert 0 < len(leases[0]) < 100
    assert sorted(host for some in leases for host in some) == sorted(hosts)


def test_an_unapplied_entry_never_makes_the_crawl_look_finished(new_scene):
    for scene in interrupted_scenes(new_scene):
        assert {state for state, _ in scene.heir.counts().urls} & {State.QUEUED, State.LEASED}
    for scene in interrupted_scenes(new_scene):
        assert scene.heir.next_due(ALL) == START
    for scene in interrupted_scenes(new_scene):
        assert scene.heir.files() == [FILE]
        assert len(list(scene.heir.urls())) == 7


def test_a_commit_between_the_reads_of_two_partitions_does_not_either(new_scene):
    for place in range(5):
        scene = new_scene()
        interrupt(scene.heir, place, lambda scene=scene: scene.own.commit("w", scene.batch))
        assert {state for state, _ in scene.heir.counts().urls} & {State.QUEUED, State.LEASED}


def test_nothing_is_let_go_before_the_rest_of_its_batch_is_there(new_scene):
    for scene in interrupted_scenes(new_scene):
        heir = scene.heir
        if (found := heir.claim("heir", [PRINTS])) != [None]:
            assert (found, len(list(heir.urls()))) == ([["card"]], 7)
        assert heir.reserve("heir", {"pages": Want(1, 1)})["pages"].amount == 0
        if heir.lease_named("heir", ["a.org"]):
            assert len(list(heir.urls())) == 7


def test_of_two_workers_that_claim_a_page_at_once_no_more_than_one_wins(new_scene):
    for place in range(4):
        scene, page, theirs = new_scene(), range(10, 30), []
        rival = partial(scene.heir.claim, "heir", [page[::-1]])
        interrupt(scene.own, place, lambda rival=rival, theirs=theirs: theirs.extend(rival()))

        [ours] = scene.own.claim("w", [page])

        if ours is None and theirs == [None]:  # both gave way, and left nothing claimed
            assert rival() == [[]]
        else:
            assert (ours, theirs or rival()) in [([], [None]), (None, [[]])]


def test_a_frozen_worker_that_wakes_in_its_commit_undoes_nothing(new_scene):
    for place in count():
        scene, seen = new_scene(), []

        def take_over(heir=scene.heir, seen=seen):
            heir.retire("w")
            heir.lease_named("heir", HOSTS)
            pages = [done(page) for host in HOSTS for page in take(heir, "heir", host)]
            forgotten = [IndexedContent(PRINTS, "card")]
            heir.commit("heir", Batch(pages, hosts=[HostRecord("a.org", 5)], unindexed=forgotten))
            heir.claim("heir", [PRINTS])
            seen.append(contents(heir, HOSTS))

        interrupt(scene.own, place, take_over)
        with pytest.raises(Fenced) if place == 0 else nullcontext():
            scene.own.commit("w", scene.batch)
        if not seen:
            break

        assert [contents(scene.heir, HOSTS)] == seen
        assert scene.heir.claim("heir", [PRINTS]) == [None]
    assert place >= 6


def test_a_worker_retired_halfway_through_leasing_holds_nothing(new_scene):
    for place in range(7):
        scene = new_scene()
        add(scene.own, *(f"{host}/" for host in TARGETS))
        interrupt(scene.own, place, lambda scene=scene: scene.heir.retire("w"))
        with pytest.raises(Fenced):
            lease(scene.own, "w")
            take(scene.own, "w", "a.org")
        assert sorted(lease(scene.heir, "heir")) == HOSTS


def test_a_takeover_that_stops_halfway_is_finished_by_another(new_scene):
    for place in count(1):
        scene = new_scene()
        scene.commit_until(1)
        interrupt(scene.third, place, die)
        with suppress(Died):
            scene.third.retire("w")
            break
        # Its lease is not over by the clock, but it shows as expired so that others go on.
        assert [w.name for w in scene.heir.workers() if w.expires < START] == ["w"]
        scene.heir.retire("w", only_if_expired=True)
        scene.assert_applied_once()
    assert place >= 10


def test_a_helper_that_wakes_with_an_old_entry_does_not_undo_a_newer_one(new_scene):
    for place in range(2, 8):
        scene = new_scene()
        scene.commit_until(1, writer=None)
        newer = Batch(hosts=[HostRecord("a.org", 5)])
        interrupt(
            scene.third, place, lambda scene=scene, newer=newer: scene.heir.commit(None, newer)
        )

        scene.third.next_due(ALL)

        assert scene.heir.find_host("a.org").next_at == 5
        scene.assert_applied_once()


def test_a_workers_heartbeat_finishes_what_a_dead_command_began(new_scene, clock):
    for scene in interrupted_scenes(new_scene, writer=None):
        clock.now += 3
        scene.heir.heartbeat(WorkerRecord("heir", FOREVER, WorkerReport()))
        assert len(list(scene.heir.urls())) == 7
        scene.assert_applied_once()


def test_each_call_of_a_commit_may_arrive_twice(new_scene):
    scene = new_scene()
    watch(scene.own, lambda call: Keyspace.run(scene.own._keys, [call]))

    scene.own.commit("w", scene.batch)

    scene.assert_applied_once()


def test_a_step_is_not_applied_past_one_that_was_lost(new_scene, monkeypatch):
    monkeypatch.setattr(entries, "_STEP_WORK", 1)
    scene = new_scene()
    keys = scene.own._keys

    def lose_first_steps(calls):
        kept = [c._replace(args=c.args | {"step": 1}) if c.op == "apply" else c for c in calls]
        return Keyspace.run(keys, kept)

    keys.run = lose_first_steps
    with pytest.raises(StoreUnavailable):
        scene.own.commit("w", scene.batch)

    scene.heir.retire("w")
    scene.assert_applied_once()


def test_commits_still_apply_after_the_control_keys_fell_back_in_a_failover(
    new_url, flavour, clock, request
):
    address = RedisAddress.parse(new_url(flavour))
    store = RedisStore.create(address, clock)
    first = add(store, "a.org/1")
    with request.getfixturevalue(f"shared_{flavour}").client() as client:
        assert client.hdel(f"webcrawl:{{{address.crawl}:control}}:state", "last_entry")
    clock.now += 1

    second = add(store, "a.org/2")

    assert len(store.find_urls([record.id for record in first + second])) == 2
    store.close()


def test_round_trips_and_control_calls_grow_with_neither_links_nor_partitions(
    new_url, flavour, clock
):
    def round_of(partitions, links):
        store = RedisStore.create(RedisAddress.parse(new_url(flavour, partitions)), clock)
        join(store, "w")
        trips, run = [], store._keys.servers.run
        store._keys.servers.run = lambda calls: trips.append(calls) or run(calls)
        prints = range(20 * links)
        store.claim("w", [prints])
        batch = Batch(indexed=[IndexedContent(prints, "card")], unclaimed=list(prints))
        batch.links = [link(f"{host}/{n}") for n in range(links) for host in HOSTS]
        batch.prefixes = dict.fromkeys(map(str, prints), 1)
        batch.spent, batch.stats, batch.files = Counter(batch.prefixes), Counter(pages=1), [FILE]
        store.commit("w", batch)
        store.prefixes(batch.prefixes)
        store.reserve("w", dict.fromkeys(batch.prefixes, Want(1, 9)))
        for _ in range(2):
            lease(store, "w")
        take(store, "w", "a.org")
        store.heartbeat(WorkerRecord("w", FOREVER, WorkerReport()))
        store.close()
        return len(trips), [c[6] for trip in trips for _, c in trip if b":control}" in c[3]]

    assert round_of(2, 1) == round_of(64, 1) == round_of(64, 200) == (12, ["heartbeat"])
