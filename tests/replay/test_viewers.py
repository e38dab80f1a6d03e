"""Backups opened in pywb and ReplayWeb.page, with the live site stopped."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.replay import viewers
from tests.replay.test_backups import film
from tests.replay.viewers import static_server
from tests.support.replies import canonical
from tests.support.servers import require
from tests.support.tools import python_tool, run
from tests.support.web import Reply, html, new_host, prose

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

TOPICS = 40
# A child starts with its parent's peak memory, so a small process stands between.
MEASURE = """
import pathlib, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
pathlib.Path("peak").write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""
FIGURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="9" fill="{}"/></svg>'


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=require("chromium"), args=viewers.BROWSER_FLAGS
        )


def assert_replays(browser, crawl, words_by_url, *, runs_modules):
    """By each route. The last page's screenshots are left in the test's folder."""
    folder, warcs = crawl.folder, sorted(crawl.out.glob("warc/*.warc.gz"))
    crawl.command("export", wacz := folder / "site.wacz").succeeds()
    crawl.command("verify").succeeds()
    run(python_tool("wacz", "wacz"), "validate", "-f", wacz)
    run(sys.executable, "-m", "warcio.cli", "check", *warcs)
    indexes = sorted(crawl.out.glob("warc/*.cdxj"))
    routes = {
        "added": viewers.pywb(browser, folder / "added", warcs, runs_modules=runs_modules),
        "copied": viewers.pywb(
            browser, folder / "copied", warcs, indexes, runs_modules=runs_modules
        ),
        "wacz": viewers.replay_web_page(browser, folder / "wacz", wacz),
    }
    for name, route in routes.items():
        with route as viewer:
            for url, words in words_by_url.items():
                frame = viewer.open(url, words)
                assert frame.locator("img").evaluate_all("all => all.every(i => i.naturalWidth)")
            viewer.page.screenshot(path=folder / f"{name}.png")
            assert viewer.missed == [], name
    ours = {line.partition(" {")[0] for path in indexes for line in path.read_text().splitlines()}
    theirs = (folder / "added/collections/site/indexes/index.cdxj").read_text().splitlines()
    assert ours == {line.partition(" {")[0] for line in theirs if not line.startswith("urn:")}


def test_a_hash_routed_vue_site_replays_whole(browser, crawl, tmp_path):
    source = shutil.copytree(Path(__file__).with_name("docs_app"), tmp_path / "source")
    (source / "node_modules").symlink_to(viewers.node_modules())
    run(source / "node_modules/.bin/vite", "build", cwd=source)
    root = source / "dist"
    shell = (root / "index.html").read_text()  # every route names the root as its canonical URL
    (root / "index.html").write_text(shell.replace("<title>", canonical("/") + "<title>"))
    for folder in ("topics", "figures"):
        (root / folder).mkdir()
    (root / "figures/paper.svg").write_text(FIGURE.format("#f4f0e0"))
    (root / "search").write_text(json.dumps([f"Topic {n}" for n in range(TOPICS)]))
    for n in range(TOPICS):
        (root / f"topics/{n}.json").write_text(
            json.dumps({"title": f"Topic {n}", "text": prose(n)})
        )
        (root / f"figures/{n}.svg").write_text(FIGURE.format(f"#2{n:02}"))
    by_post = "location = /search { error_page 405 =200 $uri; }"

    with static_server(root, tmp_path / "live", new_host(), by_post) as origin:
        output = crawl.start(f"{origin}/", preset="backup", render="auto").succeeds(600).output

    texts = {document["url"]: document["text"] for document in output.documents()}
    words_by_url = {f"{origin}/#/topic/{n}": prose(n) for n in range(TOPICS)}
    assert all(words in texts[url] for url, words in words_by_url.items())
    assert_replays(browser, crawl, {f"{origin}/": "Topic 39", **words_by_url}, runs_modules=True)


def test_awkward_urls_and_revisits_replay_after_a_recrawl(browser, crawl, tmp_path):
    paths = ["/a%2Cb%3A%28c%27.html", "/x//y.html", "/q.html?a%5B%5D=1", "/r.html?page=1&page2=2"]
    names = ["a,b:(c'.html", "x/y.html", "q.html", "r.html"]
    (root := tmp_path / "www").joinpath("x").mkdir(parents=True)
    (root / "figure.svg").write_text(FIGURE.format("teal"))
    (root / "index.html").write_text(html(*paths, "/copy.html", text=prose("/")))
    for path, name in zip(paths, names, strict=True):
        (root / name).write_text(html(text=f"{prose(path)}<img src=/figure.svg width=90>"))
    shutil.copy(root / "q.html", root / "copy.html")

    with static_server(root, tmp_path / "live", new_host(), "gzip on;") as origin:
        crawl(f"{origin}/", preset="backup")
        time.sleep(2)
        crawl(recrawl="once")

    assert " 304 " in (tmp_path / "live/access.log").read_text()
    words_by_url = {origin + path: prose(path) for path in ["/", *paths]}
    words_by_url[f"{origin}/copy.html"] = prose(paths[2])
    assert_replays(browser, crawl, words_by_url, runs_modules=False)


def test_each_post_to_one_url_replays_its_own_reply(browser, crawl, web):
    bodies = {
        "json": "JSON.stringify({query: '{ post(id: $id) { a, b } }', variables: {id, tags: []}})",
        "form": "new URLSearchParams({action: 'more & more', id})",
        "text": "JSON.stringify({page: id, word: 'é'})",
    }
    site, words_by_url = web.site(), {}
    site.serve("/api", lambda hit: Reply(prose(hit.body), content_type="text/plain"))
    for kind, body in bodies.items():
        headers = {"Content-Type": "application/json"} if kind == "json" else {}
        sending = f"fetch('/api', {{method: 'POST', headers: {headers}, body: {body}}})"
        for number in range(3):
            script = f"const id = {number}; {sending}.then(r => r.text()).then(t => app.append(t))"
            page = Reply(f"<p id=app></p><script>{script}</script>")
            words_by_url[site.serve(f"/{kind}/{number}", page)] = None

    output = crawl(*words_by_url, preset="backup", render="auto").output
    site.stop()

    words_by_url |= {document["url"]: document["text"] for document in output.documents()}
    assert len(set(words_by_url.values()) - {None}) == 9
    assert_replays(browser, crawl, words_by_url, runs_modules=False)


def test_a_film_of_2_gb_passes_every_command_in_under_400_mb(tmp_path):
    (root := tmp_path / "www").mkdir()
    (root / "index.html").write_text(html(text=f"{prose(1)}<video src=/film.mp4></video>"))
    with (root / "film.mp4").open("wb") as file:
        file.write(film(0))
        file.writelines(os.urandom(1 << 20) for _ in range(2048))

    def peak_mb(*words, stdout=subprocess.DEVNULL):
        command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "webcrawl", *words]
        subprocess.run(command, cwd=tmp_path, stdout=stdout, check=True)
        print(words[0], peak := int((tmp_path / "peak").read_text()) * 1024 // 10**6, "MB")
        return peak

    try:
        with static_server(root, tmp_path / "live", new_host()) as origin:
            assert peak_mb("crawl", origin, "--preset=backup", "--max-size=3GB", "--delay=0") < 400
        assert peak_mb("verify") < 400
        assert peak_mb("export", "site.wacz") < 400
        assert (tmp_path / "site.wacz").stat().st_size > 1 << 31
        with (tmp_path / "got.mp4").open("wb") as got:
            assert peak_mb("get", f"{origin}/film.mp4", stdout=got) < 400
        run("cmp", tmp_path / "got.mp4", root / "film.mp4")
    finally:
        shutil.rmtree(tmp_path)
