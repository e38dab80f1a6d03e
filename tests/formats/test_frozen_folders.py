"""The add-on's state and a Crawler's folder, as release 1 left them. Never regenerate them."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.formats.frozen import serve_shop, thaw
from webcrawl import Crawler

A = "http://a.test"


def test_a_spider_killed_halfway_gets_its_requests_back_as_it_made_them(web, tmp_path):
    """It had logged in, was waiting to retry /flaky, and was killed while /hanging hung."""
    site = serve_shop(web)
    thaw("1/addon", tmp_path / ".scrapy/webcrawl")
    shutil.copy(Path(__file__).with_name("shop_spider.py"), tmp_path)
    settings = {"ADDONS": '{"webcrawl.Addon": 0}', "USER_AGENT": "shopper"}
    settings |= {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    command = [sys.executable, "-m", "scrapy", "runspider", "shop_spider.py", "-a", "season=winter"]
    command += ["-o", "items.jsonl", *(f"--set={name}={v}" for name, v in settings.items())]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SCRAPY")}
    environment["SHOP_ADDRESS"] = site.host

    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert run.returncode == 0 and "Traceback" not in run.stderr, run.stderr
    # /hanging asks again for a GET and a POST that were done, and neither is repeated.
    paths = ["/api", "/as-guest", "/flaky", "/hanging", "/item", "/missing", "/search", "/seen"]
    assert sorted(site.paths()) == paths
    hits = {hit.path: hit for hit in site.log}
    assert (hits["/search"].method, hits["/search"].body) == ("POST", b"\xff\x00blue")
    assert (hits["/api"].method, json.loads(hits["/api"].body)) == ("POST", {"size": 3})
    assert hits["/api"].headers["content-type"] == "application/json"
    assert hits["/item"].headers["x-shelf"] == "one"
    assert sorted(hits["/item"].headers["cookie"].split("; ")) == ["currency=EUR", "user=reader"]
    assert hits["/as-guest"].headers["cookie"] == "user=guest"

    items = map(json.loads, (tmp_path / "items.jsonl").read_text().splitlines())
    plain = {"shelf": None, "trail": None}
    assert {item.pop("path"): item for item in items} == {
        "/item": {"shelf": [1, "é"], "trail": {"from": "list", "steps": [1.5, None]}},
        "/flaky": plain | {"shelf": 0},
        "/missing": {"error": "HttpError"},
        "/private": {"error": "IgnoreRequest"},
        **dict.fromkeys(["/api", "/as-guest", "/search", "/seen"], plain),
    }


def test_a_crawlers_folder_goes_on_with_its_order_and_its_outcomes(tmp_path):
    """Two runs made it, with max_depth=2. The second, from `names`, stopped at max_pages=6."""
    calls = []

    def fetch(url):
        calls.append(url)
        return "User-agent: *\nDisallow: /private\n", [f"{A}/one", f"{A}/gone"]

    crawler = Crawler(fetch, 1, math.inf, folder=thaw("1/crawler", tmp_path / "folder"))
    fetched = crawler.crawl(A, 99)

    before = [f"{A}/", f"{A}/arrived", f"{A}/one", f"{A}/two", "names", "caf\udce9"]
    left = sorted(["plain", "last", f"{A}/too-deep", "http://busy.test/"])
    assert (fetched[:6], sorted(fetched[6:])) == (before, left)
    assert sorted(url for url in calls if not url.endswith("/robots.txt")) == left
    outcomes = {
        url.removeprefix(A): (each.status, each.depth, each.attempts, each.parent)
        for url, each in crawler.outcomes.items()
    }
    assert outcomes["/gone"] == ("failed", 1, 1, f"{A}/")
    assert outcomes["/flaky"] == ("failed", 1, 2, f"{A}/")
    assert outcomes["/moved"] == ("redirected", 1, 1, f"{A}/")
    assert outcomes["/arrived"] == ("fetched", 1, 1, f"{A}/moved")
    assert outcomes["/private"] == ("refused", 1, 0, f"{A}/")
    assert crawler.outcomes[f"{A}/gone"].error == "FinalFailure: no such page"
