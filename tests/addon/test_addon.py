import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.crawls import Output, wait_until
from tests.support.graphs import tree
from tests.support.redis import redis_server
from tests.support.servers import free_port
from tests.support.web import Reply, assert_polite, html, redirect

__all__ = ["redis_server"]

ROOT = Path(__file__).parents[2]
QUICK = {"DOWNLOAD_DELAY": 0, "WEBCRAWL_BACKOFF": 0.05, "LOG_LEVEL": "INFO"}
QUICK |= {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("SCRAPY")}
        self._environment["PYTHONPATH"] = str(ROOT)
        self.processes = []

    def start(self, *words, **settings):
        given = [f"--set={name}={value}" for name, value in (QUICK | settings).items()]
        with (self.folder / "log").open("w") as log:
            command = [sys.executable, "-m", "scrapy", *words, *given]
            streams = {"stdout": log, "stderr": log, "stdin": subprocess.DEVNULL}
            process = subprocess.Popen(command, cwd=self.folder, env=self._environment, **streams)
        self.processes.append(process)
        return process

    def run(self, *words, **settings):
        status = self.start(*words, **settings).wait(120)
        assert status == 0, self.log
        assert not re.search(r'File ".*/webcrawl/', self.log), self.log
        return self.log

    def items(self, spider, site, *words, **settings):
        self.run(
            "crawl", spider, "-a", f"origin={site.origin}", "-O", "items.jsonl", *words, **settings
        )
        return self.written()

    def written(self):
        return sorted((self.folder / "items.jsonl").read_text().splitlines())

    @property
    def log(self):
        return (self.folder / "log").read_text()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Made by `scrapy startproject`, with the line from the manual added."""
    folder = tmp_path_factory.mktemp("addon")
    subprocess.run([sys.executable, "-m", "scrapy", "startproject", "shop"], cwd=folder, check=True)
    package = folder / "shop" / "shop"
    shutil.copy(Path(__file__).with_name("shop_spiders.py"), package / "spiders")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/addon.md").read_text(), re.DOTALL)
    with (package / "settings.py").open("a") as settings:
        settings.write(example[1])
    return folder / "shop"


@pytest.fixture
def project(template, tmp_path):
    project = Project(shutil.copytree(template, tmp_path / "shop"))
    yield project
    for process in project.processes:
        process.kill()
        process.wait()


WITHOUT = {"ADDONS": json.dumps({"webcrawl.Addon": None})}


def shop(web, pages):
    site, tries = web.site(), Counter()
    site.robots("User-agent: *\nDisallow: /item/0-0")

    def answer(hit):
        if hit.path == "/login" and hit.method == "GET":
            return Reply('<input value="t0k3n">', headers={"Set-Cookie": "user=nobody"})
        if hit.path == "/login":
            assert b"t0k3n" in hit.body
            return redirect("/list/0", headers={"Set-Cookie": "user=reader"})
        if hit.headers.get("cookie") != "user=reader":
            return Reply(status=403)
        if hit.path == "/search":
            return Reply(hit.body)
        if hit.path.startswith("/list/"):
            page = int(hit.path[6:])
            assert hit.headers.get("x-page", "0") == str(page)
            links = "".join(f'<a class="item" href="/item/{page}-{n}"></a>' for n in range(5))
            return Reply(
                links + f'<a class="next" href="/list/{page + 1}"></a>' * (page + 1 < pages)
            )
        tries[hit.path] += 1
        broken = {"/item/0-1": 404, "/item/0-2": 500, "/item/0-3": 503 * (tries[hit.path] % 2)}
        return Reply(hit.path, status=broken.get(hit.path) or 200)

    site.fallback = answer
    return site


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


@pytest.mark.parametrize("store", ["sqlite", pytest.param("redis", marks=pytest.mark.slow)])
def test_killed_and_resumed_it_misses_no_item(web, project, store, request):
    site = shop(web, pages=12)
    words = ["crawl", "shop", "-a", f"origin={site.origin}", "-o", "items.jsonl"]
    settings = {"DOWNLOAD_DELAY": 0.02}
    if store == "redis":
        settings["WEBCRAWL_STORE"] = request.getfixturevalue("redis_server").url

    for requests in (15, 45):
        process = project.start(*words, **settings)
        wait_until(lambda: len(site.log) >= requests)  # noqa: B023
        process.kill()
        process.wait()
    assert "Resuming" in project.run(*words, **settings)

    assert len(set(project.written())) == 60 + 2
    assert not [hit for hit in site.log if hit.status == 403]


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
    assert b"/map.xml" in crawl.command("explain", urls[1], "--out", job).stdout
    project.run(
        "crawl", "mapped", "-a", f"origin={site.origin}", JOBDIR=job, AUTOTHROTTLE_ENABLED=1
    )
    assert f"To start afresh, remove {job}" in project.log
    assert "AUTOTHROTTLE_ENABLED conflicts" in project.log


def test_what_json_cannot_hold_gets_an_error_that_names_the_key(web, project):
    site = web.site()
    tree(site, 1)

    assert len(project.items("odd", site)) == 2
    assert "meta['tags'] can't be stored as JSON" in project.log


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
