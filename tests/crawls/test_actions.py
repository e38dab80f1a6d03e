"""Links that are never requested: actions, and those of a page that is marked nofollow."""

import json

from tests.support.replies import Nofollow, canonical, robots_meta
from tests.support.web import Reply, html, prose, redirect


def explained(crawl, url):
    return json.loads(crawl.command("explain", url, "--json").succeeds().stdout)


def test_reply_links_are_never_requested(web, crawl):
    site = web.site()
    posts = [f"/post-{chr(97 + n // 26)}{chr(97 + n % 26)}/" for n in range(60)]
    for number, path in enumerate(posts):
        replies = (Nofollow(f"{path}?replytocom={15 * number + n}") for n in range(15))
        site.page(path, "/", *replies, head=canonical(path))

    run = crawl(site.page("/", *posts))

    assert sorted(site.paths()) == ["/", *posts]
    assert "900  a link that does something" in run.log


def test_a_wikis_buttons_are_refused_and_its_articles_named_after_them_are_not(web, crawl):
    site = web.site()
    articles = ["/w?title=Edit", "/w?title=Login", "/wiki/Delete", "/notes", "/notes/tea"]
    articles += ["/notes/edit", "/notes/coffee"]
    buttons = ["/w?title=Edit&action=edit", "/logout", "/w?title=Login&action=watch"]
    site.fallback = lambda hit: Reply(html(text=prose(hit.path)))
    site.page("/w?title=Login", buttons[2])
    site.page("/notes", "/notes/tea", "/notes/edit", "/notes/coffee")
    form = '<a href="/notes/tea/forget" data-method="delete">Forget</a>'
    site.page("/notes/tea", "/notes/tea/edit", text=prose("tea") + form)
    site.serve("/missing", redirect("/w?title=Missing&action=edit"))

    crawl(site.page("/", *articles[:4], *buttons[:2], "/missing"))

    assert sorted(site.paths()) == sorted(["/", "/missing", *articles])
    found = explained(crawl, site.url(buttons[0]))
    assert (found["reason"], found["rule"]) == ("action", "action=edit")
    assert "allow_actions" in found["remedy"]
    assert explained(crawl, site.url("/unseen?do=delete"))["reason"] == "action"

    crawl(site.url("/logout"), allow_actions="action=watch")

    assert sorted(site.paths()[9:]) == ["/logout", buttons[2]]


def test_a_folders_page_named_like_a_button_is_fetched_though_the_others_are_known(web, crawl):
    site = web.site()
    others = [site.page(f"/notes/{name}") for name in ("tea", "rain", "maps", "bread")]
    site.page("/", *others, "/notes")
    site.page("/notes", *others, site.page("/notes/edit"))

    crawl(site.url("/"))

    assert "/notes/edit" in site.paths()


def test_a_plain_link_or_a_sitemap_shows_a_doubtful_action_to_be_a_page(web, crawl):
    site = web.site()
    site.page("/", Nofollow("/vote/"), "/login", "/later")
    site.page("/later", "/vote/")
    site.serve("/sitemap.xml", Reply(f"<urlset><url><loc>{site.url('/login')}</loc></url>"))
    urls = [site.url("/"), site.url("/later"), site.page("/vote/"), site.page("/login")]

    crawl(urls[0]).output.assert_whole(urls)


def test_a_nofollow_pages_links_are_listed_as_refused_until_the_user_ignores_that(web, crawl):
    site, head = web.site(), robots_meta("index, nofollow")
    site.robots("User-agent: *\nDisallow: /secret")
    site.page("/", "/a", "/secret", "/a?action=edit", head=head)
    site.page("/a", "/b", head=head)
    site.page("/b", head=head)

    run = crawl(site.url("/"))

    assert site.paths() == ["/"]
    assert "2  linked only from pages marked nofollow (--nofollow ignore" in run.log
    found = explained(crawl, site.url("/a"))
    assert (found["state"], found["reason"]) == ("refused", "nofollow")
    assert "nofollow=ignore" in found["remedy"]

    output = crawl(nofollow="ignore").output

    assert site.paths() == ["/", "/a", "/b"]
    assert output.fate(site.url("/secret")) == "refused robots"


def test_a_url_that_another_page_links_to_is_fetched_despite_one_pages_nofollow(web, crawl):
    site = web.site()
    site.page("/closed", "/shared", head=robots_meta("nofollow"))
    site.page("/open", site.page("/further", "/shared"))
    site.page("/shared")

    output = crawl(site.page("/", "/closed", "/open")).output

    assert output.fate(site.url("/shared")) == "done saved"
