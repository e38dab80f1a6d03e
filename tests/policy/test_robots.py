import base64
import json
import os
import random
import re
from pathlib import Path

import pytest

from webcrawl.policy.robots import Robots, product_token
from webcrawl.policy.robots_file import MAX_ROBOTS_BYTES, robots_text

SITE = "http://a.test"
RULES = "User-agent: *\nDisallow: /private\n"


def robots(content):
    body = content.encode() if isinstance(content, str) else content
    return Robots(robots_text(body), "WebCrawl/1.0 (+mailto:ann@a.test)")


@pytest.mark.parametrize(
    ("user_agent", "token"),
    [("WebCrawl/1.0 (x)", "webcrawl"), (" my-bot2 x", "my-bot2"), ("*", "*"), ("", "")],
)
def test_the_product_token_is_the_first_name_in_lower_case(user_agent, token):
    assert product_token(user_agent) == token


UNTIDY_FILES = {
    "BOM": RULES.encode("utf-8-sig"),
    "BOM after a CDN's rules": "User-agent: other\nDisallow: /\n\ufeff" + RULES,
    "UTF-16": RULES.encode("utf-16"),
    "UTF-16 with no BOM": RULES.encode("utf-16-be"),
    "leading NUL": "\0" + RULES,
    "CR": RULES.replace("\n", "\r"),
    "invalid UTF-8 and NULs": b"# caf\xe9 \xed\xa0\x80\n" + RULES.encode() + b"\0\0",
    "HTML pre": f"<!DOCTYPE html><html><body><pre>{RULES}</pre></body></html>",
    "HTML br": "<html><p><b>User-agent:</b>&nbsp;*<br/>Disallow: &#47;private</p>Disallow all this",
    "sloppy": " USER AGENT : * # all\nDisalow /private",
}


@pytest.mark.parametrize("content", UNTIDY_FILES.values(), ids=UNTIDY_FILES)
def test_the_rules_of_an_untidy_file_are_read(content):
    assert not robots(content).allows(f"{SITE}/private/a")
    assert robots(content).allows(f"{SITE}/public")


def test_the_text_can_be_stored_anywhere():
    rng = random.Random(1)
    for _ in range(300):
        start = rng.choice([b"", b"\xff\xfe", b"\xfe\xff", b"<p>Allow: &#0;&#xd800;"])
        text = robots_text(start + rng.randbytes(rng.randrange(60)))
        assert b"\0" not in text.encode()


def test_a_line_cut_by_the_size_limit_is_dropped():
    start, end = "User-agent: *\nDisallow: /a\n", "\nDisallow: /"
    parsed = robots(start + "#" * (MAX_ROBOTS_BYTES - len(start + end)) + end + "b\n")
    assert parsed.allows(f"{SITE}/b")
    assert not parsed.allows(f"{SITE}/a")


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("User-agent: web|Disallow: /|User-agent: crawl|Disallow: /", True),
        ("User-agent: webcrawler|User-agent: webcrawl2|User-agent: *bot|Disallow: /", True),
        ("User-agent: WEBCRAWL/2|Disallow: /", False),
        ("User-agent: *|Disallow: /|User-agent: webcrawl|Disallow:", True),
        ("User-agent: *|Disallow: /|User-agent: webcrawl", True),
        ("User-agent: webcrawl|Disallow:|User-agent: other|Disallow: /", True),
        ("User-agent: webcrawl|Allow: /a|User-agent: webcrawl|Disallow: /", False),
        ("User-agent: webcrawl|Crawl-delay: 5||User-agent: other|Disallow: /", False),
        ("Disallow: /", True),
    ],
)
def test_only_our_own_groups_apply(text, allowed):
    assert robots(text.replace("|", "\n")).allows(f"{SITE}/") is allowed


@pytest.mark.parametrize(
    ("rules", "path", "deciding"),
    [
        ("Disallow: /*%2F", "/a/b", None),
        ("Disallow: /*%2F", "/a%2fb", "Disallow: /*%2F"),
        ("Disallow: /é", "/%C3%A9", "Disallow: /é"),
        ("Disallow: /a\u2028b", "/a", None),
        ("Disallow: /", "/robots.txt", None),
        ("Disallow: /a # why|Disallow: /b", "/b", "Disallow: /b"),
        ("Disallow: /a|Allow: /a", "/a", "Allow: /a"),
        ("Disallow: /|Allow: /$", "/", "Allow: /$"),
        ("Disallow: /|Allow: /index.html", "/", "Disallow: /"),
        ("Disallow: /private/|Allow: /*?page=", "/private/?page=1", "Disallow: /private/"),
        ("Disallow: /~a/|Allow: /%7Ea", "/~a/", "Disallow: /~a/"),
        ("Disallow: /" + "*a" * 300 + "b", "/" + "a" * 900, None),
    ],
    ids=range(12),
)
def test_the_longest_matching_rule_decides(rules, path, deciding):
    parsed = robots("User-agent: *\n" + rules.replace("|", "\n"))
    assert parsed.deciding_rule(SITE + path) == deciding
    assert parsed.allows(SITE + path) is not (deciding or "").startswith("Disallow")


def test_a_legacy_byte_matches_its_escape():
    assert not robots(b"User-agent: *\nDisallow: /caf\xe9").allows(f"{SITE}/caf%E9")


def test_random_rules_decide_as_the_rfc_says():
    rng = random.Random(2)

    def word(letters):
        return "/" + "".join(rng.choices(letters, k=rng.randrange(5)))

    def matches(pattern, path):
        return re.match(re.escape(pattern).replace(r"\*", ".*").replace(r"\$", "$"), path)

    for _ in range(300):
        rules = [(word("ab/?*") + rng.choice(["", "", "$"]), rng.random() < 0.5) for _ in range(6)]
        lines = [f"{'Allow' if allow else 'Disallow'}: {pattern}" for pattern, allow in rules]
        parsed = robots("\n".join(["User-agent: *", *lines]))
        for path in (word("ab/?") for _ in range(5)):
            ranks = [(len(pattern), allow) for pattern, allow in rules if matches(pattern, path)]
            assert parsed.allows(SITE + path) is max(ranks, default=(0, True))[1], (lines, path)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        *[("0.2", 0.2), ("3600", 3600), ("1e9", 1e9), ("1e999", 1e9), ("0,5", 0.5), ("10s", 10)],
        *[("abc", None), ("-1", None), ("nan", None), ("inf", None), ("", None)],
    ],
)
def test_crawl_delay_is_a_finite_number_or_nothing(value, seconds):
    assert robots(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == seconds


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("User-agent: webcrawl|Crawl-delay: 5|User-agent: b|Disallow: /", 5),
        ("User-agent: a|Crawl-delay: 5|User-agent: webcrawl|Disallow: /", None),
        ("User-agent: *|Crawl-delay: 1|User-agent: slow|Crawl-delay: 3600", 1),
        ("User-agent: webcrawl|User-agent: b|Disallow: /a|Crawl-delay: 5", 5),
        ("User-agent: *|Crawl-delay: 7|Allow: /|User-agent: *|Crawl-delay: 2", 7),
        ("User-agent: *|Crawl-delay: 7|Allow: /|User-agent: webcrawl|Allow: /", None),
    ],
)
def test_crawl_delay_is_for_the_agents_just_above_it(text, seconds):
    assert robots(text.replace("|", "\n")).crawl_delay == seconds


def test_sitemaps_belong_to_no_group_but_usage_lines_do():
    parsed = robots(
        "Sitemap: /a.xml\nContent-Usage: train-ai=n\n"
        "User-agent: other\nContent-Signal: ai-train=yes\nSitemap: //b.test/B.xml\n"
        "User-agent: *\nCONTENT-SIGNAL: /A ai-train=no\nSitemap: /a.xml"
    )
    assert parsed.sitemaps == ["/a.xml", "//b.test/B.xml"]
    assert parsed.other_lines == [
        ("content-usage", "train-ai=n"),
        ("content-signal", "/A ai-train=no"),
    ]


def contradicts_the_rfc(case):
    """Whether a public case expects a rule not to match its URL because of escaping alone.

    RFC 9309, section 2.2.2, has non-ASCII octets percent-encoded, and escaped unreserved ones
    decoded, before the comparison. These cases compare what is written.
    """
    escaped_differently = case["url"].endswith("ツ") or (
        case["url"].endswith("/baz") and "%62%61%7A" in case.get("robots", "")
    )
    return escaped_differently and not case["allowed"]


def test_the_public_standard_cases_pass():
    folder = os.environ.get("WEBCRAWL_TEST_DATA")
    if not folder:
        pytest.skip("WEBCRAWL_TEST_DATA does not name the folder of robots-cases.jsonl")
    lines = Path(folder, "robots-cases.jsonl").read_bytes().splitlines()
    cases = [case for case in map(json.loads, lines) if case["kind"] == "standard"]
    assert cases
    for case in cases:
        body = case["robots"].encode() if "robots" in case else base64.b64decode(case["robots_b64"])
        allowed = Robots(robots_text(body), case["agent"]).allows(case["url"])
        assert allowed is (case["allowed"] or contradicts_the_rfc(case)), case
