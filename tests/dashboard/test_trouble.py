"""What the page, `status` and `explain` say of a crawl in trouble, as its user would find it."""

import re
import shutil
import signal

import pytest

from tests.support.crawls import wait_until
from tests.support.web import Reply, redirect

expect = pytest.importorskip("playwright.sync_api").expect

PATIENT = {"backoff": 60, "backoff_max": 900}  # so that a failing host stays in its first wait
MARKUP = "<img src=x onerror=document.title='owned'>"


def wide(site, pages=150):
    paths = [f"/p/{number}" for number in range(1, pages)]
    site.page("/", *paths)
    for path in paths:
        site.page(path)
    return site


def down(site):
    site.stop()
    return site


def answering_503(site):
    site.serve("/", Reply(status=503))
    return site


def delete(folder):
    """As `rm -rf` does, this forgives SQLite's side files, which come and go with each reader."""
    wait_until(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists())


def explained(page, url):
    page.fill("#url", url)
    page.press("#url", "Enter")
    return page.locator("#answer")


def figure(page, label):
    return page.locator(".figure", has=page.get_by_text(label, exact=True)).locator("strong")


def row(page, table, site):
    return page.locator(f"#{table} tr", has=page.get_by_text(site.host, exact=True))


def test_three_hosts_in_trouble_among_twelve_are_named_and_open(web, crawl, page, operator):
    healthy = [wide(web.site()) for _ in range(12)]
    failing, absent, closed = answering_503(web.site()), down(web.site()), web.site()
    closed.robots("User-agent: *\nDisallow: /\n")
    expect(page.locator("#phase")).to_have_text("waiting")
    assert not crawl.out.exists()

    crawl.start(*(site.url() for site in [*healthy, failing, absent, closed]), delay=1, **PATIENT)

    causes = {failing: r"server failed \(HTTP 503\)", absent: r"could not connect \(.*refused\)"}
    for site, cause in causes.items():
        for table in ("sites", "hosts"):
            expect(row(page, table, site)).to_contain_text(
                re.compile(rf"{cause}.*next try in \d+ s")
            )
    expect(row(page, "sites", closed)).to_contain_text("disallowed by robots.txt (Disallow: /)")
    expect(page.locator("#phase")).to_have_class("pill done")
    first = page.locator("#sites .opener").all_inner_texts()[:3]
    assert set(first) == {failing.host, absent.host, closed.host}
    assert set(page.locator("#hosts .opener").all_inner_texts()[:2]) == {failing.host, absent.host}
    status = operator("status")
    for site, cause in causes.items():
        assert re.search(rf"{site.host} .*failing: .*{cause}; next try in", status)
    assert re.search(rf"{closed.host} +robots", status)

    row(page, "sites", closed).get_by_role("button").click()
    expect(page.locator("#answer")).to_contain_text("only once its owner allows it")
    page.locator("#answer").get_by_role("button", name="disallowed by robots.txt").click()
    page.locator("#answer").get_by_text(closed.url(), exact=True).click()
    expect(page.locator("#answer")).to_contain_text(f"Disallow: / in {closed.origin}/robots.txt")
    read_at = page.inner_text("#answer-time")
    expect(page.locator("#answer-time")).not_to_have_text(read_at)
    assert re.fullmatch(r"as of \d\d:\d\d:\d\d", page.inner_text("#answer-time"))
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    page.locator("#verdicts").get_by_text("1 down").click()
    expect(page.locator("#sites .opener")).to_have_text([absent.host])

    # A selection outlasts refreshes, even in a table whose rows change.
    name = page.locator("#hosts .opener").last
    name.select_text()
    selected, pages = name.inner_text(), figure(page, "Pages")
    for _ in range(2):
        expect(pages).not_to_have_text(pages.inner_text())
    assert page.evaluate("getSelection().toString()") == selected

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#hosts tr").last).to_contain_text("waits for ")
    expect(page.locator("#reasons").get_by_text("linked from a page")).to_be_visible()


def test_explain_gives_the_failure_of_a_queued_urls_host(web, dns, crawl, page, operator):
    unreadable, absent, server = web.site(), down(web.site()), dns({})
    unreadable.serve("/robots.txt", Reply(status=500))
    server.failing = {"A", "AAAA"}
    failures = {
        "http://site.test/": ("dns_failed", "could not be looked up"),
        absent.url(): ("connect_failed", "could not connect"),
        unreadable.url(): ("robots_unreachable", "robots.txt could not be read (HTTP 500)"),
    }

    crawl.start(*failures, dns_servers=server.address, **PATIENT)
    operator.wait_for(lambda status: len(status.failing_hosts) == 3)

    for url, (reason, words) in failures.items():
        found = operator.json("explain", url)
        assert (found["state"], found["host_failure"]) == ("queued", reason) and found["due"]
        assert words in found["sentence"] and "its turn" not in found["sentence"]
        expect(explained(page, url)).to_contain_text(words)
    expect(explained(page, f"{absent.host}:{absent.port}/new")).to_contain_text(absent.url("/new"))
    for junk in ("123", "mailto:", f"mailto:someone@{absent.host}"):
        expect(explained(page, junk)).to_contain_text(f"'{junk}' is ")
        assert "webcrawl add" not in page.inner_text("#answer") + operator.fails("explain", junk)


def test_markup_in_a_sites_cause_stays_text(web, crawl, page):
    site = web.site()
    crawl(site.serve("/", redirect(f"javascript:{MARKUP}")))

    row(page, "sites", site).get_by_role("button").click()
    expect(page.locator("#answer")).to_contain_text(MARKUP)
    page.locator("#answer").get_by_role("button").click()

    expect(page.locator("#answer")).to_contain_text(re.compile(f"Sample URLs.*{MARKUP}"))
    expect(page.locator("#sites")).to_contain_text(MARKUP)  # its row may be from mid-crawl
    assert page.locator("img").count() == 0 and "owned" not in page.title()


def test_a_crawl_whose_every_host_fails_is_stalled(web, crawl, page, operator):
    sites = [wide(web.site()) for _ in range(12)]
    crawl.start(*(s.url() for s in sites), delay=0.1, backoff=1, backoff_max=900)
    operator.wait_for(lambda status: status.totals["pages"] > 100)

    for site in sites:
        site.reply_to = lambda hit: Reply(status=503)

    expect(page.locator("#phase")).to_have_text("stalled")
    expect(figure(page, "Error rate now")).to_have_text("100.0%")
    expect(page.locator("#notice")).to_contain_text("the server failed (12 hosts)")
    assert page.get_attribute("#phase", "class") == "pill dead"
    expect(figure(page, "Time left")).to_have_text("–")
    expect(figure(page, "Pages a second")).to_have_text("0.0")
    assert operator("status").startswith("Stalled. No host gives pages: the server failed")


def test_seven_hosts_that_are_down_are_all_counted(web, crawl, page, operator):
    seeds = [down(web.site()).url() for _ in range(7)]
    errors = page.locator("#errors")

    run = crawl.start(*seeds, **PATIENT)
    expect(errors).to_contain_text("could not connect7 hosts, 7 URLs")
    errors.get_by_role("button").click()
    expect(page.locator("#answer .opener")).to_have_count(7)
    run.kill()
    delete(crawl.out)
    crawl(*seeds)

    expect(page.locator("#hosts")).to_contain_text("and 4 more parked")
    expect(errors).to_contain_text("could not connect7 hosts, 7 URLs")
    expect(page.locator("#notice")).to_have_text("7 of 7 sites fell short.")
    assert page.get_attribute("#phase", "class") == "pill waiting"
    assert operator.json("status")["sites"]["verdicts"] == {"down": 7}


def test_each_way_to_stop_has_its_cause_and_its_next_step(web, crawl, page, operator):
    site, notice = wide(web.site()), page.locator("#notice")

    def assert_stopped(cause, step):
        expect(notice).to_contain_text(re.compile(f"{cause}.*{step}"))
        expect(page.locator("#phase")).to_have_text("stopped")
        assert re.match(f"Stopped. .*{cause}.*\n.*{step}", operator("status"))

    def running(**options):
        asked, run = len(site.log), crawl.start(delay=0.2, **options)
        wait_until(lambda: len(site.log) > asked)
        return run

    crawl(site.url(), max_pages=3)
    assert_stopped(r"max_pages=3, with 14\d URLs left", "webcrawl crawl --max-pages none")
    running(max_pages="none").kill()
    assert_stopped("killed", "webcrawl crawl")
    running().send(signal.SIGINT).succeeds()
    assert_stopped("Ctrl-C", "webcrawl crawl")
    crawl(max_time=0.2, delay=0.2)
    assert_stopped("max_time", "webcrawl crawl")

    run = running(max_time="none")
    expect(figure(page, "Pages a second")).not_to_have_text("0.0")
    operator("pause")
    assert operator.json("status")["rates"]["pages"] == 0
    expect(page.locator("#phase")).to_have_text("paused")
    assert figure(page, "Pages a second").inner_text() == "0.0"
    assert "0.0 pages/s" in page.inner_text("#workers")

    operator("pause", site.host)
    operator("resume")
    expect(notice).to_contain_text("Only paused hosts are left")
    run.send(signal.SIGINT).succeeds()
    assert_stopped(r"Ctrl-C.*with \d+ URLs left", "webcrawl resume HOST")


def test_hosts_that_wait_outlast_a_kill_and_so_does_the_time_left(web, crawl, page, operator):
    quick, backing_off, slow = wide(web.site()), wide(web.site()), wide(web.site(), 20)
    backing_off.serve("/p/1", Reply(status=429, headers={"Retry-After": 800}))
    slow.robots("User-agent: *\nCrawl-delay: 30\n")
    run = crawl.start(quick.url(), backing_off.url(), slow.url(), delay=0.5, **PATIENT)
    operator.wait_for(lambda status: status.failing_hosts and len(status.hosts) == 3)
    before = operator.json("status")

    run.kill()
    expect(page.locator("#phase")).to_have_text("stopped")
    crawl.start(delay=0.5, **PATIENT)

    expect(page.locator("#phase")).to_have_text("running")
    expect(row(page, "hosts", backing_off)).to_contain_text(re.compile("slow down.*next try in"))
    expect(row(page, "hosts", slow)).to_contain_text("Crawl-delay")
    after = operator.json("status")
    assert before["seconds_left"] > 800
    ends = [status["at"] + status["seconds_left"] for status in (before, after)]
    assert ends[1] == pytest.approx(ends[0], abs=10)


def test_the_time_left_counts_the_retries_of_hanging_hosts(web, crawl, page, operator):
    healthy, hanging = [web.site() for _ in range(95)], [web.site() for _ in range(5)]
    for site in healthy:
        site.page("/")
    for site in hanging:
        site.serve("/", Reply(hang=True))

    crawl.start(*(site.url() for site in healthy + hanging), timeout=4, **PATIENT)

    expect(page.locator("#notice")).to_contain_text(
        "Only failing hosts are left: timed out (5 hosts)"
    )
    expect(figure(page, "Time left")).to_have_text(re.compile(r"1[456](\.\d)? min"))
    assert page.get_attribute("#phase", "class") == "pill waiting"
    status = operator.json("status")
    waits = 60 + 120 + 240 + 480  # of which the first has begun, and has jitter
    assert (
        status["bottleneck"] == "failing hosts" and waits - 60 < status["seconds_left"] < waits + 60
    )


def test_a_first_request_that_hangs_counts_before_it_times_out(web, crawl, operator):
    crawl.start(web.site().serve("/", Reply(hang=True)), timeout=600, **PATIENT)

    operator.wait_for(lambda status: any("a reply that" in host.waits_for for host in status.hosts))

    assert operator.json("status")["seconds_left"] > 5 * 600


def test_the_page_follows_a_new_crawl_and_notices_a_frozen_server(web, crawl, dashboard, page):
    old, new = wide(web.site(), 5), wide(web.site(), 2)
    crawl(old.url())
    expect(row(page, "sites", old)).to_contain_text("complete")

    delete(crawl.out)
    crawl.start(new.url(), stay_up="on")

    expect(page.locator("#sites .opener")).to_have_text([new.host])
    expect(figure(page, "Pages")).to_have_text("2")
    expect(page.locator("#workers")).to_contain_text("seen")

    dashboard.send(signal.SIGSTOP)
    try:
        expect(page.locator("#phase")).to_have_text("offline")
        assert "figures are from" in page.inner_text("#notice")
        assert "seen" not in page.inner_text("#workers")
    finally:
        dashboard.send(signal.SIGCONT)
    expect(page.locator("#phase")).to_have_text("running")
