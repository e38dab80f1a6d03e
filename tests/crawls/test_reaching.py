"""Reaching the site behind a seed: www, moves to another domain, and stubs that forward."""

import pytest

from tests.support.web import Reply, html, prose, redirect

LOOPBACK = "127.0.0.0/8"


def two_pages(hit):
    return Reply(html("/more", text=prose(hit.path)), 200 if hit.path in ("/", "/more") else 404)


@pytest.mark.parametrize("fault", ["no address", "no name", "certificate"])
@pytest.mark.parametrize("scheme", ["", "https://"])
def test_a_bare_name_that_fails_is_crawled_at_www(web, crawl, dns, ca, fault, scheme):
    site = web.site(tls=ca.issue_cert("www.a.test"))
    site.fallback = two_pages
    bare = {"no address": {"a.test": []}, "no name": {}, "certificate": {"a.test": site.host}}
    server, www = dns({"www.a.test": site.host} | bare[fault]), f"https://www.a.test:{site.port}"

    run = crawl(
        f"{scheme}a.test:{site.port}",
        scope="origin",
        dns_servers=server.address,
        allow_networks=site.host,
        ca_file=ca.file,
    )

    run.output.assert_whole([f"{www}/", f"{www}/more"])
    assert [hit.path for hit in site.log].count("/robots.txt") == 1
    assert f"-> {www}/".encode() in crawl.command("list", "--seeds").stdout


@pytest.mark.parametrize("names", [["www.a.test"], ["a.test", "www.a.test"]])
def test_a_site_without_https_is_still_found_under_its_working_name(web, crawl, dns, names):
    site = web.site()
    site.fallback = two_pages
    server, origin = dns(dict.fromkeys(names, site.host)), f"http://{names[0]}:{site.port}"

    run = crawl(f"a.test:{site.port}", dns_servers=server.address, allow_networks=site.host)

    run.output.assert_whole([f"{origin}/", f"{origin}/more"])


def test_a_dead_domain_keeps_its_own_cause(crawl, dns):
    output = crawl("a.test", dns_servers=dns({}).address).output

    assert output.fate("https://a.test/") == "parked no_such_host"
    assert output.fate("https://www.a.test/") is None


@pytest.mark.parametrize("landing", ["/home", "/us/en/", "/en/home", "/portaali/alku.aspx"])
@pytest.mark.parametrize("scope", ["site", "prefix"])
def test_a_move_to_another_domains_landing_page_takes_that_site(web, crawl, landing, scope):
    old, new = web.site(), web.site()
    old.serve("/", redirect(new.page(landing, "/about"), 301))
    new.serve("/", redirect("/start"))
    new.serve("/start", Reply(f"<script>location.href = '{landing}';</script>"))
    new.robots(f"Sitemap: {new.url('/map')}")
    listing = f"<urlset><url><loc>{new.page('/listed')}</loc></url></urlset>"
    new.serve("/map", Reply(listing, content_type="text/xml"))
    new.page("/about")

    run = crawl(old.url("/"), allow_networks=LOOPBACK, scope=scope)

    run.output.assert_whole([new.url(path) for path in (landing, "/about", "/listed")])
    assert new.paths().count(landing) == 1


@pytest.mark.parametrize("front", [Reply(html("/x", text=prose(1))), redirect("/home")])
def test_seeds_that_redirect_to_profiles_take_those_pages_only(web, crawl, front):
    network, seeds = web.site(), [web.site() for _ in range(3)]
    network.serve("/", front)
    for number, seed in enumerate(seeds):
        seed.serve("/", redirect(network.page(f"/name{number}", "/", "/another")))

    run = crawl(*(seed.url("/") for seed in seeds), allow_networks=LOOPBACK, delay=0.05)

    assert run.output.paths() == ["/name0", "/name1", "/name2"]
    assert network.paths().count("/") == 1 and "only that page is taken" in run.log


STUBS = {
    "frameset": lambda url: Reply(f"<frameset rows='100%'><frame src='{url}'></frameset>"),
    "script": lambda url: Reply(f'<script>window.location.href = "{url}";</script>'),
    "meta": lambda url: Reply(f"<meta http-equiv=refresh content='0;url={url}'>Moved for good."),
    "header": lambda url: Reply(headers={"Refresh": f"0; url={url}"}),
}


@pytest.mark.parametrize("stub", STUBS.values(), ids=STUBS)
def test_a_seed_that_forwards_is_followed_like_a_redirect(web, crawl, stub):
    old, new = web.site(), web.site()
    old.serve("/", stub(new.url("/")))
    new.fallback = two_pages

    run = crawl(old.url("/"), allow_networks=LOOPBACK)

    assert sorted(d["url"] for d in run.output.documents()) == [new.url("/"), new.url("/more")]
    assert run.output.fate(old.url("/")) == "done redirected" and "Saved 2 pages" in run.log
    crawl.command("verify").succeeds()


def test_a_script_that_forwards_within_the_site_needs_no_browser(web, crawl):
    site = web.site()
    site.serve("/", STUBS["script"]("/start/"))
    site.page("/start/")

    assert [d["url"] for d in crawl(site.url("/")).output.documents()] == [site.url("/start/")]
