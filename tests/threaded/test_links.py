"""Which URLs a crawl takes in: links, robots.txt, scope, depth and redirects."""

import pytest

from tests.threaded.graphs import Graph, binary_tree, simulate
from webcrawl import Redirect

A, B = "http://a.test", "http://b.test"


def fetched(pages, seed, **rules):
    return simulate(Graph(pages), seed, max_workers=1, **rules)[0].fetched


def test_links_are_resolved_and_normalised_and_bad_ones_skipped():
    links = ["http://[x", None, "mailto:a@a.test", "ftp://a.test/", "u0", "../b#top", "/b"]
    links += ["HTTP://A.test:80/b?utm_source=x", " //b.test ", "", "#top"]
    found = fetched({f"{A}/d/p": links}, "HTTP://a.test:80/d/p#x")
    assert sorted(found) == [f"{A}/b", f"{A}/d/p", f"{A}/d/u0", f"{B}/"]


def test_plain_names_pass_through_and_have_no_robots_txt():
    names = ["U0", "a b", "/x/../y#z", "é", "node:1", "fake://a/b", "example.org", "\udcff"]
    graph = Graph({"u0": names})
    simulate(graph, "u0", max_workers=1, scope="site")
    assert graph.calls == ["u0", *names]


def test_a_page_behind_a_disallowed_page_is_never_reached():
    graph = Graph(
        {
            f"{A}/robots.txt": "User-agent: *\nDisallow: /private",
            f"{A}/": ["/private", "/open", "/robots.txt"],
            f"{A}/private": ["/behind"],
        }
    )
    pages, _ = simulate(graph, A)
    assert graph.calls == [f"{A}/robots.txt", f"{A}/", f"{A}/open"]
    refused = ("refused", 1, "disallowed by robots.txt: Disallow: /private", 0, f"{A}/")
    assert pages.outcomes()[f"{A}/private"] == refused


@pytest.mark.parametrize(("agent", "expected"), [("*", [f"{A}/"]), ("MyBot/2.0", [])])
def test_the_user_agent_chooses_the_group(agent, expected):
    robots = "\ufeffUser-agent: mybot\nDisallow: /\n\nUser-agent: *\nDisallow: /x"
    assert fetched({f"{A}/robots.txt": robots}, A, user_agent=agent) == expected


def test_a_failed_robots_txt_is_asked_for_once_and_means_no_rules():
    graph = Graph({f"{A}/robots.txt": TimeoutError(), f"{A}/": ["/a"]})
    simulate(graph, A)
    assert graph.calls == [f"{A}/robots.txt", f"{A}/", f"{A}/a"]


@pytest.mark.parametrize(
    ("scope", "count"), [("prefix", 1), ("origin", 2), ("site", 3), ("web", 4), (None, 4)]
)
def test_scope(scope, count):
    seed = "http://example.org/docs/"
    links = [f"{seed}a", "http://example.org/b", "http://sub.example.org/", "http://example.com/"]
    assert set(fetched({seed: links}, seed, scope=scope)) == {seed, *links[:count]}


@pytest.mark.parametrize(("max_depth", "count"), [(0, 1), (1, 3), (3, 15)])
def test_pages_at_the_depth_limit_are_fetched_and_not_expanded(max_depth, count):
    pages, calls = simulate(binary_tree, "u0", max_depth=max_depth)
    assert len(pages.fetched) == len(calls) == count


def test_a_url_keeps_its_first_depth_unless_that_was_too_deep():
    graph = {"s": ["slow", "a"], "a": ["b"], "b": ["c"], "slow": ["c"]}
    for max_depth, depth in [(None, 3), (2, 2)]:
        pages, _ = simulate(
            Graph(graph), "s", takes=lambda url: 9 if url == "slow" else 1, max_depth=max_depth
        )
        assert pages.outcomes()["c"][:2] == ("fetched", depth)


def test_a_redirect_target_passes_every_check_and_keeps_the_depth():
    targets = ["/new", "/private", B, "/", "javascript:x"]
    graph = {f"{A}/{number}": Redirect(target) for number, target in enumerate(targets)}
    graph |= {f"{A}/": list(graph), f"{A}/robots.txt": "User-agent: *\nDisallow: /private"}
    pages, _ = simulate(Graph(graph), A, scope="origin", max_depth=1)
    assert pages.fetched == [f"{A}/", f"{A}/new"]
    statuses = [pages.outcomes()[f"{A}/{number}"].status for number in range(5)]
    assert statuses == ["redirected"] * 4 + ["failed"]


def test_a_redirect_loop_ends():
    pages, calls = simulate(Graph({"a": Redirect("b"), "b": Redirect("a")}), "a")
    assert (pages.outcomes()["a"].error, len(calls)) == ("over 20 redirects", 21)


@pytest.mark.parametrize(("path", "count"), [("/", 2), ("/profile/me", 1)])
def test_a_seed_that_moves_takes_the_scope_along_only_to_a_front_page(path, count):
    graph = {f"{A}/": Redirect(B + path), B + path: ["/more"]}
    assert len(fetched(graph, A, scope="origin")) == count


def test_redirected_robots_txt_rules_the_origin_that_was_asked():
    graph = {f"{A}/robots.txt": Redirect(f"{B}/r"), f"{B}/r": "User-agent: *\nDisallow: /x"}
    assert fetched(graph | {f"{A}/": ["/x", f"{B}/x"]}, A) == [f"{A}/", f"{B}/x"]


def test_a_site_that_moved_to_https_has_its_robots_txt_read_once():
    secure = "https://a.test"
    graph = {A + path: Redirect(secure + path) for path in ("/", "/robots.txt")}
    graph = Graph(
        graph | {f"{secure}/robots.txt": "User-agent: *\nDisallow: /x", f"{secure}/": ["x"]}
    )
    assert (simulate(graph, A)[0].fetched, graph.repeats()) == ([f"{secure}/"], {})


def test_robots_txt_that_redirects_for_ever_has_no_rules():
    graph = Graph({f"{A}/robots.txt": Redirect("/robots.txt")})
    assert simulate(graph, A)[0].fetched == [f"{A}/"]
    assert graph.repeats() == {f"{A}/robots.txt": 6}


@pytest.mark.parametrize("returned", [None, "<html>", ("html", "u1"), ("html", 5), (1, 2, 3)])
def test_a_wrong_return_value_is_named_and_not_retried(returned):
    pages, calls = simulate(lambda url: returned, "u0")
    assert "fetch_fn must return" in pages.outcomes()["u0"].error
    assert len(calls) == 1
