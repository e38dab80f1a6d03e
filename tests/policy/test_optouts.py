import json

import pytest

from webcrawl.policy.optouts import MAX_USAGE_LINES, SIGNALS, opt_out_signals
from webcrawl.policy.robots import Robots
from webcrawl.policy.tdmrep import MAX_TDMREP_RULES, parse_tdmrep


def signals(robots="", tdmrep=(), headers=(), metas=()):
    """For the page /blog/post.html. `|` parts the lines of robots.txt."""
    rules = [{"location": location, "tdm-reservation": value} for location, value in tdmrep]
    return opt_out_signals(
        "https://a.test/blog/post.html",
        robots_lines=Robots("User-agent: *\n" + robots.replace("|", "\n"), "webcrawl").other_lines,
        tdmrep=parse_tdmrep(json.dumps(rules).encode()),
        headers=headers,
        metas=metas,
        agent="webcrawl",
    )


@pytest.mark.parametrize(
    ("field", "statement", "refuses"),
    [
        ("content-signal", "search=yes, ai-train=no", True),
        ("content-signal", "search=yes; AI-Train = No", True),
        ("content-signal", "search=no, ai-input=no, ai-train=yes", False),
        ("content-signal", "ai-input=no", False),
        ("content-usage", "train-ai=n", True),
        ("content-usage", "train-ai=n;why=x, search=y", True),
        ("content-usage", "train-ai=y, search=n", False),
        ("content-usage", "train-ai=n, train-ai=y", False),
        ("content-usage", "train-ai=n, train-ai", False),
        ("content-usage", 'train-ai="n"', False),
        ("content-usage", 'search=y;train-ai=n, note="a, train-ai=n"', False),
        ("content-usage", "bots=n", True),
        ("content-usage", "bots=n, train-ai=y", False),
        ("content-usage", "train-ai=y, train-genai=n", True),
    ],
)
def test_a_statement_means_the_same_in_robots_txt_and_in_a_header(field, statement, refuses):
    expected = [field] if refuses else []
    assert signals(robots=f"{field}: {statement}") == expected
    assert signals(headers=[(field, statement)]) == expected


@pytest.mark.parametrize(
    ("field", "yes", "no"),
    [
        ("content-signal", "ai-train=yes", "ai-train=no"),
        ("content-usage", "train-ai=y", "train-ai=n"),
    ],
)
@pytest.mark.parametrize(
    ("lines", "refuses"),
    [
        ("{f}: /blog/ {no}", True),
        ("{f}: /shop/ {no}", False),
        ("{f}: /*.html$\t{no}", True),
        ("{f}: /blog/ {yes}|{f}: {no}", False),
        ("{f}: /blog/post {no}|{f}: /blog/ {yes}", True),
        ("{f}: /blog/ {no}|{f}: /blog/ {yes}", True),
        ("{f}: {no}|Allow: /|User-agent: webcrawl|{f}: {yes}", False),
        ("Allow: /|User-agent: other|{f}: {no}", False),
    ],
)
def test_the_longest_matching_path_of_our_group_decides(field, yes, no, lines, refuses):
    assert signals(lines.format(f=field, yes=yes, no=no)) == ([field] if refuses else [])


def test_a_longer_line_that_is_silent_on_training_lifts_only_content_usage():
    assert signals("Content-Usage: train-ai=n|Content-Usage: /blog/ search=y") == []
    assert signals("Content-Signal: ai-train=no|Content-Signal: /blog/ search=yes") != []


def test_lines_past_the_limit_are_not_read():
    others = "Content-Usage: /shop/ train-ai=y|" * (MAX_USAGE_LINES - 1)
    assert signals(f"{others}Content-Usage: train-ai=n|Content-Usage: / train-ai=y") != []


def test_a_refusal_wins_between_robots_txt_and_a_header():
    for in_robots, in_header in ("yn", "ny"):
        headers = [("content-usage", f"train-ai={in_header}")]
        assert signals(f"Content-Usage: train-ai={in_robots}", headers=headers) == ["content-usage"]


@pytest.mark.parametrize(
    ("rules", "header", "meta", "reserved"),
    [
        ([("/", 1)], None, None, True),
        ([("/", 0)], None, None, False),
        ([("/shop/", 1), ("/Blog/", 1)], None, None, False),
        ([("/blog/*.html$", 0), ("/", 1)], None, None, False),
        ([("/", 1), ("/blog/", 0)], None, None, True),
        ([("/blog/", 7), ("blog", "1")], None, None, True),
        ([("/", 1)], "0", None, False),
        ([("/", 0)], "1", None, True),
        ([("/", 1)], "maybe", None, True),
        ([], "1", "0", False),
        ([], "0", " 1 ", True),
        ([], "2", None, False),
    ],
)
def test_tdmrep_takes_the_meta_tag_then_the_header_then_the_first_rule(
    rules, header, meta, reserved
):
    headers, metas = ([("tdm-reservation", value)] if value else [] for value in (header, meta))
    assert signals(tdmrep=rules, headers=headers, metas=metas) == (["tdmrep"] if reserved else [])


@pytest.mark.parametrize(
    "body",
    [b"", b"<html>", b"\xff", b"null", b'[1, [], {"location": 1}]', b"[" * 100_000, b"9" * 9000],
    ids=range(7),
)
def test_junk_in_place_of_tdmrep_json_has_no_rules(body):
    assert parse_tdmrep(body) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_rules_are_bounded_and_can_be_stored_as_json(encoding):
    written = json.dumps([{"location": "/", "tdm-reservation": 1}] * (MAX_TDMREP_RULES + 1))
    rules = parse_tdmrep(written.encode(encoding))
    assert len(rules) == MAX_TDMREP_RULES
    assert json.loads(json.dumps(rules)) == rules


def test_noai_refuses_but_noimageai_says_nothing_about_text():
    assert signals(metas=[("robots", "index, NoAI")]) == ["noai"]
    assert signals(headers=[("x-robots-tag", "noai")]) == ["noai"]
    assert signals(metas=[("robots", "noimageai, none")]) == []
    assert signals(headers=[("x-robots-tag", "other: noai")]) == []


def test_every_refusing_signal_is_listed():
    robots = "Content-Usage: train-ai=n|Content-Signal: ai-train=no"
    assert signals(robots, [("/", 1)], metas=[("robots", "noai")]) == list(SIGNALS)
