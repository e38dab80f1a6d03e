"""Backups of sites that scripts build, in real Chromium."""

import json
from collections import Counter
from functools import partial

import pytest

from tests.operate.conftest import new_store, store  # noqa: F401
from tests.render.support import needs_chromium
from tests.render.test_crawls import APP, SHELL, javascript, single_page_app
from tests.render.test_scrolling import ENDLESS
from tests.replay.test_backups import image
from tests.support.faults import die_at
from tests.support.web import Reply, assert_polite, prose, redirect
from webcrawl.model.hooks import Hook

ROUTED_APP = """
const route = location.hash.slice(1) || '/';
fetch('/api', {method: 'POST', body: JSON.stringify({route})}).then(r => r.json()).then(page => {
  new Image().src = '/unseen.png';
  root.innerHTML = `<main><article><p>${page.text}</p></article></main>
    <nav><a href="#/one">1</a> <a href="#!/two?n=2">2</a> <a href="#top">Top</a></nav>`;
});
"""
ROUTES = ["", "#/one", "#!/two?n=2"]


def serve_routed_app(site, path="/"):
    def api(hit):
        route = json.loads(hit.body)["route"]
        return Reply(json.dumps({"text": prose(route)}), content_type="application/json")

    site.serve("/api", api)
    site.serve("/app.js", javascript(ROUTED_APP))
    site.serve("/unseen.png", image("unseen"))
    return site.serve(path, Reply(SHELL.format("/app.js")))


@needs_chromium
def test_routes_and_their_replies_are_archived_once_through_a_kill(web, crawl, store):  # noqa: F811
    site = web.site()
    site.robots("User-agent: *\nDisallow: /*?\nDisallow: /*one\n")  # no route is a path
    seed, dying = serve_routed_app(site), partial(die_at, Hook.CAPTURE_ADDED, 7)
    options = {"preset": "backup", "render": "auto", "render_timeout": 90, "delay": 0.05}
    assert crawl.start(seed, store=store, before=dying, **options).wait().status == -9

    output = crawl(store=store, **options).output

    texts = {document["url"]: document["text"] for document in output.documents()}
    assert texts == {seed + route: prose(route[1:] or "/") for route in ROUTES}
    once = [*texts, *map(site.url, ["/app.js", "/unseen.png", "/robots.txt"])]
    assert Counter(output.urls()) == {site.url("/api"): 3, **dict.fromkeys(once, 1)}
    assert_polite(site, 0.05)
    assert not [hit for hit in site.log if "#" in hit.path + hit.headers.get("referer", "")]
    index = b"".join(path.read_bytes() for path in output.files("warc/*.cdxj"))
    assert b")/api?__wb_method=post&route=/one " in index
    assert {record.url for record in output.records("conversion")} == {
        f"urn:rendered:{url}" for url in texts
    }
    shown = crawl.command("get", f"{seed}#/one", "--rendered").stdout
    assert prose("/one").encode() in shown
    assert crawl.command("get", site.url("/app.js")).stdout == ROUTED_APP.encode()
    crawl.command("verify").succeeds()


@needs_chromium
def test_a_route_as_a_seed_says_that_it_needs_rendering_and_survives_a_redirect(web, crawl):
    site = web.site()
    site.serve("/docs", redirect(serve_routed_app(site, "/docs/"), 301))

    run = crawl(site.url("/docs#/one"), max_depth=0)

    assert "--render auto" in run.log
    assert run.output.fate(site.url("/docs#/one")) == "refused needs_rendering"
    output = crawl(render="auto", render_timeout=90).output
    assert output.kept() == [site.url("/docs/"), site.url("/docs/#/one")]


@needs_chromium
def test_a_recrawl_of_shells_is_no_ban_and_archives_only_the_reply_that_changed(web, crawl):
    site = web.site()
    links = {"/": ["/a", "/b", "/c", "/d"]} | {f"/{name}": [] for name in [*"abcd", "new"]}
    single_page_app(site, links, site.serve("/app.js", javascript(APP)))
    crawl(site.url("/"), preset="backup", render="auto", render_timeout=90)
    links["/a"].append("/new")

    run = crawl(recrawl="once")

    assert "0 found a change, and 5 none" in run.log and "1 site: 1 complete" in run.log
    archived = Counter(run.output.paths())
    assert (archived["/new"], archived["/app.js"], archived["/api"]) == (1, 1, 7)
    crawl.command("verify").succeeds()


@needs_chromium
@pytest.mark.parametrize("text", ["on", "off"])
def test_a_shell_that_any_url_gives_is_a_soft_404_only_if_its_scripts_add_nothing(web, crawl, text):
    site, texts = web.site(), {path: prose(path) for path in ("/", "/a", "/b")}
    links = "".join(f"<a href={path}>link</a>" for path in ("/a", "/b", "/none"))
    script = f"const text = {texts}[location.pathname]; if (text) view.innerHTML = text + '{links}'"
    site.serve("/app.js", javascript(script))
    notice = "This is the handbook of the harbour, for all who work or stay there."
    site.fallback = Reply(f"<p id=view>{notice}</p><script src=/app.js></script>")

    output = crawl(site.url("/"), render="auto", render_timeout=90, text=text).output

    assert [output.standing(site.url(path))[0] for path in texts] == ["done"] * 3
    assert output.kept() == ([*map(site.url, texts)] if text == "on" else [])
    assert output.fate(site.url("/none")) == "dead soft_404"


@needs_chromium
def test_an_endless_list_is_reported_with_its_remedy(web, crawl):
    site = web.site()
    seed = site.page("/", text=prose(1) + ENDLESS)

    run = crawl(seed, render="always", render_timeout=90, max_scrolls=2, exclude="/row/")

    assert "1  had more to show when its scrolling stopped" in run.log
    [row] = map(json.loads, crawl.command("sites", "--json").stdout.splitlines())
    assert (row["verdict"], row["reason"]) == ("budget_spent", "scroll_limit")
    assert seed in row["detail"] and "--max-scrolls 20" in row["remedy"]
    assert b"max_scrolls=2" in crawl.command("explain", seed).stdout
    site.page("/")
    assert "fell short" not in crawl(recrawl="once").log


@needs_chromium
def test_a_plain_page_gets_what_its_scripts_load_and_keeps_its_own_text(web, crawl):
    site = web.site()
    site.serve("/load.js", javascript("import('/la' + 'te.js'); document.body.append('Added')"))
    site.serve("/late.js", javascript(""))
    seed = site.page("/", text=prose(1, 900), head="<script defer src=/load.js></script>")

    output = crawl(seed, assets="on", render="auto", render_timeout=90).output

    assert output.paths() == sorted(site.paths()) == ["/", "/late.js", "/load.js"]
    assert output.records("conversion") == []
    assert "was not rendered" in crawl.command("get", seed, "--rendered").log
