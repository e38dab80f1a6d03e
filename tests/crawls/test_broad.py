"""Shared addresses, and hosts that hang. Order and counts are asserted; speed is benchmarked."""

import json
from collections import Counter
from functools import partial

import pytest

from tests.support import faults
from tests.support.crawls import wait_until
from tests.support.fleets import server
from tests.support.graphs import tree
from tests.support.hosting import Hosting, name_of, seed_file
from tests.support.redis import redis_server
from tests.support.web import Reply

__all__ = ["redis_server", "server"]

HANG = Reply(hang=True)
impatient = partial(faults.shorten_first_contact, 0.4)


@pytest.mark.parametrize("server", ["sqlite", "redis_server"], indirect=True)
def test_a_crowded_address_takes_no_places_and_finishes_the_sites_it_begins(
    web, crawl, dns, server
):
    crowd, own = Hosting(web, "crowd", 700, pages=2, delay=0.2), web.site()
    _, options = seed_file(crawl, dns, crowd, seeds=[*crowd.seeds, tree(own, 5)[0]])

    run = crawl.start(concurrency=16, ip_connections=4, store=server and server.url, **options)
    wait_until(lambda: len(own.paths()) == 5 and crowd.site.paths().count("/1") >= 20)

    begun = {name_of(hit) for hit in list(crowd.log)}
    assert len(begun) < crowd.site.paths().count("/1") + 40
    assert max(crowd.at_once()) == 4
    status = partial(crawl.command, "status", *([f"--store={server.url}"] if server else []))
    wait_until(
        lambda: f"shared address. Sites wait for {crowd.site.host}" in status().stdout.decode()
    )
    assert run.status is None


@pytest.mark.slow
@pytest.mark.parametrize("server", ["sqlite", "redis_server"], indirect=True)
def test_every_site_on_a_wait_list_is_crawled_once_after_a_kill_and_by_two_workers(
    web, crawl, dns, server
):
    crowd = Hosting(web, "crowd", 400, delay=0.01)
    options = seed_file(crawl, dns, crowd)[1] | {"store": server and server.url}
    first = crawl.start(concurrency=16, ip_connections=1, **options)
    wait_until(lambda: len(crowd.site.paths()) > 30)
    first.kill()

    output = crawl(workers=2, ip_connections=8, **options).output

    assert output.urls() == sorted(crowd.seeds)
    assert max(crowd.at_once()) <= 8


def test_the_limit_grows_on_a_quick_address_and_not_on_one_that_slows(web, crawl, dns):
    def slowing(hit):
        weak.delay = 0.05 * max(4, weak.under_way())

    strong = Hosting(web, "strong", 60, pages=99, delay=0.2)
    weak = Hosting(web, "weak", 60, pages=99, reply=slowing)

    run = crawl.start(delay=0.05, **seed_file(crawl, dns, strong, weak)[1])
    wait_until(lambda: max(strong.at_once(), default=0) >= 20 and len(weak.site.paths()) > 80)
    run.kill()

    assert max(strong.at_once()[:8]) <= 4
    assert sorted(weak.at_once())[len(weak.log) // 2] <= 9
    strong.assert_polite(0.05)


@pytest.mark.parametrize("status", [429, 503])
def test_an_address_that_refuses_a_third_connection_gets_two(web, crawl, dns, status):
    hosting = Hosting(
        web, "site", 30, 2, 0.05, lambda hit: hosting.under_way() > 2 and Reply(status=status)
    )

    output = crawl(**seed_file(crawl, dns, hosting)[1]).output

    assert len(output.urls()) == 60
    assert 0 < sum(hit.status == status for hit in hosting.log) < 15


def test_a_run_of_quick_refusals_does_not_use_up_the_waiting_sites(web, crawl, dns):
    hosting = Hosting(web, "site", 60, reply=lambda hit: Reply(status=429))

    crawl.start(backoff=600, ip_connections=2, **seed_file(crawl, dns, hosting)[1])
    wait_until(lambda: len(hosting.log) >= 8)

    starts = sorted(hit.started for hit in hosting.log)
    assert starts[7] - starts[0] >= 1


def test_hanging_hosts_leave_connections_and_look_ups_to_the_rest(web, crawl, dns):
    hanging, good = [web.site() for _ in range(12)], Hosting(web, "good", 1, pages=10)
    for site in hanging:
        site.fallback = HANG
    silent = [f"silent{number}.test" for number in range(100)]
    seeds = [*good.seeds, *(site.url("/") for site in hanging), *silent]
    names, options = seed_file(crawl, dns, good, seeds=seeds)
    names.silent_for, names.ttl = set(silent), 1

    patient = partial(faults.shorten_first_contact, 2)
    run = crawl.start(concurrency=8, timeout=100, before=patient, **options)
    wait_until(lambda: len(good.site.paths()) == 10 and all(site.log for site in hanging))
    wait_until(lambda: sum(len(site.log) == 2 for site in hanging) >= 2)

    assert sum(site.log[-1].ended is None and len(site.log) == 2 for site in hanging) <= 4
    assert set(names.names()) >= set(silent)
    assert run.status is None


def test_a_slow_site_gets_the_full_deadline_on_its_one_attempt(web, crawl):
    site = web.site()
    site.serve("/robots.txt", Reply(status=404, delay=1))

    output = crawl(tree(site, 2, delay=0.6)[0], max_attempts=1, before=impatient).output

    assert [hit.hung_up for hit in site.log] == [True] + [False] * 5
    assert len(output.urls()) == 2


def test_an_address_where_everything_hangs_is_learned_once(web, crawl, dns):
    hosting = Hosting(web, "site", 120, reply=lambda hit: HANG)

    options = seed_file(crawl, dns, hosting)[1]
    output = crawl(timeout=1.5, before=impatient, **options).output

    assert len(hosting.log) < 30
    state, reason, detail = output.standing(hosting.seeds[-1])
    assert (state, reason) == ("parked", "timeout") and hosting.site.host in detail


def test_an_address_that_is_only_slow_or_has_many_dead_sites_loses_none(web, crawl, dns):
    slow = Hosting(
        web,
        "slow",
        10,
        reply=lambda hit: hit.path == "/robots.txt" and Reply(status=404, delay=0.7),
    )
    dead = {f"mixed{number}.test" for number in range(1, 13)}
    mixed = Hosting(web, "mixed", 16, reply=lambda hit: name_of(hit) in dead and HANG)

    options = seed_file(crawl, dns, slow, mixed)[1]
    output = crawl(timeout=1.5, max_attempts=1, before=impatient, **options).output

    assert Counter(url[7:11] for url in output.urls()) == {"slow": 10, "mixe": 4}


def test_status_names_the_cpu_when_nothing_else_holds_the_crawl_back(web, crawl):
    links = [f"/other/{number}" for number in range(3000)]
    seeds = [tree(web.site(), extra_links=lambda n: links)[0] for _ in range(8)]
    crawl.start(*seeds, exclude="/other/")
    wait_until(lambda: web.log)

    wait_until(lambda: json.loads(crawl.command("status", "--json").stdout)["bottleneck"] == "CPU")


def test_status_names_the_store_when_commits_are_slow(web, crawl):
    crawl.start(tree(web.site())[0], delay=0.2, before=partial(faults.slow_commits, 1.5))
    wait_until(lambda: web.log)

    wait_until(lambda: b"Bottleneck: the store." in crawl.command("status").stdout)
