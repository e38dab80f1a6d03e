import json
import re
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.operate.conftest import new_store  # noqa: F401
from tests.operate.support import Operator
from tests.support.crawls import Crawls, wait_until
from tests.support.graphs import tree
from tests.support.servers import require
from tests.support.web import Web
from webcrawl.dashboard.history import POINTS, History

MARKUP = "<img src=x onerror=document.title='owned'>"
ALERTS = Path(__file__).parents[2] / "docs/alerts.yml"


@pytest.fixture(scope="module")
def live(new_store, tmp_path_factory):  # noqa: F811
    with Web() as web:
        site, crawls = web.site(), Crawls(tmp_path_factory.mktemp("dashboard"))
        seeds = tree(site, extra_links=lambda n: ["/gone"])
        hostile = site.url(f"/{MARKUP}")
        path = "/%3Cimg%20src=x%20onerror=document.title='owned'%3E"
        site.page(path, head=f"<title>{MARKUP}</title>")
        store = new_store("dashboard")
        crawls.start(*seeds, site.url(path), delay=0.2, store=store)
        try:
            Operator(crawls).wait_for(lambda status: status.states["dead"])
            Operator(crawls)("block", "--pattern", MARKUP + "$")
            server = crawls.launch("dashboard", "--port", 0)
            port = int(wait_until(lambda: re.search(rb":(\d+)/", server.stdout))[1])
            yield SimpleNamespace(port=port, site=site, hostile=hostile, crawls=crawls, store=store)
        finally:
            crawls.close()


def fetch(live, path, method="GET", **headers):
    connection = HTTPConnection("127.0.0.1", live.port, timeout=30)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read()


def test_the_server_only_reads_and_only_for_its_own_name(live):
    assert fetch(live, "/overview", Host="localhost:9000")[0] == 200
    for host in ("example.org", "localhost.example.org", "127.0.0.1.example.org", ""):
        assert fetch(live, "/overview", Host=host)[0] == 403
    assert fetch(live, "/", "POST")[0] == 501
    assert fetch(live, "/../server.py")[0] == 404
    for path in ("/explain?url=file:///x", "/site?host=%3Cb%3E", "/samples?reason=x", "/samples"):
        assert fetch(live, path)[0] == 400


def test_sites_and_samples_are_read_from_each_store(live):
    def read(path):
        return json.loads(fetch(live, path)[1])

    sites = wait_until(lambda: read("/overview")["sites"])
    [sample] = read("/samples?state=dead&reason=not_found")["urls"]

    assert sites["verdicts"] == {"unfinished": 1} and sample["url"] == live.site.url("/gone")
    assert read(f"/site?host={live.site.host}")["hosts"][0]["host"] == live.site.host


def test_a_port_in_use_is_named(live):
    assert f"port {live.port}" in Operator(live.crawls).fails("dashboard", "--port", live.port)


def test_promtool_accepts_the_metrics_and_the_rules_use_only_those(live):
    _, metrics = fetch(live, "/metrics")

    subprocess.run([require("promtool"), "check", "metrics"], input=metrics, check=True)
    assert b'webcrawl_urls_by_reason{reason="not_found",state="dead"} 1.0' in metrics
    assert live.site.host.encode() not in metrics
    for name in re.findall(rb"webcrawl_\w+", ALERTS.read_bytes()):
        assert b"\n" + name in metrics


def test_the_alerts_fire_for_a_sick_crawl_and_not_for_a_sound_or_paused_one(tmp_path):
    names = [
        "requests_total",
        "failures_total",
        "paused",
        "free_disk_bytes",
        'urls{state="queued"}',
    ]
    cases = [
        (["0+100x60", "0+5x60", "0x60", "9e10x60", "9x60"], []),
        (["7x60", "0x60", "1x60", "9e10x60", "9x60"], []),
        (["7x60", "0x60", "0x60", "9e10x60", "9x60"], ["CrawlStalled"]),
        (["0+100x60", "0+50x60", "0x60", "9e10x60", "9x60"], ["CrawlErrorRate"]),
        (["0+100x60", "0x60", "0x60", "9e10-1e9x60", "9x60"], ["CrawlDiskFilling"]),
    ]
    tests = [
        {
            "interval": "1m",
            "input_series": [
                {"series": f"webcrawl_{n}", "values": v} for n, v in zip(names, values, strict=True)
            ],
            "promql_expr_test": [
                {
                    "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                    "eval_time": "50m",
                    "exp_samples": [{"labels": f'{{alertname="{a}"}}', "value": 1} for a in firing],
                }
            ],
        }
        for values, firing in cases
    ]
    (tmp_path / "t.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))

    assert (
        subprocess.run([require("promtool"), "test", "rules", tmp_path / "t.yml"]).returncode == 0
    )


def test_the_page_is_live_and_shows_markup_as_text(live, browser):
    if live.store:
        pytest.skip("the page is the same on every store")
    playwright, page = pytest.importorskip("playwright.sync_api"), browser.new_page()
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(f"http://127.0.0.1:{live.port}/")

    pages = page.locator("#figures strong").first
    playwright.expect(pages).not_to_have_text(pages.inner_text(), timeout=60_000)
    page.wait_for_selector("#queue .line", state="attached")
    page.fill("#url", live.hostile)
    page.press("#url", "Enter")

    assert MARKUP in page.inner_text("#answer dl")
    playwright.expect(page.locator("#steering")).to_contain_text(MARKUP)
    page.locator("#reasons").get_by_text("saved", exact=True).click()
    page.wait_for_selector("#answer .opener")
    playwright.expect(page.locator("#errors")).to_contain_text("not found")
    playwright.expect(page.locator("#hosts")).to_contain_text(live.site.host)
    assert page.locator("img").count() == 0 and "owned" not in page.title()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert errors == []
    assert all(url.startswith(f"http://127.0.0.1:{live.port}/") for url in requests)


def test_history_stays_small_and_spans_the_whole_time():
    history, states = History(), {"queued": 1, "waiting": 0}
    for second in range(1, 10_000, 2):
        totals = {"pages": second, "failures": 0}
        history.add(SimpleNamespace(at=second, totals=totals, states=states))

    recent, whole = history.series().values()
    assert len(recent) == POINTS >= len(whole) > POINTS // 2
    assert whole[0][0] == 1 and whole[-1][0] > 9900 and recent[-1][0] == 9999
