"""Whole crawls in real Chromium."""

import json
import signal

import pytest

from tests.render.support import descendants, living_parents, needs_chromium
from tests.support.crawls import wait_until
from tests.support.walls import browser_check
from tests.support.web import Reply, assert_polite, html, prose

SHELL = "<!doctype html><title>App</title><div id=root></div><script src={}></script>"
APP = """
fetch('/api', {method: 'POST', body: location.pathname}).then(r => r.json()).then(page => {
  const links = page.links.map(link => `<a href="${link}">more</a>`).join(' ');
  root.innerHTML = `<main><article><p>${page.text}</p></article></main><nav>${links}</nav>`;
});
"""


def javascript(code, **settings):
    return Reply(code, content_type="text/javascript", **settings)


def single_page_app(site, links, bundle):
    """Every page has the same body."""

    def api(hit):
        path = hit.body.decode()
        page = {"text": prose(path), "links": links[path]}
        return Reply(json.dumps(page), content_type="application/json")

    site.serve("/api", api)
    for path in links:
        site.serve(path, Reply(SHELL.format(bundle)))


@needs_chromium
def test_a_site_that_exists_only_after_scripts_is_crawled_whole_and_politely(web, crawl):
    site, cdn = web.site(), web.site()
    links = {"/": ["/a", "/b"], "/a": ["/a/1"], "/b": ["/"], "/a/1": []}
    single_page_app(site, links, cdn.serve("/app.js", javascript(APP)))

    output = crawl(
        site.url("/"),
        render="auto",
        render_timeout=90,
        delay=0.2,
        max_pages=len(links),
        allow_networks=f"{cdn.host}/32",
    ).output

    output.assert_whole([site.url(path) for path in links])
    documents = output.documents()
    assert {d["url"]: d["text"] for d in documents} == {site.url(p): prose(p) for p in links}
    assert [hit.path for hit in cdn.log] == ["/robots.txt", "/app.js"]
    assert sorted(site.paths()) == sorted([*links, *["/api"] * len(links)])
    assert_polite(web.log, 0.2)
    assert all(hit.headers["user-agent"].startswith("webcrawl/") for hit in web.log)
    kept = output.records("response", "conversion")
    assert [record.kind for record in kept] == ["response", "conversion"] * len(links)
    assert prose("/").encode() in kept[1].body
    assert kept[0].body == SHELL.format(cdn.url("/app.js")).encode()

    assert crawl.command("get", site.url("/a"), "--text").stdout.decode() == prose("/a") + "\n"
    crawl.command("reextract", "--workers=1").succeeds()
    assert output.documents() == documents


@needs_chromium
def test_a_static_site_starts_no_browser(web, crawl, tmp_path):
    program, started = tmp_path / "browser", tmp_path / "started"
    program.write_text(f"#!/bin/sh\ntouch {started}\n")
    program.chmod(0o755)
    site = web.site()
    site.page("/", "/short", "/listing", head="<script src=/counter.js></script>")
    site.page("/short", text="Gone fishing.", head='<script type="application/ld+json">1</script>')
    site.serve("/listing", Reply(html(*["/"] * 60, head="<script>1</script>", text=prose(1, 10))))

    output = crawl(site.url("/"), render="auto", chromium=program).output

    assert output.paths() == sorted(site.paths()) == ["/", "/listing", "/short"]
    assert not started.exists()


@needs_chromium
def test_a_script_that_never_ends_costs_one_deadline(web, crawl):
    site = web.site()
    site.serve("/", Reply(html("/next", text="Still here.", head="<script src=/spin.js></script>")))
    site.serve("/spin.js", javascript("for (;;);"))
    site.page("/next")

    output = crawl(site.url("/"), render="auto", render_timeout=4).output

    assert site.paths() == ["/", "/spin.js", "/next"]
    assert output.documents()[0]["text"] == "Still here."
    assert output.records("conversion") == []
    store = output.open().store
    assert store.counts().stats["render_failures"] == 1
    assert next(store.urls(seeds_only=True)).meta.render == "not rendered in 4 s"
    store.close()


@needs_chromium
def test_subresources_obey_robots_txt_and_the_address_guard_at_every_hop(web, crawl):
    site, private = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /secret\n")
    site.serve("/to-secret", Reply(status=302, headers={"Location": "/secret/2"}))
    site.serve("/to-private", Reply(status=302, headers={"Location": private.url("/2")}))
    site.serve("/flaky.js", Reply(status=503), javascript("document.body.append('second try')"))
    sources = ["/secret/1", private.url("/1"), "/to-secret", "/to-private", "/flaky.js"]
    scripts = "".join(f"<script src={source}></script>" for source in sources)
    site.serve("/", Reply(html(text=prose(1)) + scripts))

    output = crawl(site.url("/"), render="always", render_timeout=90).output

    assert sorted(site.paths()) == ["/", "/flaky.js", "/flaky.js", "/to-private", "/to-secret"]
    assert private.log == []
    assert b"second try" in output.records("conversion")[0].body


@needs_chromium
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_browser_ends_with_the_crawler_and_the_page_is_taken_again(web, crawl, ending):
    site = web.site()
    site.serve("/", Reply(SHELL.format("/spin.js")), Reply(html(text=prose(1))))
    site.serve("/spin.js", javascript("for (;;);"))
    run = crawl.start(site.url("/"), render="auto", render_timeout=200)
    wait_until(lambda: any(hit.path == "/spin.js" and hit.ended for hit in site.log))
    family = set(descendants(run.pid))
    assert len(family) > 2

    run.send(ending).wait(60)

    assert "Traceback" not in run.log
    wait_until(lambda: family.isdisjoint(living_parents()))
    crawl().output.assert_whole([site.url("/")])


def test_asking_to_render_without_a_browser_gives_one_line(web, crawl):
    site = web.site()
    run = crawl.start(site.page("/"), render="auto", chromium="/no/such/browser").wait()
    assert run.status != 0
    [line] = run.log.splitlines()
    assert "apt install chromium" in line
    assert site.log == []


@needs_chromium
def test_a_bot_check_is_never_run_in_the_browser(web, crawl):
    site = web.site()

    output = crawl(site.serve("/", browser_check), render="always", max_attempts=1).output

    assert (site.paths(), output.fate(site.url("/"))) == (["/"], "parked challenged")
