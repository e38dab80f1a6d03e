"""`verify --expect`."""

import gzip
import json
from types import SimpleNamespace

import pytest

from tests.operate.support import Operator
from tests.support.crawls import Crawls
from tests.support.replies import robots_meta
from tests.support.walls import PASSWORD, page
from tests.support.web import Reply, Web, redirect

SHELL = "<!doctype html><title>App</title><div id=root></div><script src=/app.js></script>"
MISSING = {
    "/gone": "not_found",
    "/private": "robots",
    "/private/unlinked": "robots",
    "/app": "needs_rendering",
    "/members": "login_wall",
    "/to-gone": "not_found",
    "/unlinked": "never_seen",
}
HELD = ["/", "/a", "/copy", "/old"]


@pytest.fixture(scope="module")
def done(new_store, tmp_path_factory):
    with Web() as web:
        site, crawls = web.site(), Crawls(tmp_path_factory.mktemp("expecting"))
        site.page("/", *HELD, *(path for path in MISSING if "unlinked" not in path))
        for path in ("/a", "/copy"):
            site.page(path, text="The same words. " * 40)
        site.robots("User-agent: *\nDisallow: /private\n")
        site.serve("/old", redirect("/a", 301))
        site.serve("/to-gone", redirect("/gone", 301))
        site.serve("/app", Reply(SHELL))
        site.serve("/members", Reply(page("Log in", PASSWORD)))
        crawls(site.url(), store=new_store("expecting"))
        yield SimpleNamespace(site=site, crawls=crawls)


def check(crawls, content, *words):
    (crawls.folder / "expected").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return crawls.command("verify", "--expect", "expected", *words)


def as_sitemap(urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


FORMS = {
    "lines, some twice": lambda urls: "\n".join(urls + urls[:5]),
    "no scheme": lambda urls: "\r\n".join(url.removeprefix("http://") for url in urls),
    "sitemap": as_sitemap,
    "packed sitemap": lambda urls: gzip.compress(as_sitemap(urls).encode()),
    "spreadsheet": lambda urls: (
        "\ufeffPages\n\nTitle;URL\n" + "".join(f"A page;{u}\n" for u in urls)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_missing_url_has_its_reason(done, form):
    urls = [done.site.url(path) for path in [*HELD, *MISSING]]

    run = check(done.crawls, FORMS[form](urls), "--json")

    report = json.loads(run.stdout)
    assert {url["url"]: url["reason"] for url in report["missing"]} == {
        done.site.url(path): reason for path, reason in MISSING.items()
    }
    assert (run.status, report["ok"], report["expected"], report["redirected"]) == (1, False, 11, 1)
    assert all(url["why"] and url["remedy"] for url in report["missing"])


def test_a_list_that_is_all_there_succeeds(done):
    run = check(done.crawls, "\n".join(map(done.site.url, HELD)))

    assert run.status == 0 and b"has 4 of 4 URLs, 1 of them by a redirect" in run.stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "URL list expected"),
        ("<sitemapindex><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>", "index"),
        ("<urlset><url><loc>http://a.test/</loc></url>", "cut short"),
    ],
)
def test_an_unusable_list_is_refused_and_never_passes(done, content, words):
    run = check(done.crawls, content)

    assert (run.status, run.stdout) == (1, b"") and words in run.log


def test_a_url_never_seen_gets_the_verdict_of_its_site_and_a_lost_one_is_missing(web, crawl):
    site = web.site()
    site.page("/", "/a", head=robots_meta("nofollow"))
    [warc] = crawl(site.url()).output.files("warc/*.warc.gz")
    warc.write_bytes(warc.read_bytes()[:400])

    unseen, lost = json.loads(check(crawl, f"{site.url()}\n{site.url('/b')}", "--json").stdout)[
        "missing"
    ]

    assert "nofollow" in unseen["why"] and "--nofollow ignore" in unseen["remedy"]
    assert (lost["url"], lost["reason"]) == (site.url(), "damaged")
    assert "can't be read" in Operator(crawl).fails("verify", "--expect", "no-such-file")
