"""Ordinary spiders, with and without the add-on. One process runs all, each on its own site."""

import json
import random

import pytest

from tests.addon.projects import QUICK, catalogue, project, shop, template
from tests.support.crawls import wait_until
from tests.support.redis import redis_server

__all__ = ["project", "redis_server", "template"]

# By spider, the number of items that it gives.
ITEMS = {
    "typed": 20,
    "chained": 20,
    "gathering": 4,
    "plugged": 40,
    "loading": 20,
    "closures": 60,
    "campaigns": 12,
    "failing": 9,
    "counting": 1,
    "inline": 20,
    "files": 20,
    "copying": 20,
    "api": 12,
    "rules": 20,
    "sitemaps": 10,
    "entries": 11,
    "shop": 17,
}
SCRIPT = """
import json, sys
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.project import get_project_settings

given, origins, store = json.loads(sys.argv[1])
settings = get_project_settings()
settings.setdict(given, "cmdline")
process = AsyncCrawlerProcess(settings)
for name, origin in origins.items():
    crawler = process.create_crawler(name)
    if store:
        crawler.settings.set("WEBCRAWL_STORE", store + name)
    process.crawl(crawler, origin=origin)
process.start()
"""


class Spiders:
    def __init__(self, web, project):
        self._web, self._project = web, project
        self.sites = {name: shop(web, 3) if name == "shop" else catalogue(web) for name in ITEMS}

    def start(self, store=None, **settings):
        feeds = {"FEEDS": {"%(name)s.json": {"format": "json", "overwrite": True}}}
        origins = {name: site.origin for name, site in self.sites.items()}
        given = json.dumps([QUICK | feeds | settings, origins, store])
        return self._project.python("-c", SCRIPT, given)

    def items(self, store=None, **settings):
        return self.read(self.start(store, **settings))

    def read(self, process):
        self._project.finish(process)
        feeds = {name: (self._project.folder / f"{name}.json").read_text() for name in ITEMS}
        return {name: sorted(map(json.dumps, json.loads(feed))) for name, feed in feeds.items()}

    def requests(self):
        """Since the last call. Twisted repeats some of those on which the server hangs up."""
        asked = {
            name: sorted(hit.path for hit in site.log if hit.path != "/hang-up")
            for name, site in self.sites.items()
        }
        for site in self.sites.values():
            site.log.clear()
        return asked

    def kill_after(self, requests, store, **settings):
        until = len(self._web.log) + requests
        self._project.kill(self.start(store, **settings), lambda: len(self._web.log) >= until)


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    """The start of its URL, up to the middle of the crawl's name."""
    return request.param == "redis" and request.getfixturevalue("redis_server").url + "?crawl="


def stock_items(spiders):
    stock = spiders.items(ADDONS={"webcrawl.Addon": None})
    assert {name: len(items) for name, items in stock.items()} == ITEMS
    return stock


def assert_none_is_lost(items, stock):
    assert {name: set(each) for name, each in items.items()} == {
        name: set(each) for name, each in stock.items()
    }


def test_the_addon_gives_the_same_items_even_if_it_is_killed(web, project, store):
    spiders = Spiders(web, project)
    stock, asked = stock_items(spiders), spiders.requests()

    assert spiders.items(store) == stock
    assert spiders.requests() == asked
    assert "meta['methods'] can't be stored, as it holds a value of the type PageM" in project.log

    store = store and f"{store}killed-"
    project.remove_state()
    for requests in (70, 120, 120):
        spiders.kill_after(requests, store, DOWNLOAD_DELAY=0.02)
    assert_none_is_lost(spiders.items(store), stock)
    assert "Resuming" in project.log


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_kills_at_random_points_lose_no_item(web, project, store, seed):
    spiders, chance = Spiders(web, project), random.Random(seed)
    stock, settings = stock_items(spiders), {"CONCURRENT_REQUESTS_PER_DOMAIN": 1 + seed % 2 * 7}

    for _ in range(8):
        spiders.kill_after(chance.randint(1, 80), store, **settings)

    assert_none_is_lost(spiders.items(store, **settings), stock)


@pytest.mark.slow
def test_an_outage_of_the_store_loses_no_item(web, project, redis_server):
    spiders = Spiders(web, project)
    stock = stock_items(spiders)
    process = spiders.start(f"{redis_server.url}?crawl=", DOWNLOAD_DELAY=0.05)

    for _ in range(3):
        until = len(web.log) + 90
        wait_until(lambda: len(web.log) >= until)  # noqa: B023
        with redis_server.client() as client:
            client.client_kill_filter(_type="normal", skipme=True)

    items = spiders.read(process)
    assert "Waiting for the store" in project.log
    assert_none_is_lost(items, stock)
