import time

import pytest

from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.store import clock as clocks
from webcrawl.store.address import RedisAddress
from webcrawl.store.clock import CrawlClock
from webcrawl.store.redis import RedisStore, keyspace
from webcrawl.store.sqlite import SqliteStore

WALL, DAY = 1_800_000_000.0, 86_400


class Machine:
    ticks, boot = 500.0, "first"


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(clocks, "ticks", lambda: machine.ticks)
    monkeypatch.setattr(clocks, "_boot", lambda: machine.boot)
    return machine


@pytest.mark.parametrize(
    ("boot", "passed", "wall_moved", "expected"),
    [
        ("first", 60, 60, 60),
        ("first", 60, -3600, 60),
        ("first", 60, 3600, 60),
        ("first", 60, 400 * DAY, 60),
        ("first", 2 * DAY, 400 * DAY, 400 * DAY),  # no pause is left to shorten
        ("first", 2 * DAY, 2 * DAY - 3600, 2 * DAY - 3600),
        ("first", 2 * DAY, -400 * DAY, DAY),
        ("second", 60, 3600, 3600),  # only the wall clock can tell
        ("second", 60, -3600, 0),
    ],
)
def test_where_a_later_run_goes_on(machine, boot, passed, wall_moved, expected):
    reading = CrawlClock(WALL, 0, machine.ticks).reading()
    machine.boot, machine.ticks = boot, machine.ticks + passed

    assert CrawlClock(WALL + wall_moved, 0, machine.ticks, reading).now() == WALL + expected


@pytest.mark.parametrize(
    ("wall", "shift", "peer", "needed", "now"),
    [
        (9.5, 0, 0, 0, 10),  # a slow answer
        (10.02, 0, 0, 0, 10.02),  # drift
        (3610, 0, 0, -3600, 10),
        (-3591, 0, 0, 3600, 10),
        (3610, -3599, 0, -3599, 11),  # a peer has dealt with it
        (70, 0, 69, 0, 70),  # this machine was paused
    ],
)
def test_an_answer_to_a_call_of_one_second(machine, wall, shift, peer, needed, now):
    clock = CrawlClock(WALL, 0, machine.ticks)
    machine.ticks += 10

    assert clock.follow(WALL + wall, shift, machine.ticks - 1, WALL + peer) == needed
    assert clock.now() == pytest.approx(WALL + now, abs=1e-4)


@pytest.mark.parametrize("step", [-3600, 3600])
@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_a_store_keeps_its_time_when_its_wall_clock_is_set(
    kind, step, new_url, tmp_path, monkeypatch
):
    url, true_time, time_in = kind == "redis" and new_url(kind), time.time, keyspace._time_in

    def connect():
        return RedisStore.create(RedisAddress.parse(url)) if url else SqliteStore(tmp_path / "db")

    def record(store):
        return WorkerRecord("w", store.now() + 60, WorkerReport(at=store.now()))

    running = connect()
    running.join(record(running))
    running.heartbeat(record(running))
    if url:
        monkeypatch.setattr(keyspace, "_time_in", lambda r: (time_in(r)[0] + step, time_in(r)[1]))
    else:
        monkeypatch.setattr(time, "time", lambda: true_time() + step)
    here = connect()
    running.heartbeat(record(running))
    monkeypatch.setattr(clocks, "_boot", lambda: "another machine")
    elsewhere = connect()

    for store in (running, here, elsewhere):
        assert abs(store.now() - true_time()) < 60
        store.close()
