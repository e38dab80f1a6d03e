import time
from itertools import pairwise

from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.servers import free_port
from tests.support.web import Reply, html, new_host, prose, redirect


def test_a_final_failure_is_asked_for_once_and_a_passing_one_until_it_passes(web, crawl):
    site = web.site()
    site.page("/", "/gone", "/forbidden", "/flaky", "/broken")
    site.serve("/forbidden", Reply(status=403))
    site.serve("/flaky", Reply(status=503), Reply(reset=True), Reply(html(text=prose(1))))
    site.serve("/broken", Reply(status=500))

    output = crawl(site.url("/"), max_attempts=4, backoff=0.2, backoff_max=5).output

    asked = [site.paths().count(path) for path in ("/gone", "/forbidden", "/flaky", "/broken")]
    assert asked == [1, 1, 3, 4]
    output.assert_whole([site.url("/"), site.url("/flaky")])
    assert output.standing(site.url("/broken")) == ("dead", "server_error", "HTTP 500")
    tries = [hit for hit in site.log if hit.path == "/broken"]
    for number, (before, after) in enumerate(pairwise(tries)):
        assert after.started - before.ended >= 0.75 * 0.2 * 2**number


def test_a_retry_keeps_its_due_time_and_its_count_across_a_kill(web, crawl):
    site = web.site()
    site.serve("/", Reply(status=500))
    run = crawl.start(site.url("/"), backoff=4, backoff_max=4, max_attempts=2)
    wait_until(lambda: site.paths() and run.output.fate(site.url("/")) == "waiting server_error")
    run.kill()

    crawl(backoff=None, backoff_max=None)

    first, second = (hit for hit in site.log if hit.path == "/")
    assert second.started - first.ended >= 3


def test_a_dead_host_is_parked_as_a_host_not_url_by_url(web, crawl):
    host, alive = new_host(), web.site()
    dead = f"http://{host}:{free_port(host)}"
    seeds = [*(f"{dead}/{number}" for number in range(10_000)), alive.page("/")]
    (crawl.folder / "seeds.txt").write_text("\n".join(seeds))

    result = crawl("seeds.txt", max_attempts=3)

    assert "could not connect; 10,000 URLs" in result.log
    assert result.output.fate(f"{dead}/9999") == "parked connect_failed"
    assert result.output.open().store.counts().stats["failures"] == 3
    result.output.assert_whole([alive.url("/")])


def test_a_name_that_does_not_exist_is_parked_at_once(crawl, dns):
    result = crawl("nowhere.test", dns_servers=dns({}).address, backoff=600, backoff_max=900)

    assert result.output.fate("https://nowhere.test/") == "parked no_such_host"


def test_a_host_that_fails_for_a_while_costs_its_urls_nothing(web, crawl):
    site = web.site()
    urls = tree(site, 41, branches=40)
    healthy, failures = site.fallback, iter(range(9))
    site.robots("User-agent: *\nDisallow: /.well-known\nDisallow: /sitemap")
    site.fallback = lambda hit: (
        Reply(status=503)
        if hit.path != "/p/0" and next(failures, None) is not None
        else healthy(hit)
    )

    crawl(urls[0], max_attempts=2).output.assert_whole(urls)

    fifth, sixth = [hit for hit in site.log if hit.status == 503][4:6]
    assert sixth.started - fifth.ended >= 0.75 * 0.05


def test_a_dead_port_does_not_stop_the_rest_of_its_host(web, crawl):
    site = web.site()
    dead = f"http://{site.host}:{free_port(site.host)}"
    urls = tree(site, 12, extra_links=lambda number: [f"{dead}/{number}"])

    output = crawl(urls[0], allow_networks=site.host).output

    output.assert_whole(urls)
    assert output.fate(f"{dead}/3") == "parked connect_failed"


def test_our_own_outage_is_waited_out_and_uses_up_no_attempts(web, crawl):
    sites = [web.site() for _ in range(5)]
    late = web.site()  # first met during the outage, so it has never answered
    late.stop()
    trees = [tree(site, 15) for site in sites]
    run = crawl.start(*(urls[0] for urls in trees), delay=0.1, max_attempts=2)
    wait_until(lambda: all(len(site.paths()) >= 2 for site in sites))

    for site in sites:
        site.stop()
    store = run.output.open().store
    wait_until(lambda: any(worker.report.outage for worker in store.workers()))
    second = crawl.command("add", late.page("/"))
    time.sleep(3)  # long enough for a host that never answered to be parked
    for site in [*sites, late]:
        site.start()

    assert second.status == 0
    run.succeeds().output.assert_whole([late.url("/"), *(url for urls in trees for url in urls)])


def test_a_body_that_ends_early_is_retried_and_at_last_kept_as_truncated(web, crawl):
    site, page = web.site(), html(text=prose(1, 400))
    site.serve("/mends", Reply(page, cut=900), Reply(page))
    site.serve("/never", Reply(html(text=prose(2, 400)), cut=900))

    output = crawl(site.url("/mends"), site.url("/never"), max_attempts=3).output

    kept = {record.url: record for record in output.records("response")}
    assert [site.paths().count(path) for path in ("/mends", "/never")] == [2, 3]
    assert kept[site.url("/mends")].body == page.encode()
    assert "WARC-Truncated" not in kept[site.url("/mends")].fields
    assert len(kept[site.url("/never")].body) == 900
    assert kept[site.url("/never")].fields["WARC-Truncated"] == "disconnect"
    assert sorted(document["truncated"] for document in output.documents()) == [False, True]


def test_links_to_many_dead_ports_let_the_crawl_end(web, crawl):
    site, ports = web.site(), set()
    while len(ports) < 100:
        ports.add(free_port(site.host))
    site.page("/", *(f"http://{site.host}:{port}/" for port in ports))

    run = crawl.start(
        site.url("/"), allow_networks=site.host, max_attempts=3, backoff=2, backoff_max=2
    )
    wait_until(site.paths)
    store = run.output.open().store
    wait_until(lambda: run.status is not None or store.counts().stats.get("failures", 0) > 900)
    assert run.status == 0


def test_a_host_parked_for_one_origin_still_serves_another(web, crawl, ca):
    site = web.site()
    untrusted = web.site(site.host, tls=ca)
    site.robots("".join(f"Sitemap: {untrusted.url(f'/{n}.xml')}\n" for n in range(5)))
    site.serve("/", redirect("/home"))
    site.page("/home")

    result = crawl(site.url("/"), allow_networks=site.host, delay=None)
    result.output.assert_whole([site.url("/home")])


def test_a_broken_section_does_not_keep_the_rest_of_a_site_waiting(web, crawl):
    site = web.site()
    good = [site.page(f"/good/{n}") for n in range(5)]
    site.page("/", *(f"/broken/{n}" for n in range(30)), *good)
    site.fallback = lambda hit: Reply(status=500 if "broken" in hit.path else 404)

    crawl.start(site.url("/"), backoff=0.1, backoff_max=9)  # the defaults, 100 times faster

    wait_until(lambda: "/good/0" in site.paths(), 36)
