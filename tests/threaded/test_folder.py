import math
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.threaded.graphs import Graph, binary_tree
from webcrawl import Crawler, CrawlError, FinalFailure, RetryAfter
from webcrawl.components.crawl_options import open_crawl
from webcrawl.options import Options
from webcrawl.store import create_store, state_folder

A = "http://a.test"


@pytest.fixture
def crawler(tmp_path):
    return lambda fetch, **options: Crawler(fetch, 1, math.inf, folder=tmp_path, **options)


def test_a_resume_goes_on_in_order_and_fetches_nothing_again(crawler):
    graph = Graph({f"u{n}": binary_tree(f"u{n}")[1] for n in range(50)} | {"u9": FinalFailure()})
    whole = Crawler(graph, 1, math.inf)
    expected = whole.crawl("u0", 30)
    graph.calls.clear()
    for max_pages in (10, 5, 30, 30):
        resumed = crawler(graph)
        assert resumed.crawl("u0", max_pages) == expected[:max_pages]
    assert (graph.repeats(), resumed.outcomes) == ({}, whole.outcomes)


def test_refusals_are_judged_again_and_a_new_seed_is_added(crawler):
    graph = Graph({f"{A}/": ["/a", "http://b.test/"], f"{A}/a": ["/deep"]})
    assert len(crawler(graph, scope="origin", max_depth=1).crawl(A, 9)) == 2
    assert set(crawler(graph, scope="origin").crawl("name", 9)[2:]) == {"name", f"{A}/deep"}
    assert crawler(graph).crawl(A, 9)[4:] == ["http://b.test/"]


def test_odd_names_and_errors_are_kept(crawler):
    graph = Graph({"s": ["\udcff\\n", "a\0b", "bad"], "bad": FinalFailure("\udcff")})
    first, second = crawler(graph), crawler(graph)
    assert first.crawl("s", 9) == second.crawl("s", 9) == ["s", "\udcff\\n", "a\0b"]
    assert first.outcomes == second.outcomes


def test_crawl_delay_holds_across_runs(crawler):
    times = []

    def fetch(url):
        times.append(time.monotonic())
        return "User-agent: *\nCrawl-delay: 0.3", ["/a"]

    crawler(fetch).crawl(A, 1)
    crawler(fetch).crawl(A, 2)
    assert times[2] - times[1] >= 0.3


def test_a_long_retry_after_holds_across_runs(crawler):
    graph = Graph({"s": RetryAfter(3600)})
    crawler(graph).crawl("s", 1)
    again = crawler(graph)
    again.crawl("s", 1)
    assert (graph.calls, again.outcomes["s"].status) == (["s"], "parked")


def test_a_killed_crawl_loses_no_page(crawler, tmp_path):
    script = """
import os, sqlite3, sys, time
from webcrawl import Crawler

def saved():
    store = sqlite3.connect(sys.argv[1] + "/state/crawl.sqlite")
    return store.execute("SELECT count(*) FROM urls WHERE state = 'done'").fetchone()[0]

def fetch(name):
    number = int(name[1:])
    if number == 60:
        while saved() < 40:
            time.sleep(0.01)
        os.kill(os.getpid(), 9)
    return "", [f"u{2 * number + 1}", f"u{2 * number + 2}"]

Crawler(fetch, 4, 200, folder=sys.argv[1], max_depth=6).crawl("u0", 999)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -signal.SIGKILL
    calls = []
    urls = crawler(lambda n: calls.append(n) or binary_tree(n), max_depth=6).crawl("u0", 999)
    assert sorted(urls) == sorted(f"u{number}" for number in range(127))
    assert "u60" in calls
    assert len(calls) <= 127 - 40


def test_a_folder_serves_one_crawl_at_a_time(crawler):
    outer = crawler(lambda name: crawler(binary_tree).crawl("u0", 1), max_attempts=1)
    outer.crawl("u0", 1)
    assert "another Crawler is using" in outer.outcomes["u0"].error


def test_the_folder_of_a_full_crawl_is_left_alone(crawler, tmp_path):
    state_folder(tmp_path).mkdir()
    with closing(create_store(Options(out=str(tmp_path)))) as store:
        store.write_values({"option delay": "1"})
    with pytest.raises(CrawlError, match="Crawler did not make"):
        crawler(binary_tree).crawl("u0", 1)


def test_a_full_crawl_leaves_a_crawlers_folder_alone(web, crawl):
    crawler = Crawler(binary_tree, 1, math.inf, folder=crawl.out)
    crawler.crawl("u0", 2)

    run = crawl.start(web.site().page("/")).wait()

    assert run.status == 1
    [line] = run.log.splitlines()
    assert "the Crawler class made: give another out" in line
    with pytest.raises(CrawlError, match="the Crawler class made"):
        open_crawl({"out": str(crawl.out)}, needs_seeds=False)
    assert [path.name for path in crawl.out.iterdir()] == ["state"]
    assert crawler.crawl("u0", 3) == ["u0", "u1", "u2"]


@pytest.mark.parametrize(
    "command",
    ["add b.test", "set delay=5", "retry", "block a.test", "unblock a.test", "pause", "resume"],
)
def test_a_crawlers_folder_cannot_be_steered(crawl, command):
    graph = Graph({f"{A}/": ["/bad"], f"{A}/bad": FinalFailure()})
    crawler = Crawler(graph, 1, math.inf, folder=crawl.out)
    crawler.crawl(A, 9)
    graph.calls.clear()

    run = crawl.command(*command.split())

    assert run.status == 1
    [line] = run.log.splitlines()
    assert "the Crawler class made" in line
    assert (crawler.crawl(A, 9), graph.calls) == ([f"{A}/"], [])
