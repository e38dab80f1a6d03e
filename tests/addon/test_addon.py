import json
from collections import Counter

import pytest

from tests.addon.projects import WITHOUT, project, shop, template
from tests.support.crawls import Output, wait_until
from tests.support.graphs import tree
from tests.support.redis import redis_server
from tests.support.servers import free_port
from tests.support.web import Reply, assert_polite, html

__all__ = ["project", "redis_server", "template"]


@pytest.mark.slow
def test_a_project_gives_the_same_items_with_and_without_the_addon(web, project):
    site = shop(web, pages=3)
    dead = ("-a", f"dead=http://{web.site().host}:{free_port(site.host)}/")

    without = project.items("shop", site, *dead, **WITHOUT)
    assert "webcrawl.components" not in project.log
    asked, site.log[:] = Counter(site.paths()), []

    assert project.items("shop", site, *dead, DOWNLOAD_DELAY=0.03, USER_AGENT="shopper") == without
    assert len(without) == 15 + 2 + 1
    assert Counter(site.paths()) == asked
    assert {hit.headers["user-agent"] for hit in site.log} == {"shopper"}
    assert_polite(site, 0.03)


@pytest.mark.slow
def test_a_crawl_spider_keeps_its_limits_and_starts_afresh_once_finished(web, project):
    site, outside = web.site(), web.site()
    tree(site, 40, branches=3, extra_links=lambda number: [outside.url("/")])

    without = project.items("walker", site, DEPTH_LIMIT=2, **WITHOUT)

    assert len(without) == 13
    for _ in range(2):
        assert project.items("walker", site, DEPTH_LIMIT=2) == without
    assert outside.log == []


def test_with_a_jobdir_our_commands_work_and_a_second_run_says_how_to_start_afresh(
    web, project, crawl
):
    site = web.site()
    urls = tree(site, 3)
    site.robots(f"Sitemap: {site.url('/map.xml')}")
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    site.serve("/map.xml", Reply(f"<urlset>{entries}</urlset>", content_type="text/xml"))
    job = project.folder / "job"

    assert len(project.items("mapped", site, JOBDIR=job, WARC_ENABLED=True)) == 3

    assert set(urls) <= set(Output(job).urls())
    assert crawl.command("status", "--out", job).status == 0
    assert crawl.command("crawl", "--out", job).status == 1  # it would spend the spider's requests
    assert b"/map.xml" in crawl.command("explain", urls[1], "--out", job).stdout
    project.run("crawl", "mapped", "-a", f"origin={site.origin}", JOBDIR=job, DEPTH_PRIORITY=1)
    assert f"To start afresh, remove {job}" in project.log
    assert "DEPTH_PRIORITY conflicts" in project.log


def test_scrapys_tools_keep_working_and_touch_no_state(web, project):
    site = web.site()
    [url], origin = tree(site, 1), ("-a", f"origin={site.origin}")

    assert "Ran 1 contract" in project.run("check", "walker", *origin)
    assert f"'url': '{url}'" in project.run("parse", url, "--spider=odd", "--nocolour", *origin)
    assert "\n200\n" in project.run("shell", url, "-c", "response.status")
    assert not (project.folder / ".scrapy" / "webcrawl").exists()


def test_a_page_in_flight_when_the_store_drops_still_gives_its_links(web, project, redis_server):
    site = web.site()
    urls = [site.url("/slow"), *(site.page(path) for path in ("/a", "/b", "/c"))]
    site.serve("/slow", Reply(html(*urls[1:]), delay=5), Reply(html(*urls[1:]), delay=3))
    words = ("crawl", "follower", "-a", f"origin={site.origin}", "-o", "items.jsonl")
    process = project.start(*words, WEBCRAWL_STORE=redis_server.url)
    wait_until(site.paths)

    with redis_server.client() as client:
        client.client_kill_filter(_type="normal", skipme=True)

    assert process.wait(60) == 0
    assert "Waiting for the store" in project.log
    assert {json.loads(line)["url"] for line in project.written()} == set(urls)
