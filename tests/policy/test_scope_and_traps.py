import pytest

from webcrawl.policy.scope import admitting_prefixes, seed_has_moved, seed_prefixes
from webcrawl.policy.traps import Patterns, TrapStatus, pattern_of, trap_shape
from webcrawl.policy.urls import host_of


@pytest.mark.parametrize(
    ("scope", "seed", "url", "is_in"),
    [
        ("prefix", "https://a.org/docs", "https://a.org/docs/x", True),
        ("prefix", "https://a.org/docs/index.html", "https://a.org/docs/x/y?z", True),
        ("prefix", "https://a.org/docs/", "https://a.org/docs2", False),
        ("prefix", "https://a.org/~me/", "https://a.org/%7Eme/x", True),
        ("prefix", "https://a.org/", "https://a.org/x", True),
        ("origin", "https://a.org/", "http://a.org/", False),
        ("origin", "https://a.org/", "https://a.org:444/", False),
        ("site", "https://www.a.co.uk/", "http://shop.a.co.uk:81/", True),
        ("site", "https://a.co.uk/", "https://b.co.uk/", False),
        ("site", "https://a.github.io/", "https://b.github.io/", False),
        ("site", "http://192.0.2.1/", "http://198.51.2.1/", False),
    ],
)
def test_scope(scope, seed, url, is_in):
    assert (
        not set(seed_prefixes(seed)).isdisjoint(admitting_prefixes(url, host_of(url), scope))
    ) is is_in


@pytest.mark.parametrize(
    ("seed", "target", "has_moved"),
    [
        ("http://a.org/", "https://www.a.org/start/here", True),
        ("http://a.org/", "https://b.org/?from=a", True),
        ("http://a.org/", "https://b.org/en-gb/index.html", True),
        ("http://a.org/", "https://social.org/hp", False),
        ("http://a.org/", "https://consent.org/?continue=https%3A%2F%2Fa.org", False),
        ("http://a.org/docs/", "https://docs.a.org/latest/", True),
        ("http://a.org/docs/", "http://a.org/", False),
    ],
)
def test_where_a_seed_redirects_to(seed, target, has_moved):
    assert seed_has_moved(seed, target) is has_moved


@pytest.mark.parametrize(
    ("path", "is_trap"),
    [
        ("/more/more/more/more/", True),
        ("/one/two/one/two/one/two/one/two", True),
        ("/" + "x" * 5000, True),
        ("/?" + "&".join(f"p{n}=1" for n in range(40)), True),
        ("/docs/api/docs/api/docs", False),
        ("/0/0/0/0/17.html", False),
        ("/2011/11/11/11", False),
    ],
)
def test_traps_by_shape(path, is_trap):
    assert bool(trap_shape(f"https://a.org{path}")) is is_trap


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("/item?id=1", "/item?id=22", True),
        ("/item?id=1", "/search?id=1", False),
        ("/cal/2030/01/02", "/cal/2031/11/12", True),
        ("/tag/red", "/tag/blue", True),
        ("/tag/red", "/post/red", False),
        ("/x/a/b/c/d", "/x/d/c/b/a/e/f", True),
    ],
)
def test_patterns(first, second, is_same):
    assert (pattern_of(f"http://a.org{first}") == pattern_of(f"http://a.org{second}")) is is_same


def test_a_pattern_is_demoted_then_cut_but_a_gap_in_a_large_real_one_never_cuts_it():
    url, stored = "http://a.org/item?id=1", {}
    barren, real = Patterns(stored), Patterns({})
    for _ in range(300):
        real.good(pattern_of(url))
    statuses = []
    for _ in range(1000):
        for patterns in (barren, real):
            patterns.barren(pattern_of(url))
        statuses.append(Patterns(stored).status(url))

    assert list(dict.fromkeys(statuses)) == [TrapStatus.SOUND, TrapStatus.DEMOTED, TrapStatus.CUT]
    assert real.status(url) is TrapStatus.DEMOTED
