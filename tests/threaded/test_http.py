import gzip
import os
import signal
import threading

import pytest

from tests.support.servers import run_tinyproxy
from tests.support.web import Reply, assert_polite, html, redirect
from webcrawl import Crawler, FinalFailure, HttpFetch


def crawl(seed, fetch=None, **options):
    crawler = Crawler(fetch or HttpFetch(), 4, 1000, **{"max_attempts": 2} | options)
    urls = crawler.crawl(seed, 99)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("webcrawl")]
    return urls, crawler.outcomes


def test_every_hop_obeys_robots_txt_and_the_delay(web):
    site = web.site()
    site.serve("/robots.txt", redirect("/rules"))
    rules = "User-agent: webcrawl\nDisallow: /private\nCrawl-delay: 0.05"
    site.serve("/rules", Reply(rules, content_type="text/plain"))
    site.page("/", "/dir", "/sneak")
    site.serve("/dir", redirect("/dir/"))
    site.page("/dir/", "child")
    site.page("/dir/child")
    site.serve("/sneak", redirect("/private"))
    urls, _ = crawl(site.url())
    assert urls == [site.url(path) for path in ("/", "/dir/", "/dir/child")]
    assert "/private" not in site.paths()
    assert_polite(site.log[1:], 0.05)


def test_only_a_seeds_own_origin_passes_the_guard_even_through_a_wrapper(web):
    site, other, http = web.site(), web.site(), HttpFetch()
    site.page("/", other.page("/"), "/hop")
    site.serve("/hop", redirect(other.page("/target")))
    urls, outcomes = crawl(site.url(), lambda url: http(url))
    assert (urls, other.log) == ([site.url()], [])
    assert "non-public" in outcomes[other.url("/target")].error
    assert len(crawl(site.url(), HttpFetch(allow_networks=[other.host]))[0]) == 3


def test_only_failures_that_may_pass_are_retried(web):
    site = web.site()
    replies = {
        "/404": [Reply(status=404)],
        "/503": [Reply(status=503), Reply("at last")],
        "/large": [Reply("x" * 9000)],
        "/bomb": [Reply(gzip.compress(b"x" * 9000), headers={"Content-Encoding": "gzip"})],
        "/image": [Reply(b"\x89PNG\r\n\x1a\n", content_type="image/png")],
        "/nowhere": [Reply(status=302)],
    }
    site.page("/", *(site.serve(path, *answers) for path, answers in replies.items()))
    urls, outcomes = crawl(site.url(), HttpFetch(max_size=5000))
    assert urls == [site.url(), site.url("/503")]
    assert sorted(site.paths()) == sorted(["/", "/503", *replies])
    assert outcomes[site.url("/404")].error == "not found: HTTP 404"


def test_a_silent_server_times_out(web):
    site = web.site()
    _, outcomes = crawl(site.serve("/", Reply(hang=True)), HttpFetch(timeout=0.3), max_attempts=1)
    assert "timed out" in outcomes[site.url()].error


def test_retry_after_is_obeyed(web):
    site = web.site()
    url = site.serve("/", Reply(status=429, headers={"Retry-After": "0.5"}), Reply("now"))
    assert crawl(url)[0] == [url]
    assert_polite(site.log[1:], 0.5)


def test_nothing_is_fetched_while_robots_txt_is_down(web):
    site = web.site()
    site.serve("/robots.txt", *[Reply(status=503)] * 3, Reply(status=404))
    _, outcomes = crawl(site.page("/"))
    assert (outcomes[site.url()].status, site.paths()) == ("parked", [])
    assert crawl(site.url())[0] == [site.url()]


def test_a_redirect_to_itself_with_a_cookie_arrives(web):
    site = web.site()
    again = redirect("/", headers={"Set-Cookie": "a=1"})
    site.serve("/", lambda hit: Reply("in") if hit.headers.get("cookie") == "a=1" else again)
    assert crawl(site.url())[0] == [site.url()]


def test_nofollow_is_obeyed_and_the_user_agent_is_sent(web):
    site = web.site()
    site.page("/", "/a", head='<meta name="mybot" content="nofollow">')
    crawl(site.url(), HttpFetch(contact="me@example.org"), user_agent="MyBot/1")
    assert site.paths() == ["/"]
    assert {hit.headers["user-agent"] for hit in site.log} == {"MyBot/1 (+me@example.org)"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1251", "shift_jis", "gbk"])
def test_a_page_is_decoded_also_outside_a_crawl(web, encoding):
    site, page = web.site(), html("/a", text="Привет", head=f'<meta charset="{encoding}">')
    body, headers = gzip.compress(page.encode(encoding)), {"Content-Encoding": "gzip"}
    url = site.serve("/", Reply(body, headers=headers, content_type="text/html"))
    assert HttpFetch(allow_networks=site.host)(url) == (page, [site.url("/a")])


def test_names_are_resolved_and_certificates_checked(web, dns, ca, tmp_path):
    site = web.site(tls=ca.issue_cert("site.test"))
    site.page("/")
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    options = {"dns_servers": dns({"site.test": site.host}).address, "allow_networks": site.host}
    url = f"https://site.test:{site.port}/"
    assert "certificate" in crawl(url, HttpFetch(**options))[1][url].error
    assert crawl(url, HttpFetch(**options, ca_file=tmp_path / "ca.pem"))[0] == [url]


@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
def test_the_environments_proxy_is_used(web, tmp_path, monkeypatch, variable):
    site = web.site()
    with run_tinyproxy(tmp_path, login=("me", "pw")) as proxy:
        monkeypatch.setenv(variable, proxy.origin.replace("//", "//me:pw@"))
        assert crawl(site.page("/"))[0] == [site.url()]
    assert "tinyproxy" in site.log[-1].headers["via"]


def test_ctrl_c_cuts_a_fetch_short_and_costs_it_no_attempt(web):
    site = web.site()
    url = site.serve("/", lambda hit: os.kill(os.getpid(), signal.SIGINT) or Reply(hang=True))
    crawler = Crawler(HttpFetch(timeout=3600), 4, 1000)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            crawler.crawl(url, 9)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert crawler.outcomes[url] == ("queued", 0, None, 0, None)


def test_wrong_arguments_are_named(tmp_path):
    for options in [{"timeout": 0}, {"delay": 1}, {"ca_file": tmp_path / "none.pem"}]:
        with pytest.raises(ValueError, match=min(options)):
            HttpFetch(**options)
    with pytest.raises(FinalFailure, match="not an http"):
        HttpFetch()("u0")
