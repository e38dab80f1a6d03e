"""`scope=web`: what sites beyond the seeds may have."""

import json

import pytest

from tests.support.fleets import server
from tests.support.graphs import tree
from tests.support.hosting import name_of
from tests.support.redis import redis_server
from tests.support.web import Reply, html, prose, redirect

__all__ = ["redis_server", "server"]


class Anywhere(dict):
    """DNS records that put every name on one address."""

    def __init__(self, address):
        self.get = lambda name: address


WAYS = {
    "links": lambda hit, urls: Reply(html(*urls, text=prose(name_of(hit)))),
    "redirects": lambda hit, urls: redirect(urls[0]),
    "sitemaps": lambda hit, urls: Reply("\n".join(urls), content_type="text/plain"),
}


@pytest.mark.parametrize(
    ("name", "way", "server"),
    [
        ("farm{}.test", "links", "sqlite"),
        ("farm{}.test", "links", "redis_server"),
        ("n{}.farm.test", "links", "sqlite"),
        ("farm{}.test", "redirects", "sqlite"),
        ("farm{}.test", "sitemaps", "sqlite"),
    ],
    indirect=["server"],
)
def test_a_farm_stays_small_and_the_crawl_ends(web, crawl, dns, name, way, server):
    def answer(hit):
        number = int("".join(filter(str.isdigit, name_of(hit))))
        urls = [f"http://{name.format(10 * number + n)}:{farm.port}/" for n in range(1, 11)]
        if way == "sitemaps" and hit.path == "/robots.txt":
            return Reply("".join(f"Sitemap: {url}map.txt\n" for url in urls))
        return WAYS[way](hit, urls) if hit.path in ("/", "/map.txt") else Reply(status=404)

    seed, farm = web.site(), web.site()
    farm.fallback, names = answer, dns(Anywhere(farm.host))
    urls = tree(seed, 80, extra_links=lambda n: [f"http://{name.format(0)}:{farm.port}/"])

    network = {"dns_servers": names.address, "allow_networks": "127.0.0.0/8"}
    run = crawl(urls[0], scope="web", store=server and server.url, **network)

    assert len(seed.paths()) == 80
    assert 10 < len(farm.log) < 130
    assert len(set(names.names())) < 45
    assert "too few trusted sites link to the site" in run.log


def linked_by(web, voters, target):
    return [web.site().page("/", target) for _ in range(voters)]


def test_a_site_earns_pages_by_how_many_trusted_sites_link_to_it(web, crawl):
    lonely, popular, moved = web.site(), web.site(), web.site()
    moved.page("/", tree(moved, 70)[0])
    seeds = linked_by(web, 1, tree(lonely, 70)[0]) + linked_by(web, 3, tree(popular, 70)[0])
    seeds.append(web.site().serve("/", redirect(moved.url("/"))))

    crawl(*seeds, scope="web", allow_networks="127.0.0.0/8")

    assert (len(lonely.log), len(popular.paths()), len(moved.paths())) == (50, 70, 71)


@pytest.mark.parametrize("recrawl", ["off", "once"])
@pytest.mark.parametrize("lift", ["add", "allow_traps", "a link"])
def test_low_trust_is_explained_and_can_be_lifted(web, crawl, lift, recrawl):
    site = web.site()
    urls = tree(site, 60, branches=60)
    options = {"scope": "web", "allow_networks": "127.0.0.0/8", "recrawl": recrawl}
    output = crawl(*linked_by(web, 1, urls[0]), **options).output
    left = min(set(urls) - set(output.urls()))
    told = json.loads(crawl.command("explain", left, "--json").stdout)
    assert (told["state"], told["reason"]) == ("parked", "low_trust")
    assert "1 trusted link" in told["rule"] and "webcrawl add" in told["remedy"]

    if lift == "add":
        assert crawl.command("add", urls[0]).status == 0
    more = linked_by(web, 1, urls[0]) if lift == "a link" else []
    output = crawl(*more, allow_traps="/p/" if lift == "allow_traps" else None).output

    assert set(output.urls()) >= set(urls)


def test_a_kept_page_gets_its_assets_from_a_site_that_has_spent_its_trust(web, crawl):
    seed, other = web.site(), web.site()
    tree(other)
    image = other.serve("/a.png", Reply(b"\x89PNG\r\n\x1a\n", content_type="image/png"))
    seed.page("/", other.url("/p/0"), "/late")
    late = Reply(html(text=f'{prose(1)}<img src="{image}">'))
    seed.serve("/late", lambda hit: late if len(other.log) == 50 else Reply(status=503))

    options = {"allow_networks": "127.0.0.0/8", "max_attempts": 99, "backoff": 0.4}
    output = crawl(seed.url("/"), scope="web", assets="on", **options).output

    assert image in output.urls()
    assert len(other.log) == 51
