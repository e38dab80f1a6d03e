import json
import time
from datetime import UTC, datetime
from itertools import count

import pytest

from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.redis import redis_server
from tests.support.web import Reply, assert_polite, html, prose, redirect

__all__ = ["redis_server"]


class Changing:
    """A site of numbered pages, each with a version. `validators` is how its ETags behave."""

    def __init__(self, web, pages, validators):
        self.site = web.site()
        self.site.fallback = self._answer
        self.versions = dict.fromkeys(range(pages), 0)
        self.unlinked = set()
        self.validators = validators
        self._clock = count()

    def url(self, number):
        return self.site.url(f"/p/{number}")

    def text(self, number):
        return prose(f"{self.url(number)} {self.versions[number]}")

    def bodies_since(self, start):
        hits = self.site.log[start:]
        return [hit.path for hit in hits if hit.status == 200 and hit.method == "GET"]

    def _answer(self, hit):
        number = int(hit.path[3:]) if hit.path.startswith("/p/") else None
        if number not in self.versions:
            return Reply(status=404)
        etag = '"same"' if self.validators == "lying" else f'"{self.versions[number]}"'
        if self.validators in ("honest", "lying") and hit.headers.get("if-none-match") == etag:
            return Reply(status=304, headers={"ETag": etag})
        children = (n for n in range(40 * number + 1, 40 * number + 41) if n in self.versions)
        body = html(*(f"/p/{child}" for child in children), text=self.text(number))
        if self.validators is None:
            return Reply(body.replace("</body>", f"<footer>{next(self._clock)} s</footer></body>"))
        return Reply(body, headers={"ETag": etag})


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    return request.getfixturevalue("redis_server").url if request.param == "redis" else None


def exported(crawl, *words):
    assert crawl.command("export", "texts.jsonl", *words).status == 0
    lines = (crawl.folder / "texts.jsonl").read_text().splitlines()
    for path in crawl.folder.glob("texts.*"):
        path.unlink()
    return {document["url"]: document["text"] for document in map(json.loads, lines)}


@pytest.mark.parametrize("pages", [200, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("validators", ["honest", None])
def test_a_second_pass_costs_only_what_changed(web, crawl, validators, pages):
    live = Changing(web, pages, validators)
    first = crawl(live.url(0), host_connections=4).output
    before = {document["url"]: document["id"] for document in first.documents()}
    since, start = datetime.now(UTC).isoformat(), len(web.log)
    new = range(pages, pages + 5)
    changed = {(number - 1) // 40 for number in new}  # the pages that link to the new ones
    changed |= set(range(100, 120 - len(changed)))
    live.versions |= dict.fromkeys([*changed, *new], 1)

    output = crawl(recrawl="once").output

    texts = output.documents()[pages:]
    assert sorted(d["url"] for d in texts) == sorted(live.url(n) for n in [*changed, *new])
    assert all(before.get(d["url"], d["id"]) == d["id"] for d in texts)
    if validators:
        assert len(live.bodies_since(start)) == 25
        profiles = [record.fields["WARC-Profile"] for record in output.records("revisit")]
        assert [p.rpartition("/")[2] for p in profiles] == ["server-not-modified"] * (pages - 20)
    for number in (100, 150):
        assert live.text(number).encode() in crawl.command("get", live.url(number)).stdout
    assert exported(crawl) == {live.url(number): live.text(number) for number in live.versions}
    listed = crawl.command("changes", "--since", since, "--json").stdout.splitlines()
    assert sorted(json.loads(line)["change"] for line in listed) == ["changed"] * 20 + ["new"] * 5
    assert crawl.command("verify").status == 0

    requests = len(web.log)
    crawl()
    assert len(web.log) == requests


def test_an_identical_body_is_a_revisit_and_an_older_version_can_be_read(web, crawl):
    site = web.site()
    site.page("/", "/edited")
    words = prose(1, 600).split()
    site.page("/edited", text=" ".join(words))
    crawl(site.url("/"))
    before = datetime.now(UTC).isoformat()
    time.sleep(1)  # WARC dates are in seconds
    site.page("/edited", text=" ".join([*words, "One more line."]))

    output = crawl(recrawl="once").output

    [revisit] = output.records("revisit")
    assert revisit.url == revisit.fields["WARC-Refers-To-Target-URI"] == site.url("/")
    assert revisit.fields["WARC-Profile"].endswith("identical-payload-digest")
    assert exported(crawl)[site.url("/edited")].endswith("One more line.")
    old = crawl.command("get", site.url("/edited"), "--at", before).stdout
    assert words[0].encode() in old
    assert b"One more line." not in old


def test_a_host_that_ignores_conditions_is_asked_by_head_first(web, crawl, store):
    live = Changing(web, 30, "ignored")
    crawl(live.url(0), store=store)
    start = len(web.log)
    live.versions[29] = 1

    output = crawl(recrawl="once", store=store, delay=0.02).output

    # The fourth request may be on its way before the third reply has been read.
    bodies = [path for path in live.bodies_since(start) if path != "/p/3"]
    assert bodies == ["/p/0", "/p/1", "/p/2", "/p/29"]
    assert sum(hit.method == "HEAD" and hit.path != "/p/3" for hit in web.log) == 26
    assert (len(output.documents()), len(output.records("revisit"))) == (31, 29)
    assert_polite(web.log[start:], 0.02)


def test_a_lying_etag_is_found_out(web, crawl, store):
    live = Changing(web, 10, "lying")
    crawl(live.url(0), store=store)
    live.versions = dict.fromkeys(live.versions, 1)

    for _ in range(2):
        output = crawl(recrawl="once", store=store).output

    assert sorted(d["text"] for d in output.documents()[10:]) == sorted(map(live.text, range(10)))


def test_a_page_that_goes_leaves_the_export_and_a_copy_takes_its_place(web, crawl, store):
    site, shared = web.site(), prose("shared")
    paths = ["/kept", "/copy", "/gone", "/barred", "/opted", "/moved", "/broken"]
    site.page("/", *paths)
    for path in paths:
        site.page(path)
    site.page("/kept", text=shared)
    copy = Reply(html("/", text=shared), headers={"ETag": '"1"'})
    site.serve("/copy", lambda hit: Reply(status=304) if "if-none-match" in hit.headers else copy)
    crawl(site.url("/"), store=store)
    since = datetime.now(UTC).isoformat()
    site.serve("/kept", Reply(status=410))
    site.serve("/gone", Reply(status=404))
    site.robots("User-agent: *\nDisallow: /barred")
    site.page("/opted", head='<meta name="robots" content="noai">')
    site.serve("/moved", redirect("/"))
    site.serve("/broken", Reply(status=500))

    output = crawl(recrawl="once", store=store).output

    texts = exported(crawl)
    assert sorted(texts) == [site.url(path) for path in ("/", "/broken", "/copy")]
    assert texts[site.url("/copy")] == shared
    assert set(output.paths()) == {"/", *paths}
    assert crawl.command("changes", "--since", since).stdout.count(b"gone    ") == 5

    site.page("/gone")
    crawl(recrawl="once", store=store)
    assert site.url("/gone") in exported(crawl)


def test_a_copy_takes_over_though_it_was_being_checked_as_its_original_went(web, crawl, store):
    first, second, shared = web.site(), web.site(), prose("shared")
    kept = first.page("/", text=shared)
    whole = Reply(html("/", text=shared), headers={"ETag": '"1"'})
    unchanged = Reply(status=304, delay=3)
    copy = second.serve("/", lambda hit: unchanged if "if-none-match" in hit.headers else whole)
    crawl(kept, store=store)
    crawl(copy, store=store)
    first.serve("/", Reply(status=410, delay=1))

    crawl(recrawl="once", store=store)

    assert exported(crawl) == {copy: shared}


def test_a_pass_that_is_killed_resumes_where_it_was(web, crawl, store):
    live = Changing(web, 120, "honest")
    crawl(live.url(0), store=store)
    start = len(web.log)
    live.versions |= dict.fromkeys(range(0, 120, 10), 1)
    run = crawl.start(recrawl="once", store=store, delay=0.02)
    wait_until(lambda: len(web.log) > start + 90)
    run.kill()

    output = crawl(store=store, delay=0.02).output

    assert (len(output.documents()), len(output.records("revisit"))) == (132, 108)
    assert len(web.log) < start + 200
    assert_polite(web.log[start:], 0.02)


def test_a_revisit_is_not_a_new_page(web, crawl):
    site = web.site()
    urls = tree(site, 30)
    crawl(urls[0], max_pages=5)

    result = crawl(recrawl="once")

    assert sorted(site.paths()) == sorted(2 * [f"/p/{number}" for number in range(5)])
    assert result.output.fate(urls[6]) == "parked page_budget"
    assert len(crawl(max_pages=9).output.documents()) == 9


def test_a_continuous_crawl_revisits_when_due_and_still_discovers(web, crawl):
    news, quiet, editions = web.site(), web.site(), count()
    news.serve("/", lambda hit: Reply(html(f"/story/{(n := next(editions))}", text=prose(n))))
    news.fallback = lambda hit: Reply(html(text=prose(hit.path)))
    run = crawl.start(
        news.url("/"),
        quiet.page("/"),
        recrawl="continuous",
        host_overrides=f"{news.host}:revisit=0.5",
    )

    wait_until(lambda: "/story/3" in news.paths())
    run.send(15).succeeds()

    visits = [hit.started for hit in news.log if hit.path == "/"]
    assert visits[-1] - visits[0] >= 0.5 * (len(visits) - 1)
    assert quiet.paths() == ["/"]
    crawl(recrawl="off", backoff_max=86_400)  # it ends, with no visit left due


def test_a_newer_lastmod_brings_a_page_forward(web, crawl):
    site = web.site()

    def sitemap(newest):
        dates = {site.page("/a"): "2020-01-01", site.page("/b"): newest}
        entries = (f"<url><loc>{u}</loc><lastmod>{d}</lastmod></url>" for u, d in dates.items())
        return Reply(f"<urlset>{''.join(entries)}</urlset>", content_type="text/xml")

    site.serve("/map.xml", sitemap("2020-01-01"), sitemap("2020-01-01"), sitemap("2020-02-02"))
    crawl.start(site.url("/map.xml"), recrawl="continuous", revisit=1, revisit_min=1)

    wait_until(lambda: site.paths().count("/map.xml") >= 5)

    assert (site.paths().count("/a"), site.paths().count("/b")) == (1, 2)


def link_farm(site, farms):
    def answer(hit):
        links = [farm.url(f"/p/{(hash(hit.path) + n) % 50}") for n, farm in enumerate(farms)]
        words = "".join(f'<a href="{link}">{prose(link + hit.path, 3)}</a> ' for link in links)
        return Reply(html(text=words)) if hit.path.startswith("/p/") else Reply(status=404)

    site.fallback = answer


def breadth_first(prospect):
    return 2


def test_a_budget_goes_to_good_pages_before_link_farms(web, crawl):
    good, farms = [web.site() for _ in range(6)], [web.site() for _ in range(14)]
    seeds = [tree(site, 50)[0] for site in good] + [farm.url("/p/0") for farm in farms]
    for farm in farms:
        link_farm(farm, farms)

    def good_pages(**options):
        # The delay lets pages be rated before the budget is spent, even on a busy machine.
        urls = crawl(*seeds, max_pages=200, delay=0.3, **options).output.urls()
        return sum(url.startswith(tuple(site.origin for site in good)) for url in urls)

    plain = good_pages(out="plain", prioritiser=f"{__name__}.breadth_first")
    best = good_pages(out="best")

    print(f"good pages: {best} against {plain} breadth-first")
    assert best >= 1.5 * plain
