import pytest

from tests.support.graphs import tree
from tests.support.web import Reply, html, prose, redirect
from webcrawl.policy import scope
from webcrawl.report import summary


def test_max_pages_is_exact_and_a_higher_one_adds_exactly_the_difference(web, crawl):
    sites = [web.site() for _ in range(30)]
    seeds = [tree(site)[0] for site in sites]

    def fetched():
        return [site.url(path) for site in sites for path in site.paths()]

    first = crawl(*seeds, max_pages=137)
    assert len(fetched()) == 137
    first.output.assert_whole(fetched())
    assert "max_pages=137" in first.log

    crawl(*seeds)
    assert len(fetched()) == 137

    second = crawl(*seeds, max_pages=200)
    assert len(fetched()) == 200
    second.output.assert_whole(fetched())
    assert "63 pages in this run" in second.log


def test_failures_and_redirects_do_not_count_as_pages(web, crawl):
    site = web.site()
    site.page("/", "/gone", "/moved", "/broken", *(f"/{n}" for n in range(9)))
    site.serve("/moved", redirect("/0"))
    site.serve("/broken", Reply(status=500))
    for number in range(9):
        site.page(f"/{number}")

    assert len(crawl(site.url("/"), max_pages=4).output.documents()) == 4


def test_a_site_at_its_limit_is_named_and_goes_on_when_the_limit_is_lifted(web, crawl):
    large, small = web.site(), web.site()
    urls = tree(large, 20) + tree(small, 3)

    first = crawl(urls[0], urls[20], max_pages_per_site=5)

    assert (len(large.paths()), len(small.paths())) == (5, 3)
    assert large.host in first.log
    assert small.host not in first.log
    assert "To go past max_pages_per_site=5, run again with a higher one" in first.log
    assert "make it a seed" not in first.log
    assert "the same command" not in first.log
    crawl(max_pages_per_site="none").output.assert_whole(urls)


def test_the_summary_names_only_the_first_of_many_sites_at_their_limit(web, crawl):
    sites = [web.site() for _ in range(22)]

    log = crawl(*(tree(site, 2)[0] for site in sites), max_pages_per_site=1).log

    assert f"{sorted(site.host for site in sites)[19]} and 2 more\n" in log


def test_a_recrawl_that_meets_a_sites_limit_gives_the_same_advice(web, crawl):
    urls = tree(web.site(), 6)
    crawl(urls[0], max_pages_per_site=2)

    log = crawl(recrawl="once").log

    assert "To go past max_pages_per_site=2" in log
    assert "the same command" not in log


def _adopt_sites_for_three_pages():
    scope.ADOPTED_SITE_PAGES = summary.ADOPTED_SITE_PAGES = 3


def test_the_advice_for_a_site_that_a_seed_redirects_to_names_the_limit_that_holds(web, crawl):
    old, new = web.site(), web.site()
    urls = [new.page("/", *(f"/{n}" for n in range(5))), *(new.page(f"/{n}") for n in range(5))]
    seed = old.serve("/", redirect(urls[0]))
    small = {"before": _adopt_sites_for_three_pages, "allow_networks": new.host}

    log = crawl(seed, max_pages_per_site=2, **small).log
    assert "To go past max_pages_per_site=2" in log
    assert "make it a seed" not in log

    log = crawl(max_pages_per_site="none", **small).log
    assert f"To go on, make it a seed: {new.host}." in log
    assert "To go past" not in log

    crawl(urls[0], **small).output.assert_whole(urls)


def test_pages_at_max_depth_are_fetched_not_expanded_until_it_is_raised(web, crawl):
    site = web.site()
    urls = tree(site, 15, branches=2)

    crawl(urls[0], max_depth=1).output.assert_whole(urls[:3])
    crawl(max_depth=2).output.assert_whole(urls[:7])

    assert len(site.paths()) == 7


def test_include_and_exclude_limit_what_is_fetched_but_not_the_seeds(web, crawl):
    site = web.site()
    site.page("/old", "/docs/a", "/docs/old", "/shop")
    site.page("/docs/a")

    output = crawl(site.url("/old"), include="/docs/", exclude="old$").output

    assert site.paths() == ["/old", "/docs/a"]
    assert output.fate(site.url("/shop")) == "refused not_included"
    assert output.fate(site.url("/docs/old")) == "refused excluded"


def test_a_rule_given_on_resuming_also_covers_what_is_queued(web, crawl):
    site = web.site()
    urls = tree(site, 5)
    crawl(urls[0], max_pages=1)

    crawl(max_pages="none", exclude="/p/[12]")

    assert site.paths() == ["/p/0", "/p/3", "/p/4"]


PLACES = ["a.test/docs/x", "a.test/docs2", "a.test/shop", "www.a.test/x", "b.test/x"]


@pytest.mark.parametrize(
    ("scope", "reached"), [("prefix", 1), ("origin", 3), ("site", 4), ("web", 5)]
)
def test_each_scope_reaches_further(web, crawl, dns, scope, reached):
    site = web.site()
    server = dns(dict.fromkeys(["a.test", "www.a.test", "b.test"], site.host))
    urls = [f"http://{place}".replace(".test", f".test:{site.port}") for place in PLACES]
    site.fallback = lambda hit: Reply(html(*urls, text=prose(hit.headers["host"] + hit.path)))
    seed = f"http://a.test:{site.port}/docs/"

    result = crawl(seed, scope=scope, dns_servers=server.address, allow_networks=site.host)

    result.output.assert_whole([seed, *urls[:reached]])


def test_a_seed_may_link_deep_into_another_seeds_site(web, crawl):
    first, second, outside = web.site(), web.site(), web.site()
    first.page("/", second.page("/deep/page"), outside.page("/"))

    crawl(first.url("/"), second.page("/"), allow_networks="127.0.0.0/8")

    assert sorted(second.paths()) == ["/", "/deep/page"]
    assert outside.log == []


def test_a_host_with_a_higher_priority_is_leased_first(web, crawl):
    sites = [web.site() for _ in range(60)]
    seeds = [tree(site)[0] for site in sites]

    crawl(*seeds, max_pages=1, concurrency=1, host_overrides=f"{sites[-1].host}:priority=1")

    assert web.log[0].host == sites[-1].host
