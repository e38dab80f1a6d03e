import random

import pytest

from webcrawl.extract.duplicates import ContentEntry
from webcrawl.model.host_state import VariantStats
from webcrawl.model.reasons import Reason
from webcrawl.options import Options
from webcrawl.policy.traits import substitutions, suspects, traits_of
from webcrawl.policy.twins import outranks
from webcrawl.policy.url_parts import UrlParts, is_numbered_page_of
from webcrawl.policy.variants import STRONG, VariantRules


def url(path):
    return path if "//" in path else f"https://a.test{path}"


def parts(path):
    return UrlParts.of(url(path))


def rules_after(*pairs, stats=None):
    rules = VariantRules(stats or VariantStats(), Options())
    for number, (copy, original) in enumerate(pairs, 1):
        causes = substitutions(parts(copy), parts(original))
        rules.note_variant(url(copy), causes, Reason.SAME_TEXT, STRONG, number)
    return rules


def skips(rules, path):
    rule = rules.against(url(path))
    return bool(rule) and not rules.takes_check(rule, is_comparable=False)


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("/a", "/a?print=1"),
        ("/w?title=A", "/w?title=A&oldid=7"),
        ("/a", "/print/a"),
        ("/a", "/a/print"),
        ("/a/", "/a/index.html"),
        ("/a", "https://www.a.test/a"),
        ("/a", "http://a.test/a"),
        ("/tree/a", "/commit/?id=7"),
        ("/wiki?name=A", "/info/3fa9c2d41b7e"),
    ],
)
def test_the_plainer_url_outranks_the_other_unless_that_is_canonical(winner, loser):
    plain, other = ContentEntry(url(winner)), ContentEntry(url(loser))
    assert outranks(plain, other) and not outranks(other, plain)
    assert outranks(other, plain._replace(canonical=other.url))


@pytest.mark.parametrize(
    "pair", [("/a", "/b/c"), ("/comic/", "/comic/7"), ("/a", "https://b.test/a?x=1")]
)
def test_between_other_copies_the_first_stays(pair):
    first, second = (ContentEntry(url(path)) for path in pair)
    assert not outranks(first, second) and not outranks(second, first)


@pytest.mark.parametrize(
    ("copy", "original", "unseen", "plain"),
    [
        ("/{}/?ref=nav", "/{}/", "/a/?ref=nav&id=7", "/a/?id=7"),
        ("/w?do=print&id={}", "/w?do=show&id={}", "/w?do=print&id=z", "/w?id=z&do=show"),
        ("/g?p=x;f={};raw", "/g?p=x;f={}", "/g?p=x;raw;all", "/g?p=x;all"),
        ("/print/{}", "/{}", "/print/z", "/z"),
        ("/old/{}.html", "/new/{}.html", "/old/z.html", "/new/z.html"),
        ("/notes/{}/amp/", "/notes/{}/", "/notes/a/amp/", "/notes/a/"),
        ("https://www.a.test/{}", "/{}", "https://www.a.test/z?x=1", "/z?x=1"),
    ],
)
def test_four_copies_teach_a_substitution(copy, original, unseen, plain):
    pairs = [(copy.format(name), original.format(name)) for name in "abcd"]

    assert not skips(rules_after(*pairs[:3]), unseen)
    assert skips(rules := rules_after(*pairs), unseen)
    assert rules.plain_url(url(unseen)) == url(plain)
    assert not skips(rules, original.format("z"))


@pytest.mark.parametrize(
    ("variant", "page", "names"),
    [
        ("/w?title=A&action=info", "/w?title=A", ["?action", "/w?action", "?action=info"]),
        ("/w?title=Special:Log/A", "/w?title=A", ["?title=Special:*"]),
        ("/wiki/Special:Log/A", "/wiki/A", ["/wiki/Special:*"]),
        ("/w/index.php?title=A&action=info", "/wiki/A", ["/w/index.php?action"]),
        ("/print?id=7", "/item?id=7", ["/print"]),
        ("/list?page=2", "/list", []),
    ],
)
def test_only_what_a_variant_adds_to_its_page_is_suspect(variant, page, names):
    assert [trait.name for trait in suspects(parts(variant), parts(page))] == names


def test_a_rule_tries_each_new_word_and_place_once():
    rules = rules_after(*((f"/notes/{name}?as=text", f"/notes/{name}") for name in "abcd"))

    for path in ("/notes/z?as=full", "/shop/z?as=text"):
        assert [skips(rules, path), skips(rules, path)] == [False, True]


def test_checks_grow_rare_but_never_stop():
    rules = rules_after(*((f"/n/{name}?x=1", f"/n/{name}") for name in "abcd"))
    rule = rules.against(url("/n/z?x=1"))

    checks = [n for n in range(1000) if rules.takes_check(rule, is_comparable=True)]

    assert checks == [3, 10, 29, 84, 247, 448, 649, 850]


def test_one_real_page_ends_a_rule_and_makes_it_hard_to_learn_again():
    stats, pairs = VariantStats(), [(f"/n/{n}?x=1", f"/n/{n}") for n in range(29)]
    rules = rules_after(*pairs[:4], stats=stats)
    assert skips(rules, "/n/z?x=1")

    rules.note_page(traits_of(parts("/n/y?x=1")))

    assert rules.disproved() == ["?x"]
    assert not skips(rules_after(*pairs[:28], stats=stats), "/n/z?x=1")
    assert skips(rules_after(pairs[28], stats=stats), "/n/z?x=1")


def test_other_options_start_the_learning_afresh():
    stats = VariantStats()
    rules_after(*((f"/n/{name}?x=1", f"/n/{name}") for name in "abcd"), stats=stats)

    assert VariantRules(stats, Options()).in_force()
    assert not VariantRules(stats, Options(noindex="ignore")).in_force()


def test_a_hosts_traits_are_bounded_and_its_rules_outlast_a_flood():
    stats, chance = VariantStats(), random.Random(1)
    rules = rules_after(*((f"/n/{name}?x=1", f"/n/{name}") for name in "abcd"), stats=stats)

    for _ in range(2000):
        a, b, c = (chance.randbytes(4).hex() for _ in range(3))
        rules.note_page(traits_of(parts(f"/f{a}/p?{b}={c}")))
        assert len(stats.traits) <= 128

    assert skips(rules, "/n/z?x=1")


@pytest.mark.parametrize(
    ("link", "listing", "is_paging"),
    [
        ("/list?page=2", "/list", True),
        ("/list?cat=1&start=40", "/list?cat=1&start=20", True),
        ("/blog/page/3/", "/blog/", True),
        ("/list?cat=2&page=2", "/list?cat=1", False),
        ("/?page=about", "/", False),
        ("/start/", "/start", False),
    ],
)
def test_a_listings_other_pages_differ_only_in_their_number(link, listing, is_paging):
    assert is_numbered_page_of(url(link), url(listing)) is is_paging
