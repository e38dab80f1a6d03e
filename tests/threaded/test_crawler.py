"""The Crawler on real threads."""

import math
import os
import random
import signal
import subprocess
import sys
import threading
import time

import pytest

from tests.threaded.graphs import Graph, binary_tree
from webcrawl import Crawler, FinalFailure, HttpFetch
from webcrawl.threaded.schedule import Schedule

FAST = math.inf


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.fixture
def contention():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def test_a_flaky_tree_gives_exactly_max_pages():
    chance = random.Random(1)

    def fetch(name):
        if chance.random() < 0.05:
            raise OSError("flaky")
        return binary_tree(name)

    urls = Crawler(fetch, 4, 50).crawl("u0", 50)
    assert len(urls) == len(set(urls)) == 50


def test_a_seed_that_always_fails_gives_nothing():
    graph = Graph({"u0": OSError("down")})
    crawler = Crawler(graph, 4, 50)
    assert crawler.crawl("u0", 50) == []
    assert graph.calls == ["u0"] * 4
    assert crawler.outcomes["u0"].error == "OSError: down"


def test_one_worker_goes_breadth_first_and_a_second_crawl_starts_afresh():
    crawler = Crawler(binary_tree, 1, FAST)
    assert crawler.crawl("u0", 40) == [f"u{number}" for number in range(40)]
    assert crawler.outcomes["u40"] == ("queued", 5, None, 0, "u19")
    assert crawler.crawl("u1", 2) == ["u1", "u3"]
    assert crawler.crawl("u0", 0) == []


@pytest.mark.parametrize("workers", [1, 8])
def test_a_cycle_ends(workers):
    graph = Graph({"a": ["b"], "b": ["c", "b"], "c": ["a"]})
    assert Crawler(graph, workers, FAST).crawl("a", 99) == ["a", "b", "c"]


def test_all_threads_fetch_from_one_host_at_once():
    together = threading.Barrier(8, timeout=60)

    def fetch(url):
        if url[-1].isdigit():
            together.wait()
        return "", map(str, range(16))

    assert len(Crawler(fetch, 8, FAST, 1).crawl("http://a.test/", 99)) == 17


def test_a_stuck_host_leaves_a_thread_to_one_with_a_delay():
    other_is_done = threading.Event()

    def fetch(url):
        if url.startswith("http://slow.test/p") and not other_is_done.wait(60):
            raise FinalFailure("starved")
        if url == "http://quick.test/p9":
            other_is_done.set()
        robots = "User-agent: *\nCrawl-delay: 0.005" if "quick" in url else ""
        return robots, [*(f"/p{number}" for number in range(10)), "http://quick.test/"]

    assert len(Crawler(fetch, 4, FAST).crawl("http://slow.test/", 99)) == 22


def test_idle_threads_do_not_poll(monkeypatch):
    looks, take = [], Schedule.take
    monkeypatch.setattr(Schedule, "take", lambda *args: looks.append(1) or take(*args))

    def fetch(name):
        time.sleep(0.2)
        return binary_tree(name)

    assert len(Crawler(fetch, 16, FAST, default_crawl_delay=0.2).crawl("u0", 2)) == 2
    assert len(looks) <= 2 * 16


@pytest.mark.usefixtures("contention")
@pytest.mark.parametrize("seed", range(24))
def test_32_threads_never_fetch_twice_overshoot_or_hang(seed, tmp_path):
    chance = random.Random(seed)
    urls = [f"http://h{n % 7}.test/{n}" if seed % 2 else f"u{n}" for n in range(300)]
    links = {url: [*chance.sample(urls, 10), *urls[:5], urls[n - 1]] for n, url in enumerate(urls)}
    flaky = dict.fromkeys(chance.sample(urls, 10 if seed % 3 == 0 else 0), 2)
    graph = Graph(links | {url: (OSError(), links[url]) for url in flaky})
    max_pages = chance.choice([1, 31, 33, 150, 299, 300, 1000])
    crawler = Crawler(
        graph,
        32,
        chance.choice([FAST, 5000]),
        default_crawl_delay=chance.choice([0, 0, 0.0002]),
        host_connections=chance.choice([None, 3]),
        folder=tmp_path if seed % 5 == 0 else None,
    )
    fetched = crawler.crawl(urls[0], max_pages)
    assert len(fetched) == len(set(fetched)) == min(max_pages, 300)
    assert graph.repeats().items() <= flaky.items()
    assert {url for url in graph.calls if "robots" not in url} <= {*fetched, *flaky}


def test_ctrl_c_ends_every_thread_and_keeps_the_outcomes():
    def fetch(name):
        if name == "u20":
            os.kill(os.getpid(), signal.SIGINT)
        return binary_tree(name)

    crawler = Crawler(fetch, 8, 500)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            crawler.crawl("u0", 10**9)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert crawler.outcomes["u20"].status == "fetched"


@pytest.mark.parametrize("exit_", [KeyboardInterrupt, SystemExit])
def test_an_exit_from_the_fetch_function_reaches_the_caller(exit_):
    with pytest.raises(exit_):
        Crawler(Graph({"s": ["a", "b"], "a": exit_(), "b": OSError()}), 4, FAST).crawl("s", 9)


async def fetch_async(url):
    return "", []


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "fetch_fn": [None, "fetch", fetch_async, HttpFetch, lambda: None],
        "max_workers": [0, -1, 1.5, "4", True, None],
        "rate_per_sec": [0, -1, math.nan, "5", None],
        "max_attempts": [0, 2.5],
        "default_crawl_delay": [-1, math.nan, math.inf, None],
        "user_agent": ["", None, "a\r\nb"],
        "scope": ["galaxy", ["site"]],
        "max_depth": [-1, "2"],
        "host_connections": [0],
        "folder": ["", 5, __file__],
    }.items(),
)
def test_wrong_arguments_raise_at_once(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            Crawler(**{"fetch_fn": binary_tree, "max_workers": 1, "rate_per_sec": 1, name: value})


@pytest.mark.parametrize(
    ("seed", "max_pages"), [("", 1), (None, 1), ("http://", 1), ("u0", -1), ("u0", 1.5)]
)
def test_a_wrong_seed_or_budget_raises(seed, max_pages):
    with pytest.raises(ValueError, match=r"seed_url|max_pages"):
        Crawler(binary_tree, 1, 1).crawl(seed, max_pages)


def test_imports_are_light():
    script = """
import sys, webcrawl
assert not [name for name in sys.modules if name.startswith("webcrawl.")]
from webcrawl import Crawler
assert sys.modules.keys().isdisjoint(["scrapy", "twisted", "pycurl", "numpy"])
from webcrawl import HttpFetch
assert sys.modules.keys().isdisjoint(["scrapy", "twisted"])
assert not hasattr(webcrawl, "Spider")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
