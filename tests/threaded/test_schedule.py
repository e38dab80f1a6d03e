"""Rate, delay, retries and fairness, by an injected clock."""

import random
from itertools import pairwise

import pytest

from tests.threaded.graphs import Graph, binary_tree, simulate
from webcrawl import FinalFailure, Redirect, RetryAfter
from webcrawl.policy.urls import host_of

A, B = "http://a.test", "http://b.test"


def site(origin, pages, robots=None):
    links = {f"{origin}/": [f"/{number}" for number in range(pages)]}
    return links | ({f"{origin}/robots.txt": f"User-agent: *\n{robots}"} if robots else {})


def on(origin, calls):
    return [call for call in calls if call.url.startswith(origin)]


def pauses(calls):
    return [round(after.start - before.end, 4) for before, after in pairwise(calls)]


def most_at_once(calls):
    return max(sum(other.start <= call.start < other.end for other in calls) for call in calls)


def assert_within(rate, calls):
    for first, start in enumerate(calls):
        for count, end in enumerate(calls[first:], 1):
            assert count <= max(1, rate) + rate * (end.start - start.start) + 1e-6


@pytest.mark.parametrize("rate", [0.2, 1, 1.01, 5, 50])
def test_the_rate_is_kept_and_used(rate):
    _, calls = simulate(binary_tree, "u0", 120, rate_per_sec=rate, max_workers=16)
    assert_within(rate, calls)
    assert calls[-1].start == pytest.approx(119 / rate, abs=0.05)


def test_a_long_lull_saves_up_no_burst():
    graph = Graph({"s": [f"p{n}" for n in range(60)]})
    takes = {"s": 100}.get
    _, calls = simulate(graph, "s", takes=lambda url: takes(url, 0), rate_per_sec=10)
    assert_within(10, calls)


def test_robots_txt_and_retries_take_tokens_and_refusals_take_none():
    graph = Graph(site(A, 3, "Disallow: /1") | {f"{A}/0": OSError()})
    _, calls = simulate(graph, A, rate_per_sec=1)
    assert [call.start for call in calls] == list(range(7))  # robots.txt, 2 pages and 4 failures


def test_backoff_doubles_from_a_tenth_of_a_second_with_jitter():
    pages, calls = simulate(Graph({"s": OSError("down")}), "s", max_attempts=6)
    shares = [pause / (0.1 * 2**number) for number, pause in enumerate(pauses(calls))]
    assert len(set(shares)) == 5
    assert all(0.75 <= share <= 1.25 for share in shares)
    assert pages.outcomes() == {"s": ("failed", 0, "OSError: down", 6, None)}


def test_a_retry_holds_neither_the_thread_nor_its_host():
    graph = Graph({"s": ["flaky", "a", "b"], "flaky": (OSError(), [])})
    pages, calls = simulate(graph, "s", max_workers=1)
    assert pages.fetched == ["s", "a", "b", "flaky"]
    assert pauses(calls)[:3] == [0, 0, 0]
    assert pages.outcomes()["flaky"] == ("fetched", 1, None, 2, "s")


def test_a_final_failure_is_not_retried_and_stays_seen():
    graph = Graph({"s": ["gone", "a"], "a": ["gone"], "gone": FinalFailure("404")})
    pages, _ = simulate(graph, "s", max_workers=1)
    assert (pages.fetched, graph.repeats()) == (["s", "a"], {})


@pytest.mark.parametrize(
    ("robots", "default", "pause"),
    [
        ("Crawl-delay: 2", 0, 2),
        ("Crawl-delay: 0.5", 3, 0.5),
        ("Crawl-delay: abc", 3, 3),
        ("Disallow: /x", 3, 3),
        (None, 3, 3),
    ],
)
def test_the_delay_follows_every_request_to_a_host(robots, default, pause):
    graph = Graph(site(A, 3, robots) | {f"{A}/0": (OSError(), Redirect("/moved"))})
    _, calls = simulate(graph, A, default_crawl_delay=default)
    assert pauses(calls) == [pause] * 6


def test_a_crawl_delay_of_zero_lifts_the_default():
    _, calls = simulate(Graph(site(A, 8, "Crawl-delay: 0")), A, default_crawl_delay=5)
    assert most_at_once(calls) == 4


def test_plain_names_are_one_host():
    _, calls = simulate(binary_tree, "u0", 5, default_crawl_delay=2)
    assert pauses(calls) == [2] * 4


def test_origins_of_one_host_have_their_own_rules_and_share_the_longest_delay():
    other = "https://a.test:8443"
    graph = site(A, 0, "Crawl-delay: 4") | site(other, 2, "Disallow: /0\nCrawl-delay: 1")
    pages, calls = simulate(Graph(graph | {f"{A}/": [other, "/0"]}), A)
    assert set(pages.fetched) == {f"{A}/", f"{A}/0", f"{other}/", f"{other}/1"}
    assert set(pauses(calls)) == {4}


@pytest.mark.parametrize(("limit", "most"), [(None, 8), (1, 1), (3, 3), (20, 8)])
def test_connections_to_a_host(limit, most):
    _, calls = simulate(Graph(site(A, 30)), A, max_workers=8, host_connections=limit)
    assert most_at_once(calls) == most


def test_a_host_that_rests_holds_no_thread_and_no_token():
    graph = Graph({"s": [A, B]} | site(A, 5, "Crawl-delay: 100") | site(B, 20))
    _, calls = simulate(graph, "s", max_workers=1, rate_per_sec=10)
    assert on(B, calls)[-1].start < 2.4


@pytest.mark.parametrize("workers", [2, 4, 16])
@pytest.mark.parametrize("robots", [None, "Crawl-delay: 1"])
def test_a_slow_host_never_gathers_all_the_threads(workers, robots):
    graph = {f"{A}/": [*(f"/{n}" for n in range(50)), B], f"{B}/3": (OSError(), OSError(), [])}
    graph = Graph(site(B, 30, robots) | graph)
    pages, calls = simulate(
        graph,
        A,
        max_workers=workers,
        takes=lambda url: 1000 if url.startswith(A) and url[-1].isdigit() else 0.01,
    )
    assert len(pages.fetched) == 82
    assert on(B, calls)[-1].end < 40
    assert most_at_once(on(A, calls)) == workers  # once the other is done


def test_endless_new_hosts_starve_no_old_one():
    def fetch(url):
        if url == f"{A}/":
            return "", ["http://n1.test/", "/1", "/2", "/3"]
        number = 0 if url.startswith(A) else int(host_of(url)[1:-5])
        return "", [f"http://n{2 * number + side}.test/" for side in (0, 1) if number]

    pages, _ = simulate(fetch, A, 30, max_workers=1)
    assert f"{A}/3" in pages.fetched


@pytest.mark.parametrize("delay", [0, 0.05])
def test_a_small_crawl_does_not_read_every_linked_hosts_robots_txt(delay):
    graph = Graph({"s": [f"http://h{number}.test/" for number in range(500)]})
    pages, calls = simulate(graph, "s", 10, max_workers=1, default_crawl_delay=delay)
    assert len(pages.fetched) == 10
    assert len(calls) < 30


def test_retry_after_rests_the_whole_host():
    graph = Graph(site(A, 2) | {f"{A}/0": (RetryAfter(30), [])})
    pages, calls = simulate(graph, A, max_workers=1)
    assert (len(pages.fetched), pauses(calls)) == (3, [0, 0, 30, 0])


@pytest.mark.parametrize(
    "graph", [site(B, 2, "Crawl-delay: 1e9"), {f"{B}/": RetryAfter(1e9)}], ids=["robots", "reply"]
)
def test_a_host_that_asks_for_too_long_a_wait_is_parked(graph):
    pages, calls = simulate(Graph({"s": [B, f"{B}/x", A]} | graph), "s", host_connections=1)
    assert pages.fetched == ["s", f"{A}/"]
    assert {pages.outcomes()[url].status for url in (f"{B}/", f"{B}/x")} == {"parked"}
    assert calls[-1].end < 1


@pytest.mark.parametrize("seed", range(40))
def test_random_webs_keep_every_rule(seed):
    chance = random.Random(seed)
    delays = {f"http://h{number}.test": chance.choice([0, 0, 0.3, 2]) for number in range(5)}
    urls = [f"{origin}/{name}" for origin in delays for name in ["private", *range(12)]]
    links = {url: chance.sample(urls, 5) for url in urls}
    broken = set(chance.sample(urls[2:], 5))
    graph = Graph(
        {
            f"{o}/robots.txt": f"User-agent: *\nDisallow: /p\nCrawl-delay: {d}"
            for o, d in delays.items()
        }
        | {url: chance.choice([out, out, (OSError(), out)]) for url, out in links.items()}
        | dict.fromkeys(broken, OSError())
    )
    reachable = [urls[1]]
    for url in reachable:
        reachable += [u for u in links[url] if u not in {*reachable, *broken} and "priv" not in u]
    max_pages, rate, most = chance.choice([7, 30, 99]), chance.choice([2, 40]), chance.randint(1, 4)

    pages, calls = simulate(
        graph,
        urls[1],
        max_pages,
        takes=lambda url: chance.expovariate(5),
        max_workers=chance.choice([1, 2, 8]),
        rate_per_sec=rate,
        host_connections=most,
    )
    assert len(pages.fetched) == len(set(pages.fetched)) == min(max_pages, len(reachable))
    assert set(pages.fetched) <= set(reachable)
    assert not [url for url in graph.repeats() if "robots" in url]
    assert_within(rate, calls)
    for origin, delay in delays.items():
        if own := on(origin, calls):
            assert most_at_once(own) <= most
            assert not delay or all(pause >= delay for pause in pauses(own))
