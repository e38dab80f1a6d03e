import time
from email.utils import formatdate
from functools import partial
from itertools import pairwise

import pytest

from tests.support import faults
from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.web import Reply, assert_polite, html, prose, redirect


def busy(retry_after, status=429):
    return Reply(status=status, headers={"Retry-After": retry_after})


def pause_after(site, path):
    """From the first reply for that path to the next request."""
    before, after = next((a, b) for a, b in pairwise(site.log) if a.path == path)
    return after.started - before.ended


def most_at_once(hits):
    return max(sum(o.started <= hit.started < o.ended for o in hits) for hit in hits)


def test_twenty_mixed_hosts_see_no_early_overlapping_or_disallowed_request(web, crawl):
    sites, seeds = [web.site() for _ in range(20)], []
    delays = [(0.1, 0.25, 0.4, 0.01)[number % 4] for number in range(20)]
    for number, (site, delay) in enumerate(zip(sites, delays, strict=True)):
        rules = f"User-agent: *\nCrawl-delay: {delay}\nDisallow: /secret"
        site.serve("/robots.txt", Reply(rules, delay=0.15))
        urls = tree(site, 7, extra_links=lambda n: [f"/secret/{n}", "/hop"], delay=number % 3 / 10)
        site.serve("/hop", redirect("/limited"))
        site.serve("/limited", *[busy("1")] * (number % 2), Reply(html(text=prose(number))))
        seeds += [site.url("/secret/seed"), urls[0], site.url("/secret/other")]

    output = crawl(*seeds, delay=0.05, delay_factor=2).output

    assert len(output.documents()) == 20 * 8
    for number, (site, delay) in enumerate(zip(sites, delays, strict=True)):
        assert_polite(site, max(delay, 0.05), factor=2)
        assert not [path for path in site.paths() if path.startswith("/secret")]
        assert number % 2 == 0 or pause_after(site, "/limited") >= 1


def test_a_slow_host_with_a_long_queue_holds_up_no_other(web, crawl):
    slow, others = web.site(), [web.site() for _ in range(3)]
    slow.robots("User-agent: *\nCrawl-delay: 60")
    trees = [tree(site, 60) for site in others]
    seeds = [*(slow.url(f"/{number}") for number in range(10_000)), *(urls[0] for urls in trees)]
    (crawl.folder / "seeds.txt").write_text("\n".join(seeds))

    run = crawl.start("seeds.txt", concurrency=2)
    wait_until(lambda: all(len(site.paths()) == 60 for site in others), seconds=50)

    assert [hit.path for hit in slow.log] == ["/robots.txt"]
    assert run.status is None


def test_ports_of_one_host_share_its_pause_but_not_its_robots_txt(web, crawl):
    first = web.site()
    second = web.site(first.host)
    first.robots("User-agent: *\nDisallow: /p/1")

    crawl(tree(first, 3)[0], tree(second, 3)[0], delay=0.1)

    assert_polite(web.log, 0.1)
    assert (first.paths(), second.paths()) == (["/p/0", "/p/2"], ["/p/0", "/p/1", "/p/2"])


def test_host_overrides_set_one_hosts_delay_and_connections(web, crawl):
    wide, slow, plain = web.site(), web.site(), web.site()
    seeds = [tree(site, 10, branches=9, delay=0.1)[0] for site in (wide, slow, plain)]

    crawl(*seeds, host_overrides=f"{wide.host}:connections=3 {slow.host}:delay=0.1")

    assert [most_at_once(site.log) for site in (wide, slow, plain)] == [3, 1, 1]
    assert_polite(slow, 0.1)


def test_hosts_on_one_address_share_its_connections_and_are_looked_up_once(web, crawl, dns):
    site = web.site()
    names = [f"host{number}.test" for number in range(8)]
    server = dns(dict.fromkeys(names, site.host))
    site.fallback = lambda hit: Reply(html(text=prose(hit.headers["host"])), delay=0.1)

    crawl(
        *(f"http://{name}:{site.port}/" for name in names),
        dns_servers=server.address,
        allow_networks="127.0.0.0/8",
        ip_connections=3,
    )

    assert len(site.paths()) == 8
    assert most_at_once(site.log) == 3


def test_the_rate_covers_every_request(web, crawl):
    sites = [web.site() for _ in range(8)]
    for site in sites:
        site.serve("/", Reply(status=500), Reply(html(text=prose(site.host))))

    crawl(*(site.url("/") for site in sites), rate=15)

    starts = sorted(hit.started for hit in web.log)
    assert len(starts) == 8 * 5  # robots.txt, tdmrep.json, the failure, the page and sitemap.xml
    assert starts[-1] - starts[0] >= 0.9 * (len(starts) - 1) / 15


def test_the_pause_holds_across_a_clean_restart(web, crawl):
    site = web.site()
    site.robots("User-agent: *\nDisallow: /.well-known")
    urls = tree(site, 2)

    crawl(urls[0], delay=1.5, max_pages=1)
    crawl(urls[0], delay=1.5, max_pages=2)

    assert len(site.paths()) == 2
    assert_polite(site, 1.5)


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_pauses_the_whole_host(web, crawl, form):
    site = web.site()
    site.page("/", "/limited", "/other")
    site.page("/other")

    def limited(hit):
        return busy("2" if form == "seconds" else formatdate(time.time() + 3, usegmt=True), 503)

    site.serve("/limited", limited, Reply(html(text=prose(1))))

    output = crawl(site.url("/")).output

    assert pause_after(site, "/limited") >= 2
    assert len(output.documents()) == 3


def test_retry_after_survives_a_kill(web, crawl):
    site = web.site()
    site.serve("/", busy("4"), Reply(html(text=prose(1))))
    run = crawl.start(site.url("/"), backoff=3, backoff_max=3)
    wait_until(lambda: site.paths() and run.output.fate(site.url("/")) == "waiting rate_limited")
    run.kill()

    crawl(site.url("/"))

    assert pause_after(site, "/") >= 4


def test_a_junk_retry_after_falls_back_to_the_backoff(web, crawl):
    site = web.site()
    site.page("/", "/limited", "/other")
    site.page("/other")
    site.serve("/limited", busy("-5"), Reply(html(text=prose(1))))

    crawl(site.url("/"), backoff=0.4, backoff_max=1)

    assert pause_after(site, "/limited") >= 0.3
    assert site.paths().count("/limited") == 2


def test_a_huge_retry_after_parks_the_host_for_a_day(web, crawl):
    site = web.site()
    site.serve("/", busy("999999999"), Reply(html(text=prose(1))))

    first = crawl(site.url("/"))
    crawl(site.url("/"), before=partial(faults.shift_clock, 86_000))
    assert site.paths() == ["/"]
    assert first.output.fate(site.url("/")) == "parked retry_after"
    assert site.host in first.log

    later = crawl(site.url("/"), before=partial(faults.shift_clock, 86_500))
    later.output.assert_whole([site.url("/")])


@pytest.mark.parametrize("asked", ["3600", "1e9"])
def test_too_long_a_crawl_delay_parks_the_host(web, crawl, asked):
    site = web.site()
    site.robots(f"User-agent: *\nCrawl-delay: {asked}")

    result = crawl(site.page("/"))

    assert result.output.fate(site.url("/")) == "parked crawl_delay"
    assert [hit.path for hit in site.log] == ["/robots.txt"]


@pytest.mark.parametrize("asked", ["0.01", "abc"])
def test_a_crawl_delay_never_makes_us_faster(web, crawl, asked):
    site = web.site()
    site.robots(f"User-agent: *\nCrawl-delay: {asked}")

    crawl(site.page("/"), delay=0.2)

    assert site.paths() == ["/"]
    assert_polite(site, 0.2)


@pytest.mark.parametrize("shared", ["address", "robots_target"])
def test_hosts_that_queue_for_one_thing_hold_up_no_other(web, crawl, dns, shared):
    lot, target, healthy = web.site(), web.site(), web.site()
    names = [f"parked{number}.test" for number in range(280)]
    if shared == "address":
        lot.fallback = lambda hit: Reply(hang=True)
    else:
        lot.fallback = lambda hit: redirect(target.url("/"))
        target.fallback = lambda hit: Reply(delay=5)
    seeds = [*(f"http://{name}:{lot.port}/" for name in names)]
    (crawl.folder / "seeds.txt").write_text("\n".join(seeds))
    server = dns(dict.fromkeys(names, lot.host))
    run = crawl.start(
        "seeds.txt", dns_servers=server.address, allow_networks="127.0.0.0/8", concurrency=64
    )
    wait_until(lambda: len(server.names()) >= 256)

    assert crawl.command("add", healthy.page("/")).status == 0

    wait_until(healthy.paths, 20)
    run.kill()
