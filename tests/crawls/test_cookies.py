"""The cookies that sites set: gates, front pages, and switches of language or currency."""

import itertools

import pytest

from tests.support.crawls import wait_until
from tests.support.web import Reply, assert_polite, html, prose, redirect

PATHS = ["/", *(f"/p/{number}" for number in range(1, 20))]


def content(hit, *more):
    if hit.path not in PATHS:
        return Reply(status=404)
    return Reply(html(*more, *PATHS, text=prose(hit.path)))


def cookies_of(hit):
    return dict(pair.split("=", 1) for pair in hit.headers.get("cookie", "").split("; ") if pair)


class Gate:
    """Sends a visitor with no valid ticket through `/gate`. A ticket is good for `uses` pages."""

    def __init__(self, site, back, uses=1000):
        self.back, self.uses = back, uses
        self.last, self.left, self.tickets = "/", {}, itertools.count()
        site.robots("User-agent: *\nDisallow: /.well-known")
        site.fallback = self.answer

    def answer(self, hit):
        if hit.path == "/gate":
            self.left[ticket := f"t{next(self.tickets)}x"] = self.uses
            headers = {"Set-Cookie": f"ticket={ticket}; Path=/"}
            if self.back == "refresh":
                return Reply(
                    f"<meta http-equiv=refresh content='0;url={self.last}'>", headers=headers
                )
            return redirect(self.last if self.back == "last" else "/", headers=headers)
        if self.left.get(ticket := cookies_of(hit).get("ticket")):
            self.left[ticket] -= 1
            return content(hit)
        self.last = hit.path
        return redirect("/gate")


@pytest.mark.parametrize("back", ["last", "front", "refresh"])
@pytest.mark.parametrize("seeds", [PATHS[:1], PATHS, PATHS[5:6]], ids=len)
def test_a_site_behind_one_gate_is_crawled_whole(web, crawl, back, seeds):
    Gate(site := web.site(), back)

    output = crawl(*map(site.url, seeds), delay=0.01).output

    assert sorted(d["url"] for d in output.documents()) == sorted(map(site.url, PATHS))
    assert site.paths().count("/gate") <= 2
    assert_polite(site, 0.01)


def test_a_gate_is_passed_again_when_its_cookie_no_longer_counts(web, crawl):
    Gate(site := web.site(), "last", uses=12)

    crawl(site.url("/")).output.assert_whole(list(map(site.url, PATHS)))


def test_a_gate_that_never_lets_us_in_ends_and_is_listed(web, crawl):
    Gate(site := web.site(), "last", uses=0)

    run = crawl(*map(site.url, PATHS[:3]))

    assert "redirected too many times" in run.log and len(site.paths()) < 100


def needs_front_page(site, refusal, valid):
    def answer(hit):
        if hit.path == "/":
            reply = content(hit)
            reply.headers = {"Set-Cookie": f"visit={valid[0]}"}
            return reply
        is_let_in = cookies_of(hit).get("visit") == valid[0] or hit.path not in PATHS
        return content(hit) if is_let_in else refusal

    site.fallback = answer


@pytest.mark.parametrize("refusal", [Reply(status=403), redirect("/")], ids=["403", "redirect"])
def test_the_front_pages_cookie_outlives_a_kill(web, crawl, refusal):
    needs_front_page(site := web.site(), refusal, ["a1b2c3"])
    run = crawl.start(site.url("/"), delay=0.2)
    wait_until(lambda: len(site.paths()) > 8)
    run.kill()

    crawl().output.assert_whole(list(map(site.url, PATHS)))


def test_the_front_page_is_asked_again_for_a_cookie_that_has_run_out(web, crawl):
    needs_front_page(site := web.site(), Reply(status=403), valid := ["a1b2c3"])
    crawl(site.url("/"), max_pages=5)
    valid[0] = "d4e5f6"

    crawl(max_pages="none").output.assert_whole(list(map(site.url, PATHS)))


def test_a_domains_cookie_reaches_its_other_hosts_and_no_other_site(web, crawl, dns):
    site = web.site()
    names = ["www.a.test", "docs.a.test", "b.test"]
    www, docs, other = (f"http://{name}:{site.port}/" for name in names)
    both = [("Set-Cookie", "wide=w1234; Domain=a.test"), ("Set-Cookie", "own=o1234")]
    site.serve(
        "/", lambda hit: Reply(html(docs, other, text=prose(hit.headers["host"])), headers=both)
    )
    server = dns(dict.fromkeys(names, site.host))

    crawl(www, scope="web", dns_servers=server.address, allow_networks=site.host)

    sent = {
        hit.headers["host"].split(":")[0]: cookies_of(hit) for hit in site.log if hit.path == "/"
    }
    assert sent == {"www.a.test": {}, "docs.a.test": {"wide": "w1234"}, "b.test": {}}


SWITCHES = {
    "/set-language?to=de&next=/p/7": "prefs=bGFuZz1kZQ",
    "/?currency=EUR": "c=3",
    "/deutsch": "lang=de",
    "/p/3?view=german": "shown=german",
    "/fr/": "l=fr",
}


@pytest.mark.parametrize(("switch", "cookie"), SWITCHES.items())
@pytest.mark.parametrize("is_redirect", [True, False])
def test_a_switch_changes_no_later_page(web, crawl, switch, cookie, is_redirect):
    site, name = web.site(), cookie.partition("=")[0]
    front = Reply(html(switch, *PATHS, text=prose(0)), headers={"Set-Cookie": f"{name}=en; Path=/"})
    headers = {"Set-Cookie": f"{cookie}; Path=/"}
    site.serve("/", front)
    site.serve(
        switch,
        redirect("/p/7", headers=headers)
        if is_redirect
        else Reply(html(text=prose(1)), headers=headers),
    )
    site.fallback = content

    crawl(site.url("/"))

    assert switch in site.paths()
    assert {hit.headers["cookie"] for hit in site.log if hit.path in PATHS[1:]} == {f"{name}=en"}


def test_a_switch_stays_outside_the_session_unless_it_needs_it(web, crawl):
    site = web.site()
    site.serve(
        "/",
        Reply(html("/lang/de", "/faq?lang=en", text=prose(0)), headers={"Set-Cookie": "sid=s1234"}),
    )
    site.serve("/lang/de", redirect("/"))
    site.serve(
        "/faq?lang=en", lambda hit: Reply(html(text=prose(1)), 200 if cookies_of(hit) else 403)
    )

    assert crawl(site.url("/")).output.paths() == ["/", "/faq?lang=en"]
    assert [cookies_of(hit) for hit in site.log if hit.path == "/lang/de"] == [{}]
