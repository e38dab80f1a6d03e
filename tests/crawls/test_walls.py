"""Walls, soft 404s, parked domains and script shells give no page, and say why."""

import pytest

from tests.crawls.test_bans import exported
from tests.support.walls import MENU, PASSWORD, TurningSite, page
from tests.support.web import Reply, html, prose, redirect

LOOPBACK = "127.0.0.0/8"
SHELL = page(
    "App",
    '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
    '<script src="/app.js"></script>',
)


def in_english(hit):
    return Reply(html("/", text=f"Sorry, the page {hit.path} was not found. {prose('lost', 60)}"))


def in_finnish(hit):
    return Reply(html("/", text=f"Sivua {hit.path} ei löytynyt. {prose('lost', 60)}"))


@pytest.mark.parametrize(
    ("missing", "answers_for"),
    [(in_english, "dead links"), (in_finnish, "any path"), (in_finnish, "all but hidden files")],
)
@pytest.mark.parametrize("text", ["on", "off"])
def test_dead_links_that_are_answered_with_200_give_nothing(web, crawl, missing, answers_for, text):
    site, dead = web.site(), [f"/old/story-{name}" for name in prose(1, 300).split()[2::10]]
    site.page("/", "/a", *dead, "/b")
    site.page("/a"), site.page("/b", text=f"You are reading /b/ and {prose(2, 30)}")
    if answers_for == "dead links":
        for path in dead:
            site.serve(path, missing)
    else:
        site.fallback = missing
    if answers_for == "all but hidden files":
        site.serve("/.well-known/tdmrep.json", Reply(status=404))

    run = crawl(site.url("/"), text=text)

    assert run.output.paths() == ["/", "/a", "/b"] and "Saved 3 pages" in run.log
    assert {run.output.fate(site.url(path)) for path in dead} == {"dead soft_404"}
    assert len(site.paths()) <= len(set(dead)) + 3 + 4


def test_soft_404s_teach_no_trap_rule(web, crawl):
    site = web.site()
    site.page("/", *(f"/item/{number}" for number in range(131)))
    site.page("/item/130")
    site.fallback = in_english

    assert crawl(site.url("/")).output.paths() == ["/", "/item/130"]


def test_an_error_page_leads_to_real_pages_but_not_to_endless_errors(web, crawl):
    site = web.site()
    site.page("/real")
    site.fallback = Reply(
        page("Page not found", "<a href=/real>a</a><a href=x/>b</a><a href=y/>c</a>")
    )

    assert crawl(site.url("/gone/")).output.paths() == ["/real"]
    assert len(site.paths()) == 4


def test_a_front_page_that_every_path_gives_is_still_a_page(web, crawl):
    site = web.site()
    site.fallback = Reply(html("/other", text=prose(1), head="<script>1</script>"))

    assert crawl(site.url("/")).output.fate(site.url("/")) == "done saved"


@pytest.mark.parametrize("path", ["/consent?continue={back}", "/ml", "/"])
def test_a_consent_form_on_another_site_is_the_seeds_outcome(web, crawl, path):
    site, other = web.site(), web.site()
    path = path.format(back=site.url("/"))
    form = "<form method=post><button>Accept all</button><button>Reject all</button></form>"
    other.serve(
        path, Reply(page("Before you continue", f"<p>We use cookies. {prose(1, 300)}</p>{form}"))
    )
    site.serve("/", redirect(other.url(path)))

    run = crawl(site.url("/"), allow_networks=LOOPBACK)

    assert (run.output.paths(), run.output.documents()) == ([], [])
    assert b"consent_wall" in crawl.command("list", "--seeds").stdout
    assert "behind a consent form" in run.log


@pytest.mark.parametrize("login", ["/login?next={path}", "/door", "elsewhere"])
def test_pages_that_redirect_to_a_login_are_walled_and_keep_their_text(web, crawl, login):
    site, other = web.site(), web.site()

    def to_login(hit):
        if hit.path.startswith(("/login", "/door")):
            return Reply(page("Jäsenet", PASSWORD))
        return redirect(
            other.url("/sso/authorize") if login == "elsewhere" else login.format(path=hit.path)
        )

    turning = TurningSite(site, 12, to_login)
    site.robots("")
    crawl(site.url("/"))
    before, turning.is_closed = exported(crawl), True

    output = crawl(recrawl="once").output

    assert {output.fate(url) for url in turning.urls} == {"refused login_wall"}
    assert exported(crawl) == before and other.log == []
    assert prose("/p/3") in crawl.command("get", turning.urls[3]).stdout.decode()


def test_a_page_that_has_moved_for_now_is_gone_all_the_same(web, crawl):
    site = web.site()
    site.page("/", "/a")
    site.serve("/a", Reply(html(text=prose(1))), redirect("/b"))
    site.page("/b")
    crawl(site.url("/"))

    output = crawl(recrawl="once").output

    assert output.fate(site.url("/a")) == "done redirected"
    assert sorted(exported(crawl)) == [site.url("/"), site.url("/b")]
    assert prose(site.url("/b")) in crawl.command("get", site.url("/a")).stdout.decode()


def test_a_parked_domain_gives_no_page_and_its_adverts_are_not_followed(web, crawl):
    site = web.site()
    site.serve("/", Reply(page("This domain is for sale", "<a href=/search?q=loans>Loans</a>")))

    run = crawl(site.url("/"))

    assert (run.output.fate(site.url("/")), site.paths()) == ("refused parked_domain", ["/"])
    assert "the domain is parked or for sale" in run.log


def test_a_shell_is_archived_for_replay_but_is_no_page(web, crawl):
    site = web.site()
    site.serve("/", Reply(SHELL))
    site.serve("/app.js", Reply("start()", content_type="text/javascript"))

    run = crawl(site.url("/"), assets="on")

    assert (run.output.paths(), run.output.documents()) == (["/", "/app.js"], [])
    assert "--render" in run.log and "Saved" not in run.log
    crawl.command("verify").succeeds()


@pytest.mark.parametrize(
    ("reply", "fate"),
    [
        (Reply(SHELL), "refused needs_rendering"),
        (Reply(page("Page not found", MENU)), "dead soft_404"),
        (Reply(page("Log in", PASSWORD)), "refused login_wall"),
        (Reply(status=401), "refused login_wall"),
        (
            Reply(page("Buy", "<script src=//sedoparking.com/p.js></script>")),
            "refused parked_domain",
        ),
    ],
)
def test_no_such_reply_replaces_a_good_version_and_the_page_can_return(web, crawl, reply, fate):
    site, good = web.site(), Reply(html(text=prose(1)))
    url = site.serve("/", good, reply, good)
    crawl(url, exclude="/.+/[a-z]")

    assert crawl(recrawl="once").output.fate(url) == fate
    assert exported(crawl) == {url: prose(1)}
    assert crawl.command("get", url).stdout.decode() == good.body
    assert crawl(recrawl="once").output.fate(url) == "done saved"


def test_allow_pages_brings_back_what_was_judged(web, crawl):
    site = web.site()
    site.page("/", "/a", "/b")
    site.serve("/a", Reply(page("Page not found", f"<p>{prose(1)}</p>")))
    site.serve("/b", Reply(page("Log in", f"<p>{prose(2)}</p>{PASSWORD}")))
    assert crawl(site.url("/")).output.paths() == ["/"]

    assert len(crawl(allow_pages="/[ab]$").output.documents()) == 3
