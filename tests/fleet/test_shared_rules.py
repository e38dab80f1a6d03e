"""Limits and fingerprints hold for the fleet as a whole, and its work is spread evenly."""

import signal
from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests.support.crawls import wait_until
from tests.support.fleets import Fleet, linked_hosts
from tests.support.graphs import tree
from tests.support.twins import twin_hosts
from tests.support.walls import TurningSite, plain_403
from tests.support.web import Reply, assert_polite, html, prose, redirect


def on_every_store(quick):
    names = ("sqlite", "redis_server", "redis_cluster", "kvrocks")
    stores = [pytest.param(n, marks=() if n == quick else pytest.mark.slow) for n in names]
    return pytest.mark.parametrize("server", stores, indirect=True)


def busy_workers(fleet):
    return [worker.hosts for worker in fleet.workers() if worker.hosts]


@on_every_store(quick="redis_server")
@pytest.mark.parametrize("kills", [pytest.param(0, marks=pytest.mark.slow), 1])
def test_max_pages_is_exact(web, crawl, server, kills):
    roots, _ = linked_hosts(web, 30)
    fleet = Fleet(crawl, roots, server and server.url, delay=0.25, lease=3, max_pages=1000).start(3)
    wait_until(lambda: len(busy_workers(fleet)) == 3)
    if kills:
        fleet.kill(fleet.pids()[1])()

    output = fleet.finish()

    assert len(output.urls()) == 1000
    output.assert_whole(set(output.urls()))
    if not kills:
        assert sum(len(site.paths()) for site in web.sites) == 1000


@on_every_store(quick=None)
def test_max_pages_per_site_is_exact_over_a_sites_hosts_with_a_kill(web, crawl, server, dns):
    seeds, addresses = [], {}
    for name in (f"h{number}.{site}.example" for site in "ab" for number in range(6)):
        site = web.site()
        tree(site)
        addresses[name] = site.host
        seeds.append(f"http://{name}:{site.port}/p/0")
    network = {"dns_servers": dns(addresses).address, "allow_networks": "127.0.0.0/8"}
    options = {"delay": 0.3, "lease": 3, "max_pages_per_site": 200} | network
    fleet = Fleet(crawl, seeds, server and server.url, **options).start(3)
    wait_until(lambda: len(busy_workers(fleet)) == 3)

    fleet.kill(fleet.pids()[0])()

    urls = fleet.finish().urls()
    assert len(set(urls)) == len(urls)
    assert Counter(urlsplit(url).hostname.split(".")[1] for url in urls) == {"a": 200, "b": 200}


@on_every_store(quick="redis_server")
def test_workers_share_what_they_learn_about_twin_hosts(web, crawl, server, dns):
    site, seed, urls, network = twin_hosts(web, dns, 150)
    fleet = Fleet(crawl, [seed, urls[0]], server and server.url, delay=0.02, **network).start(2)

    assert fleet.finish().kept() == sorted(urls)
    assert len(site.paths()) < 270


@on_every_store(quick="redis_server")
def test_rate_and_ip_connections_hold_for_the_fleet(web, crawl, server, dns):
    roots, _ = linked_hosts(web, 12)
    crowded = web.site()
    tree(crowded, delay=0.3)
    addresses = {f"crowd{number}.example": crowded.host for number in range(9)}
    roots += [f"http://{name}:{crowded.port}/p/0" for name in addresses]
    network = {"dns_servers": dns(addresses).address, "allow_networks": "127.0.0.0/8"}
    options = {"rate": 40, "ip_connections": 2, "max_pages": 350} | network
    fleet = Fleet(crawl, roots, server and server.url, **options).start(3)
    wait_until(lambda: len(busy_workers(fleet)) == 3)

    fleet.finish()

    starts = sorted(hit.started for hit in web.log)
    busiest = max(sum(first <= other < first + 3 for other in starts) for first in starts)
    assert busiest <= 3 * 40 * 1.1
    assert len(crowded.paths()) > 4
    assert_polite(crowded, delay=0, connections=2)


@on_every_store(quick="redis_server")
def test_the_same_body_served_to_two_workers_at_once_gives_one_text(web, crawl, server):
    def on_the_half_second(hit):
        if not hit.path.startswith("/p/"):
            return Reply(status=404)
        tick = int(hit.started * 2) + 1
        return Reply(html(f"/p/{tick}", text=prose(tick)), delay=tick / 2 - hit.started)

    sites = [web.site() for _ in range(6)]
    for site in sites:
        site.fallback = on_the_half_second
    seeds = [site.url("/p/0") for site in sites]
    fleet = Fleet(crawl, seeds, server and server.url, max_depth="none").start(2)
    wait_until(lambda: len(busy_workers(fleet)) == 2)
    asked = len(web.log)
    wait_until(lambda: len(web.log) > asked + 40)
    for site in sites:
        site.fallback = Reply(status=404)

    output = fleet.finish()

    originals = [record for record in output.records("response") if record.status == 200]
    texts = [document["text"] for document in output.documents()]
    assert len(texts) == len(set(texts)) == len(originals)
    assert {copy.fields["WARC-Refers-To"] for copy in output.records("revisit")} <= {
        original.fields["WARC-Record-ID"] for original in originals
    }
    assert len(output.records("revisit")) > len(originals)


@on_every_store(quick="redis_server")
def test_a_late_worker_gets_its_share_within_seconds_and_robots_is_asked_once(web, crawl, server):
    roots, _ = linked_hosts(web, 60)
    fleet = Fleet(crawl, roots, server and server.url, delay=1)
    runs = [fleet.add(), fleet.add(None if server else "node0")]
    wait_until(lambda: sum(busy_workers(fleet)) == 60)

    runs.append(fleet.add(None if server else "node0"))
    wait_until(lambda: len(fleet.workers()) == 3)

    wait_until(lambda: len(held := busy_workers(fleet)) == 3 and min(held) >= 14, 20)
    for run in runs:
        run.send(signal.SIGTERM).succeeds()
    assert_polite(web.log, 1)
    assert Counter(hit.path for hit in web.log)["/robots.txt"] == 60


@on_every_store(quick="redis_server")
def test_a_gate_and_a_ban_on_one_site_are_dealt_with_by_any_worker(web, crawl, server):
    site, door = web.site(), web.site()
    turning = TurningSite(site, 30, plain_403, after=10)
    site.robots("User-agent: *\nDisallow: /.well-known")
    site.serve("/set", redirect("/", headers={"Set-Cookie": "seen=1"}))
    door.serve("/", redirect(site.url("/set")))
    site.fallback = lambda hit: (
        turning.answer(hit) if "cookie" in hit.headers else redirect(door.url("/"))
    )
    options = {"scope": "web", "allow_networks": "127.0.0.0/8", "delay": 0.02}

    fleet = Fleet(crawl, turning.urls[:3], server and server.url, **options).start(2)
    wait_until(lambda: len(turning.refused) > 6)
    turning.is_closed = False

    fleet.finish().assert_whole(turning.urls)
