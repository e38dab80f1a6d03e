"""Seeded runs in which workers and the store die, freeze and come back."""

import os
import random
import signal
import time
from collections import defaultdict

import pytest

from tests.support.crawls import wait_until
from tests.support.fleets import Fleet, Pacer, linked_hosts
from tests.support.web import assert_polite

LEASE = 3
SERVERS = ("sqlite", "redis_server", "redis_cluster", "kvrocks")


class Faults:
    def __init__(self, fleet, server, chance):
        self.fleet, self.server, self.chance = fleet, server, chance
        self.wakings = []

    def kill(self):
        restart = self.fleet.kill(self.chance.choice(self.fleet.pids()))
        if self.server:  # its hosts come back by its lock, or else by its lease
            time.sleep(self.chance.uniform(0, 2 * LEASE))
        restart()

    def freeze(self):
        pid = self.chance.choice(self.fleet.pids())
        os.kill(pid, signal.SIGSTOP)
        try:
            # A frozen process may hold SQLite's write lock, and then nobody can take over.
            give_up_at = time.monotonic() + (100 if self.server else 3 * LEASE)
            wait_until(lambda: time.monotonic() > give_up_at or not self._is_listed(pid))
            time.sleep(self.chance.uniform(0, 1.5))
        finally:
            self.wakings.append(time.time())
            os.kill(pid, signal.SIGCONT)

    def join(self):
        self.fleet.add()

    def kill_store(self):
        self.fleet.pids()
        victim = self.chance.choice(getattr(self.server, "nodes", [self.server]))
        victim.kill()
        time.sleep(self.chance.uniform(0, 1.5 * LEASE))
        victim.start()

    def _is_listed(self, pid):
        time.sleep(0.1)
        return pid in [worker.pid for worker in self.fleet.workers()]


def assert_polite_but_for_strays(log, delay, wakings):
    """A frozen worker may send each host one request as it wakes."""
    by_host = defaultdict(list)
    for hit in log:
        by_host[hit.host].append(hit)

    def check(hits, wakings):
        try:
            assert_polite(hits, delay)
        except AssertionError:
            for place, woke in enumerate(wakings):
                for stray in (hit for hit in hits if woke <= hit.started < woke + 2):
                    try:
                        return check([h for h in hits if h is not stray], wakings[place + 1 :])
                    except AssertionError:
                        continue
            raise

    for hits in by_host.values():
        check(hits, wakings)


def run_with_faults(web, crawl, server, seed, *, hosts, pages, delay, kinds):
    roots, urls = linked_hosts(web, hosts, pages, delay=0.02)
    chance, pacer = random.Random(seed), Pacer(web)
    options = {"delay": delay, "lease": LEASE, "max_depth": "none", "file_size": "100KB"}
    fleet = Fleet(crawl, [*roots, pacer.seed], server and server.url, **options).start(3)
    faults = Faults(fleet, server, chance)

    for kind in chance.sample(kinds, len(kinds)):
        fleet.pids()
        enough = len(web.log) + (chance.randrange(hosts) if len(web.log) < len(urls) else 0)
        wait_until(lambda enough=enough: len(web.log) > enough)
        getattr(faults, kind)()
    fleet.pids()
    urls += pacer.end()

    fleet.finish().assert_whole(urls)
    assert_polite_but_for_strays(web.log, delay, faults.wakings)


@pytest.mark.parametrize(
    ("server", "kinds"),
    [("sqlite", ["kill"]), ("redis_server", ["kill", "freeze", "kill_store"])],
    indirect=["server"],
)
def test_a_small_fleet_survives_faults(web, crawl, server, kinds):
    run_with_faults(web, crawl, server, 0, hosts=9, pages=25, delay=0.3, kinds=kinds)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("server", SERVERS, indirect=True)
def test_sixty_hosts_arrive_once_and_politely_through_every_fault(web, crawl, server, seed):
    kinds = ["kill", "kill", "freeze", *(["join", "kill_store"] if server else ["kill", "freeze"])]
    run_with_faults(web, crawl, server, seed, hosts=60, pages=40, delay=0.5, kinds=kinds)
