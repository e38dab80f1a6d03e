"""The add-on is as polite as the project asks, and waits no longer than it must."""

import json

import pytest

from tests.addon.projects import catalogue, project, template
from tests.support.web import Reply

__all__ = ["project", "template"]

WIDE = {"CONCURRENT_REQUESTS_PER_DOMAIN": 8}
THROTTLE = {"ENABLED": True, "START_DELAY": 0, "TARGET_CONCURRENCY": 0.25}
THROTTLE = {f"AUTOTHROTTLE_{name}": value for name, value in THROTTLE.items()}


def mean_gap(site):
    starts = [hit.started for hit in site.log if hit.path != "/robots.txt"]
    return (starts[-1] - starts[0]) / (len(starts) - 1)


@pytest.mark.parametrize("asked_by", ["delay", "crawl-delay", "slots", "autothrottle"])
def test_many_connections_do_not_bunch_the_requests(web, project, asked_by):
    site = web.site()
    site.fallback = Reply("<h1>slow</h1>", delay=0.05)
    if asked_by == "crawl-delay":
        site.robots("User-agent: *\nCrawl-delay: 0.2")
    settings = {
        "delay": {"DOWNLOAD_DELAY": 0.2},
        "slots": {"DOWNLOAD_SLOTS": json.dumps({site.host: {"delay": 0.2}})},
        "autothrottle": THROTTLE,
    }.get(asked_by, {})

    assert len(project.items("unlucky", site, "-a", "path=/", **WIDE, **settings)) == 6
    assert mean_gap(site) > 0.15
    assert "conflicts" not in project.log


def test_a_hit_in_the_http_cache_does_not_wait_for_the_host(web, project):
    site = catalogue(web)
    fetched = project.items("plain", site, HTTPCACHE_ENABLED=True)
    site.log.clear()

    # One pause would outlast the test.
    assert project.items("plain", site, HTTPCACHE_ENABLED=True, DOWNLOAD_DELAY=250) == fetched
    assert site.log == []


@pytest.mark.parametrize("path", ["/status/500", "/hang-up"])
def test_urls_that_always_fail_are_given_up_as_in_scrapy(web, project, path):
    project.expects_errors = True
    site = catalogue(web)
    site.fallback = Reply(status=500) if path == "/status/500" else Reply(raw=b"")

    assert project.items("unlucky", site, "-a", f"path={path}") == []
    assert project.log.count("Gave up retrying <GET") == 6
    assert "6 requests failed" in project.log
    assert len(site.paths()) == 6 * 3 or path == "/hang-up"


@pytest.mark.slow
def test_a_host_that_dies_is_given_up_as_in_scrapy(web, project):
    project.expects_errors = True
    site = catalogue(web)
    site.serve("/status/200?1", lambda hit: site.stop() or Reply(hang=True))

    assert len(project.items("unlucky", site, "-a", "path=/status/200")) == 1
    assert project.log.count("Gave up retrying <GET") == 5


@pytest.mark.slow
def test_a_failing_robots_txt_costs_only_the_requests_that_meet_it(web, project):
    site = catalogue(web)
    site.serve("/robots.txt", *[Reply(status=500)] * 4, Reply(status=404))

    assert len(project.items("unlucky", site, "-a", "path=/item/")) == 4
    assert project.log.count("robots.txt could not be read: HTTP 500") == 2


def test_a_retry_keeps_what_a_middleware_has_changed(web, project):
    site, table = catalogue(web), {"shop.spiders.resuming_spiders.Rotating": 600}
    site.fallback = lambda hit: Reply(status=200 if hit.headers.get("x-try") == "2" else 503)
    settings = {"DOWNLOADER_MIDDLEWARES": json.dumps(table)}

    assert len(project.items("unlucky", site, "-a", "path=/", **settings)) == 6


@pytest.mark.slow
def test_a_project_that_drops_robots_txt_and_retries_gets_its_way(web, project):
    site = catalogue(web)
    table = {"shop.spiders.resuming_spiders.Picky": 600}
    table["scrapy.downloadermiddlewares.retry.RetryMiddleware"] = None

    project.items(
        "unlucky", site, "-a", "path=/status/500", DOWNLOADER_MIDDLEWARES=json.dumps(table)
    )

    assert len(site.log) == 6


@pytest.mark.slow
def test_a_stop_lets_the_pipelines_downloads_finish(web, project):
    site, files = catalogue(web), web.site()
    site.serve(
        "/item/0/review/0", Reply(status=302, headers={"Location": files.page("/a")}, delay=2.2)
    )

    [first, *_] = project.items("files", site, CLOSESPIDER_PAGECOUNT=3, MEDIA_ALLOW_REDIRECTS=True)

    assert json.loads(first)["files"]


def test_a_middleware_may_retry_robots_txt(web, project):
    site, table = catalogue(web), {"shop.spiders.resuming_spiders.Insistent": 600}
    site.serve("/robots.txt", Reply(status=403), Reply("User-agent: *\nDisallow: /item/?0"))
    site.serve("/item/?1", Reply(status=403), Reply())
    settings = {"DOWNLOADER_MIDDLEWARES": json.dumps(table)}

    assert len(project.items("unlucky", site, "-a", "path=/item/", **settings)) == 5
    assert "failed" not in project.log


def test_a_wish_to_ignore_robots_txt_gets_a_warning(web, project):
    site = catalogue(web)

    project.items("disobedient", site)

    assert site.paths() == []
    assert "WARNING: dont_obey_robotstxt is ignored" in project.log
