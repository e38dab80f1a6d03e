"""Pages that no plain link names, and the order in which links are taken."""

import re

import pytest

from tests.support.replies import Nofollow
from tests.support.web import Reply, html, prose, redirect


@pytest.mark.parametrize(
    ("listing", "is_named"),
    [("/older-{}", True), ("/list?page={}", False), ("/blog/page/{}/", False)],
)
def test_pagination_runs_past_max_depth_while_it_leads_to_new_pages(web, crawl, listing, is_named):
    site, posts_each = web.site(), 5 if is_named else 1

    def answer(hit):
        if hit.path.startswith("/post"):
            return Reply(html(text=prose(hit.path)))
        if not (found := re.search(r"\d+", hit.path)):
            return Reply(status=404)
        number = int(found[0])
        posts = [f"/post-{number}-{n}" for n in range(posts_each) if number <= 60]
        rel = ' rel="next"' * is_named
        text = f'{prose(hit.path)} <a href="{listing.format(number + 1)}"{rel}>Older</a>'
        return Reply(html(*posts, text=text))

    site.fallback = answer

    crawl(site.url(listing.format(1)))

    assert sum(path.startswith("/post") for path in site.paths()) == 60 * posts_each
    assert len(site.paths()) == 60 * posts_each + 80  # and then max_depth ends the empty ones


def test_next_pages_and_translations_that_only_the_head_names_are_found(web, crawl):
    site = web.site()
    urls = [
        site.page(f"/more/{n}", head=f'<link rel="next" href="{n + 1}">' * (n < 5))
        for n in range(1, 6)
    ]
    others = '<link rel="alternate" hreflang="de" type="application/rss+xml" href="/feed">'
    head = "".join(f'<link rel="alternate" hreflang="{c}" href="/{c}/">' for c in ("de", "fr"))
    urls += [site.page("/", "/more/1", head=head + others), site.page("/de/"), site.page("/fr/")]

    crawl(site.url("/")).output.assert_whole(urls)

    assert len(site.paths()) == len(urls)


@pytest.mark.parametrize("robots", ["", "Sitemap: /news.xml"])
def test_a_sitemap_that_robots_txt_does_not_name_is_read_with_its_translations(web, crawl, robots):
    site = web.site()
    site.robots(robots)
    urls = [site.page("/"), site.page("/orphan"), site.page("/waise")]
    alternate = f'<xhtml:link rel="alternate" hreflang="de" href="{urls[2]}"/>'
    site.serve("/sitemap.xml", redirect("/sitemap_index.xml", 301))
    site.serve("/sitemap_index.xml", Reply(f"<urlset><url><loc>{urls[1]}</loc>{alternate}</url>"))

    crawl(urls[0]).output.assert_whole(urls)


def test_a_wrong_guess_at_a_sitemap_costs_one_request_and_is_no_failure_or_page(web, crawl):
    challenge = Reply(status=403, headers={"cf-mitigated": "challenge"})
    replies = [Reply(status=404), Reply(status=500), challenge, Reply(reset=True), redirect("/b")]
    replies.append(Reply(html("/never", text=prose("any path"))))
    sites, urls = [web.site() for _ in replies], []
    for site, reply in zip(sites, replies, strict=True):
        site.serve("/sitemap.xml", reply)
        urls += [site.page("/", "/a"), site.page("/a", "/b"), site.page("/b")]

    run = crawl(*(site.url("/") for site in sites))

    run.output.assert_whole(urls)
    assert {run.output.fate(site.url("/sitemap.xml")) for site in sites} == {"done no_sitemap"}
    assert [site.paths().count("/sitemap.xml") for site in sites if site is not sites[3]] == [1] * 5
    assert "Failed" not in run.log and "sitemap" not in run.log


def test_nofollow_links_and_urls_with_parameters_wait_behind_plain_ones(web, crawl):
    site = web.site()
    site.fallback = lambda hit: Reply(html(text=prose(hit.path)))
    site.page("/", Nofollow("/marked"), "/b?x=1&y=2", "/a?x=1", "/plain")

    crawl(site.url("/"))

    assert site.paths() == ["/", "/plain", "/a?x=1", "/b?x=1&y=2", "/marked"]


def test_plain_links_that_are_found_later_pass_a_long_queue_of_others(web, crawl):
    site = web.site()
    site.fallback = lambda hit: Reply(html(text=prose(hit.path)), delay=0.002)
    site.page("/", *(f"/list?a={n}&b={n}" for n in range(2000)), "/0")
    for number in range(3):
        site.page(f"/{number}", f"/{number + 1}")

    crawl(site.url("/"), max_pages=300)

    assert "/3" in site.paths()
