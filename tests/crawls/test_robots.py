from functools import partial

import pytest

from tests.support import faults
from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.web import Reply, assert_polite, redirect

RULES = "User-agent: *\nDisallow: /no"


def paths_of(site):
    asked = (hit.path for hit in site.log)
    return [path for path in asked if "well-known" not in path and path != "/sitemap.xml"]


@pytest.mark.parametrize("failure", [Reply(status=503), Reply(status=429), Reply(hang=True)])
def test_an_unreachable_robots_txt_holds_the_host_and_is_asked_again(web, crawl, failure):
    site = web.site()
    site.serve("/robots.txt", failure, failure, Reply(RULES))
    site.page("/", "/no")

    crawl(site.url("/"), timeout=0.5, max_attempts=3)

    assert paths_of(site) == ["/robots.txt"] * 3 + ["/"]


def test_a_host_whose_robots_txt_never_comes_is_parked_until_the_next_run(web, crawl):
    site = web.site()
    site.serve("/robots.txt", *[Reply(status=500)] * 3, Reply(RULES))

    first = crawl(site.page("/"), max_attempts=3)

    assert paths_of(site) == ["/robots.txt"] * 3
    assert first.output.fate(site.url("/")) == "parked robots_unreachable"
    crawl().output.assert_whole([site.url("/")])


@pytest.mark.parametrize("status", [401, 403, 404])
def test_other_4xx_allows_everything_whatever_its_body_says(web, crawl, status):
    site = web.site()
    site.serve("/robots.txt", Reply("User-agent: *\nDisallow: /", status=status))

    crawl(site.page("/"))

    assert site.paths() == ["/"]


def test_the_first_token_of_the_user_agent_picks_the_group(web, crawl):
    site = web.site()
    site.robots("User-agent: archivist\nDisallow: /a\n\nUser-agent: *\nDisallow: /b")
    site.page("/", "/a", "/b")

    crawl(site.url("/"), user_agent="Archivist/2.0", contact="https://example.org/bot")

    assert site.paths() == ["/", "/b"]
    agents = {hit.headers["user-agent"] for hit in site.log}
    assert agents == {"Archivist/2.0 (+https://example.org/bot)"}


def test_robots_txt_may_redirect_to_another_host_which_is_treated_politely(web, crawl):
    sites, shared = [web.site() for _ in range(3)], web.site()
    shared.robots("User-agent: *\nDisallow: /rules")
    shared.serve("/rules", Reply(RULES))
    for site in sites:
        site.serve("/robots.txt", redirect(shared.url("/rules")))
        site.page("/", "/no")

    crawl(tree(shared, 3)[0], *(site.url("/") for site in sites), delay=0.1)

    assert [site.paths() for site in sites] == [["/"]] * 3
    assert shared.paths().count("/rules") == 3
    assert_polite(web.log, 0.1)


def test_a_robots_txt_that_redirects_for_ever_allows_everything(web, crawl):
    site = web.site()
    site.serve("/robots.txt", redirect("/robots.txt"))

    crawl(site.page("/"))

    assert paths_of(site) == ["/robots.txt"] * 6 + ["/"]


def test_robots_txt_is_kept_in_the_store_and_read_again_after_a_day(web, crawl):
    site = web.site()
    urls = tree(site, 4)
    crawl(urls[0], max_pages=1)
    site.robots("User-agent: *\nDisallow: /p/2")

    crawl(max_pages=2, before=partial(faults.shift_clock, 80_000))
    crawl(max_pages="none", before=partial(faults.shift_clock, 90_000))

    assert paths_of(site) == ["/robots.txt", "/p/0", "/p/1", "/robots.txt", "/p/3"]


def test_nofollow_in_a_meta_tag_or_a_header_keeps_the_page_and_drops_its_links(web, crawl):
    site = web.site()
    site.page("/", "/meta", "/header")
    site.page("/meta", "/hidden1", head='<meta name="robots" content="nofollow">')
    site.serve("/header", Reply('<a href="/hidden2">x</a>', headers={"X-Robots-Tag": "nofollow"}))

    output = crawl(site.url("/")).output

    assert sorted(site.paths()) == output.paths() == ["/", "/header", "/meta"]


@pytest.mark.slow
def test_hosts_that_always_ask_for_a_long_pause_let_the_crawl_end(web, crawl):
    sites = [web.site(), web.site()]
    closed = {"status": 503, "headers": {"Retry-After": "11"}}  # just past the least patience
    sites[0].serve("/robots.txt", Reply(**closed))
    sites[1].serve("/robots.txt", Reply(**closed, delay=4), Reply(**closed))

    run = crawl.start(*(site.url("/") for site in sites), max_attempts=1)

    wait_until(lambda: run.status is not None or len(sites[0].log) > 2)
    assert run.status == 0


def test_a_long_pause_asked_by_a_robots_txt_target_lets_the_crawl_end(web, crawl):
    target, sites = web.site(), [web.site() for _ in range(3)]
    target.fallback = lambda hit: Reply(status=429, headers={"Retry-After": "86400"}, delay=0.5)
    for site in sites:
        site.serve("/robots.txt", redirect(target.url("/robots.txt")))

    crawl.start(*(site.url("/") for site in sites), allow_networks=target.host).succeeds(15)


@pytest.mark.parametrize("status", [404, 301])
def test_a_robots_txt_error_or_redirect_counts_though_its_body_ends_early(web, crawl, status):
    site = web.site()
    site.serve("/robots.txt", Reply("x" * 100, status, {"Location": "/rules.txt"}, cut=50))

    result = crawl(site.page("/"))
    result.output.assert_whole([site.url("/")])


def test_a_crawl_delay_read_through_a_redirect_holds_for_the_host_that_sent_it(web, crawl):
    site, target = web.site(), web.site()
    target.robots("User-agent: *\nCrawl-delay: 2\nSitemap: " + target.url("/s.xml"))
    site.serve("/robots.txt", redirect(target.url("/robots.txt")))
    other = web.site()
    other.serve("/", redirect(target.page("/")))

    crawl(site.page("/"), other.url("/"), allow_networks=target.host, delay=0.1)

    assert_polite(target, 2)
