"""Each signal in a whole crawl. One crawl serves a site for every form."""

import json

import pytest

from tests.support.crawls import Crawls
from tests.support.graphs import tree
from tests.support.web import Reply, Web, assert_polite, html, prose

TDMREP = "/.well-known/tdmrep.json"
# The signal, where it stands, its refusing form and its allowing form.
FORMS = [
    ("content-signal", "robots", "Content-Signal: ai-train=no", "Content-Signal: ai-train=yes"),
    ("content-signal", "header", "Content-Signal: ai-train=no", "Content-Signal: search=no"),
    ("content-usage", "robots", "Content-Usage: train-ai=n", "Content-Usage: /shut/ train-ai=n"),
    ("content-usage", "header", "Content-Usage: train-ai=n", "Content-Usage: train-ai=y"),
    ("tdmrep", "file", 1, 0),
    ("tdmrep", "header", "tdm-reservation: 1", "tdm-reservation: 0"),
    ("tdmrep", "meta", "tdm-reservation: 1", "tdm-reservation: 0"),
    ("noai", "header", "X-Robots-Tag: noai", "X-Robots-Tag: noimageai"),
    ("noai", "meta", "robots: noai", "robots: noimageai"),
]
each_form = pytest.mark.parametrize(("signal", "place"), [form[:2] for form in FORMS])


def site_with(web, place, form):
    site, headers, head = web.site(), [], ""
    if place == "robots":
        site.robots(f"User-agent: *\n{form}\n")
    elif place == "file":
        rules = json.dumps([{"location": "/", "tdm-reservation": form}])
        site.serve(TDMREP, Reply(rules, content_type="application/json"))
    elif place == "header":
        headers = [form.split(": ")]
    else:
        head = '<meta name="{}" content="{}">'.format(*form.split(": "))
    site.serve("/", Reply(html("/next", text=prose(site.url()), head=head), headers=headers))
    site.page("/next")
    return site


class Scene:
    def __init__(self, web, crawls):
        self.refusing = {(s, place): site_with(web, place, form) for s, place, form, _ in FORMS}
        self.allowing = {(s, place): site_with(web, place, form) for s, place, _, form in FORMS}
        self.hidden = site_with(web, "file", 1)
        self.hidden.robots("User-agent: *\nDisallow: /.well-known/\n")
        seeds = [site.url() for site in web.sites]
        self.honoured = crawls(*seeds, delay=0.05)
        self.log = list(web.log)
        self.recorded = crawls(*seeds, opt_outs="record", out="recorded")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with Web() as web:
        crawls = Crawls(tmp_path_factory.mktemp("opt-outs"))
        try:
            yield Scene(web, crawls)
        finally:
            crawls.close()


def marks(run):
    return {document["url"]: document["opt_outs"] for document in run.output.documents()}


@each_form
def test_a_refusing_page_is_archived_and_followed_but_gives_no_text(scene, signal, place):
    site, output = scene.refusing[signal, place], scene.honoured.output
    assert output.fate(site.url()) == "done opted_out"
    assert {site.url(), site.url("/next")} <= set(output.urls())
    assert site.url() not in marks(scene.honoured)
    assert (site.url("/next") in marks(scene.honoured)) == (place in ("header", "meta"))


@each_form
def test_an_allowing_page_gives_its_text_unmarked(scene, signal, place):
    url = scene.allowing[signal, place].url()
    assert marks(scene.honoured)[url] == marks(scene.recorded)[url] == []


@each_form
def test_record_keeps_a_refusing_page_and_marks_it(scene, signal, place):
    assert marks(scene.recorded)[scene.refusing[signal, place].url()] == [signal]


def test_the_summary_counts_each_signal(scene):
    [line] = [line for line in scene.honoured.log.splitlines() if "content-signal" in line]
    pages = {"content-signal": 3, "content-usage": 3, "tdmrep": 4, "noai": 2}
    for signal, count in pages.items():
        assert f"{signal} {count}" in line or f"{count} {signal}" in line


def test_tdmrep_is_fetched_once_and_politely(scene):
    hosts = [hit.host for hit in scene.log if hit.path == TDMREP]
    assert len(hosts) == len(set(hosts)) == 2 * len(FORMS)
    assert_polite(scene.log, 0.05)


def test_tdmrep_is_not_fetched_where_robots_txt_disallows_it(scene):
    assert TDMREP not in [hit.path for hit in scene.hidden.log]
    assert marks(scene.honoured)[scene.hidden.url()] == []


RESERVED = Reply('[{"location": "/", "tdm-reservation": 1}]', content_type="application/json")
FAILURES = {"503": Reply(status=503), "429": Reply(status=429), "reset": Reply(reset=True)}
FAILURES["cut"] = Reply(RESERVED.body, cut=5)


@pytest.mark.parametrize("failure", FAILURES)
def test_a_tdmrep_that_fails_for_a_while_is_asked_again_before_any_page(web, crawl, failure):
    site = web.site()
    urls = tree(site, 20)
    site.serve(TDMREP, *[FAILURES[failure]] * 2, RESERVED)

    output = crawl(urls[0]).output

    assert [hit.path for hit in site.log[:5]] == ["/robots.txt", *[TDMREP] * 3, "/p/0"]
    assert (output.urls(), output.documents()) == (sorted(urls), [])


def test_a_tdmrep_that_keeps_failing_counts_as_absent_after_max_attempts(web, crawl):
    site = web.site()
    urls = tree(site, 5)
    site.serve(TDMREP, Reply(status=500))

    crawl(urls[0], max_attempts=3).output.assert_whole(urls)

    assert [hit.path for hit in site.log].count(TDMREP) == 3


@pytest.mark.parametrize(("later", "texts"), [(Reply(status=503), 0), (Reply(status=404), 2)])
def test_a_known_reservation_outlasts_a_failure_but_not_its_removal(web, crawl, later, texts):
    site = web.site()
    site.serve(TDMREP, RESERVED, later)
    crawl(tree(site, 2)[0])

    assert len(crawl(recrawl="once").output.documents()) == texts
    assert len(site.paths()) == 4
