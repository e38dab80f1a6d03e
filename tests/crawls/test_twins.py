"""Which of several URLs a text belongs to, and what noindex and rel=canonical count for."""

import json

import pytest

from tests.support.replies import Nofollow, canonical, robots_meta
from tests.support.web import Reply, html, prose

LONG, SHORT = prose("long", 300), prose("short", 30)


def test_the_plain_url_gets_the_document_whichever_comes_first(web, crawl):
    pairs = {  # the variant, its text and its head; then the plain page's text
        "/a": ("/a?id=7", LONG + " An old ending.", "", LONG),
        "/b": ("/print/b", prose("b"), "", prose("b")),
        "/c": ("/c?print=1", SHORT + " Print this page.", "", SHORT),
        "/d": ("/elsewhere", prose("d", 30) + " Seen 7 times.", canonical("/d"), prose("d", 30)),
        "/e": ("/e?rev=1", prose("e", 100), "", prose("e", 200)),
        "/f?name=f": ("/info/3fa9c2d41b7e", prose("f"), "", prose("f")),
    }
    sites = early, late = web.site(), web.site()
    variants = [variant for variant, *_ in pairs.values()]
    for site in sites:
        for path, (variant, text, head, plain) in pairs.items():
            own = site.host.replace(".", "x")
            site.page(variant, text=text.replace("the", own), head=head)
            site.page(path, text=plain.replace("the", own))
    early.page("/", *variants)
    late.page("/", *pairs)
    crawl(early.url("/"), late.url("/"))

    output = crawl(early.page("/more", *pairs), late.page("/more", *variants)).output

    assert output.kept() == sorted(s.url(path) for s in sites for path in ["/", "/more", *pairs])
    for site in sites:
        found = json.loads(crawl.command("explain", site.url("/c?print=1"), "--json").stdout)
        assert (found["reason"], found["rule"]) == ("view", f"a view of {site.url('/c')}")
    crawl.command("verify").succeeds()


def test_a_filter_that_comes_first_does_not_cost_its_canonical_page_the_text(web, crawl):
    site, reply = web.site(), Reply(html(text=LONG, head=canonical("/shop")))
    urls = [site.page("/", "/", Nofollow("/shop?all=1")), site.serve("/shop", reply)]
    site.serve("/shop?all=1", reply)

    assert crawl(urls[0]).output.kept() == urls


def test_reextract_gives_the_document_to_the_plain_url_too(web, crawl):
    site = web.site()
    site.page("/a?print=1", "/a", text=SHORT + " Print this page.")
    site.page("/a", text=SHORT)
    output = crawl(site.page("/", "/a?print=1"), text="off").output

    crawl.command("reextract").succeeds()

    assert output.kept() == [site.url("/"), site.url("/a")]

    crawl.command("set", "variants=keep").succeeds()
    crawl.command("reextract").succeeds()

    assert site.url("/a?print=1") in output.kept()


@pytest.mark.parametrize("named", ["/", "/item"])
def test_pages_that_all_name_one_wrong_canonical_url_are_all_kept(web, crawl, named):
    site, head = web.site(), canonical(named)
    paths = ["/item", *(f"/item?id={n}" for n in range(30)), *(f"/p{n}" for n in range(10))]
    urls = [site.page(path, text=f"{SHORT} {prose(path, 30)}", head=head) for path in paths]
    urls.append(site.page("/", *paths, text=SHORT + prose("front", 10), head=head))

    crawl(site.url("/")).output.assert_whole(urls)


def test_a_wrong_canonical_url_on_pages_whose_links_are_nofollow_drops_nothing(web, crawl):
    site, paths = web.site(), [f"/?id={number}" for number in range(10)]
    urls = [site.page(path, head=canonical("/")) for path in paths]
    urls.append(site.page("/", "/", *map(Nofollow, paths)))

    crawl(urls[-1]).output.assert_whole(urls)


def test_a_sort_or_version_parameter_makes_a_view_only_if_the_text_agrees(web, crawl):
    site, rows = web.site(), [prose(f"row {number}", 10) for number in range(6)]
    real = [site.page(f"/birds?{query}") for query in ("order=Owls", "version=2")]
    sorted_view = site.page("/birds?sort=name", text=" ".join(reversed(rows)))
    plain = site.page("/birds", *real, sorted_view, text=" ".join(rows))

    output = crawl(plain).output

    assert (output.kept(), output.fate(sorted_view)) == ([plain, *real], "done view")


def test_short_pages_that_differ_in_one_word_are_no_views_of_the_default_one(web, crawl):
    site, towns = web.site(), [f"Town{chr(97 + n)}" for n in range(25)]
    text = "The office in {} opens at nine, and takes parcels until five on every working day."
    urls = [site.page(f"/office?in={town}", text=text.format(town)) for town in towns]
    urls.append(site.page("/office", *urls, text=text.format("London")))

    crawl(urls[-1]).output.assert_whole(urls)


def test_noindex_pages_are_archived_and_the_user_can_have_their_text_later(web, crawl):
    site = web.site()
    hidden = [site.page(f"/draft/{n}", head=robots_meta("noindex")) for n in range(30)]
    body = html(text=prose("twice"))
    hidden.append(site.serve("/copy", Reply(body, headers={"X-Robots-Tag": "noindex"})))
    shown = [site.page("/", *hidden, "/same"), site.serve("/same", Reply(body))]

    run = crawl(shown[0])

    assert run.output.urls() == sorted(hidden + shown)
    assert run.output.kept() == shown
    assert "31  archived without text, as it is marked noindex" in run.log
    requests = len(site.log)

    crawl.command("set", "noindex=ignore").succeeds()
    crawl.command("reextract").succeeds()
    assert run.output.kept() == sorted(hidden[:-1] + shown)

    crawl.command("set", "noindex=honour").succeeds()
    assert (run.output.kept(), len(site.log)) == (shown, requests)
