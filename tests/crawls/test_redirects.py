import pytest

from tests.support.graphs import tree
from tests.support.web import Reply, assert_polite, html, prose, redirect

LOOPBACK = "127.0.0.0/8"


def needs_cookie(otherwise):
    def answer(hit):
        return Reply(html(text=prose(1))) if hit.headers.get("cookie") == "seen=1" else otherwise

    return answer


def test_a_redirect_to_itself_that_sets_a_cookie_arrives(web, crawl):
    site = web.site()
    site.serve("/", needs_cookie(redirect("/", headers={"Set-Cookie": "seen=1; Path=/"})))

    crawl(site.url("/")).output.assert_whole([site.url("/")])


def test_a_detour_that_sets_a_cookie_arrives_and_the_cookie_is_kept(web, crawl):
    site = web.site()
    site.page("/", "/a")
    site.serve("/a", redirect("/b"), Reply(html("/next", text=prose(1))))
    site.serve("/b", redirect("/a", headers={"Set-Cookie": "seen=1"}))
    site.page("/next")

    output = crawl(site.url("/"), delay=0.05).output

    assert output.paths() == ["/", "/a", "/next"]
    with_cookie = [hit.path for hit in site.log if "cookie" in hit.headers]
    assert (site.paths(), with_cookie) == (["/", "/a", "/b", "/a", "/next"], ["/a", "/next"])
    assert_polite(site, 0.05)


def test_a_redirect_that_only_reorders_the_query_arrives(web, crawl):
    site = web.site()
    site.serve("/?b=2&a=1", redirect("/?a=1&b=2"))
    site.page("/?a=1&b=2")

    assert crawl(site.url("/?b=2&a=1")).output.paths() == ["/?a=1&b=2"]


@pytest.mark.parametrize("shape", ["loop", "chain"])
def test_endless_redirects_end_at_the_hop_limit(web, crawl, shape):
    site = web.site()
    site.fallback = lambda hit: redirect(
        f"/{(int(hit.path[1:]) + 1) % (2 if shape == 'loop' else 99)}"
    )
    site.robots("User-agent: *\nDisallow: /.well-known")

    result = crawl(site.url("/0"))

    assert len(site.paths()) == 21
    assert "redirected too many times" in result.log


def test_a_target_that_is_out_of_scope_disallowed_seen_or_not_http_is_not_fetched(web, crawl):
    site, outside = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /secret")
    targets = {"/1": outside.url("/"), "/2": "/secret", "/3": "/", "/4": "file:///etc/passwd"}
    site.page("/", *targets)
    for path, target in targets.items():
        site.serve(path, redirect(target))

    output = crawl(site.url("/"), allow_networks=LOOPBACK).output

    assert (site.paths(), outside.log) == (["/", *targets], [])
    assert output.fate(outside.url("/")) == "refused out_of_scope"
    assert output.fate(site.url("/secret")) == "refused robots"
    assert output.fate(site.url("/4")) == "dead bad_redirect"


def test_a_location_is_resolved_as_a_browser_does(web, crawl):
    site = web.site()
    authority = site.origin.removeprefix("http://")
    locations = {
        f"///{authority}/x": "/x",
        f"http://{authority}\\": "/",
        f"http://{authority}?q=1": "/?q=1",
        "/café".encode(): "/caf%C3%A9",
        "/thé".encode("latin-1"): "/th%E9",
    }
    seeds = [site.serve(f"/from/{n}", redirect(location)) for n, location in enumerate(locations)]
    for path in locations.values():
        site.page(path)

    assert crawl(*seeds).output.paths() == sorted(locations.values())


def test_a_folder_with_and_without_its_slash_stay_distinct(web, crawl):
    site = web.site()
    site.serve("/dir", redirect("/dir/", 301))
    site.page("/dir/", "child")
    site.page("/dir/child")

    output = crawl(site.url("/dir")).output

    assert site.paths() == ["/dir", "/dir/", "/dir/child"]
    assert [record.status for record in output.records("response")] == [301, 200, 200]


def test_a_meta_refresh_is_followed_but_not_inside_noscript(web, crawl):
    site = web.site()
    site.page("/", head='<meta content="0; URL=\'/on\'" http-equiv="Refresh">')
    site.page("/on", head='<noscript><meta http-equiv="refresh" content="0;url=/no"></noscript>')

    crawl(site.url("/"))

    assert site.paths() == ["/", "/on"]


@pytest.mark.parametrize("scope", ["prefix", "origin", "site"])
def test_the_crawl_follows_a_seed_to_its_www_name(web, crawl, dns, scope):
    site = web.site()
    server = dns(dict.fromkeys(["a.test", "www.a.test"], site.host))
    www = f"http://www.a.test:{site.port}"

    def answer(hit):
        if hit.headers["host"].startswith("www."):
            return Reply(html("/more", text=prose(hit.path)))
        return redirect(www + hit.path, 301)

    site.fallback = answer
    seed = f"http://a.test:{site.port}/"

    result = crawl(seed, scope=scope, dns_servers=server.address, allow_networks=LOOPBACK)

    result.output.assert_whole([f"{www}/", f"{www}/more"])


def test_a_domain_that_a_seed_moved_to_gets_a_thousand_pages_unless_made_a_seed(web, crawl):
    old, new = web.site(), web.site()
    old.serve("/", redirect(new.page("/", "/p/0"), 301))
    tree(new, 1010, branches=40)

    first = crawl(old.url("/"), allow_networks=LOOPBACK, host_connections=4)

    assert len(new.paths()) == 1000
    assert f"redirects to {new.url('/')}; the crawl goes on there" in first.log
    crawl(new.url("/"))
    assert len(new.paths()) == 1011


def test_a_seed_that_redirects_deep_into_another_site_gives_that_one_page(web, crawl):
    site, network = web.site(), web.site()
    network.robots(f"Sitemap: {network.url('/sitemap.xml')}")
    site.serve("/", redirect(network.page("/people/someone", "/", "/people/another")))

    output = crawl(site.url("/"), allow_networks=LOOPBACK).output

    assert network.paths() == output.paths() == ["/people/someone"]


@pytest.mark.parametrize("path", ["/robots.txt", "/.well-known/tdmrep.json", "/"])
def test_a_cookie_with_an_unreadable_date_costs_nothing(web, crawl, path):
    site, other = web.site(), web.site()
    cookie = {"Set-Cookie": "a=b; expires=Mon, 02 Dez 2030 10:00:00 GMT"}
    page = site.page("/")
    site.serve(path, redirect("/moved", headers=cookie))
    if path == "/":
        page = site.page("/moved")

    crawl(site.url("/"), other.page("/")).output.assert_whole([page, other.url("/")])


def test_a_redirect_after_several_failures_is_an_ordinary_one(web, crawl):
    site = web.site()
    url = site.serve("/a", *[Reply(status=500)] * 3, redirect(site.page("/b")))

    assert crawl(url).output.fate(url) == "done redirected"
