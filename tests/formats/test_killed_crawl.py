"""A crawl that release 1 left open by `kill -9`. Never regenerate it.

It had crawled the sites of `frozen.serve_pages` and checked them again an hour later. Its last run
died with two requests hanging, and with tail/last in the open files but not committed.
`killed-answers.jsonl` holds what that release's commands said of it.
"""

import json
import time
from functools import partial
from pathlib import Path

import pytest

from tests.formats.frozen import FROZEN_AT, MODIFIED, serve_pages, thaw, url
from tests.operate.support import Operator
from tests.support.faults import shift_clock
from tests.support.web import new_host

RESUMED = {
    "www/flaky": "done saved",
    "www/hanging": "done saved",
    "www/later": "done saved",
    "www/later-copy": "done near_duplicate",
    "www/reserved/two": "done opted_out",
    "www/signed/two": "done opted_out",
    "www/beyond": "done saved",
    "gate/welcome": "done saved",
    "tail/last": "done saved",
}


def answers(command):
    lines = (Path(__file__).parent / "1/killed-answers.jsonl").read_text().splitlines()
    return [answer for name, answer in map(json.loads, lines) if name == command]


def fates(rows):
    return {row["url"]: f"{row['state']} {row['reason']}" for row in rows}


def asked(sites):
    return sorted(url(name + path) for name, site in sites.items() for path in site.paths())


@pytest.fixture
def operator(crawl):
    thaw("1/killed", crawl.out)
    return Operator(crawl)


@pytest.fixture
def sites(web):
    return serve_pages(web)


@pytest.fixture
def resume(operator, crawl, sites, dns):
    """Runs the crawl with its store's clock set to so many seconds after the crash."""
    addresses = {name: site.host for name, site in sites.items()} | {"down.pages.test": new_host()}

    def resume(seconds, **options):
        clock = partial(shift_clock, FROZEN_AT + seconds - time.time())
        return crawl(dns_servers=dns(addresses).address, before=clock, **options)

    return resume


def test_the_commands_say_what_release_1_said(operator):
    def less_wording(answer):
        steps = {"chain": "url", "attempts": "date"}
        wording = ("sentence", "rule", "remedy", "history", "detail")
        return {
            name: [step[steps[name]] for step in value] if name in steps else value
            for name, value in answer.items()
            if name not in wording
        }

    changes = operator("changes", "--since", "2020-01-01T10:30", "--json").splitlines()
    for command, rows in (("list", operator.rows()), ("changes", map(json.loads, changes))):
        for row, then in zip(rows, answers(command), strict=True):
            assert row.items() >= then.items()  # a release may add fields
    for then in answers("explain"):
        now = operator.json("explain", then["url"])
        assert less_wording(now).items() >= less_wording(then).items()
        assert bool(now["history"]) == bool(then["history"])

    status = operator.json("status")
    assert status["parked_hosts"] == {"crawl_delay": 1, "no_such_host": 1, "retry_after": 1}
    assert status["blocked"] == ["banned.pages.test"]
    [worker] = status["workers"]
    assert (worker["machine"], worker["hosts"], worker["is_alive"]) == ("machine.test", 3, False)
    assert "Disallow: /private" in operator.json("explain", url("www/private/three"))["rule"]


def test_a_resume_cuts_the_tails_and_goes_on_by_the_stored_rules(operator, sites, resume, tmp_path):
    output = operator.output
    sealed = {p: p.read_bytes() for p in output.files("[wt]*/*") if p.suffix != ".open"}

    resume(600)

    assert asked(sites) == sorted(map(url, RESUMED))
    assert len(sites["www.pages.test"].log) == 7  # neither robots.txt nor tdmrep.json again
    welcome, guess = sites["gate.pages.test"].log
    assert guess.path == "/sitemap.xml"  # since that was its first page
    assert set(welcome.headers["cookie"].split("; ")) >= {"step=s2", "visitor=v1"}
    expected = fates(answers("list")) | {url(name): fate for name, fate in RESUMED.items()}
    expected[url("www/private/two")] = "refused robots"
    expected |= {url(f"{new}/sitemap.xml"): "done no_sitemap" for new in ("gate", "tail")}
    expected[url("down/")] = "parked connect_failed"
    assert fates(operator.rows()) == expected

    assert output.files("*/*.open") == output.files("state/*.lock") == []
    assert {path: path.read_bytes() for path in sealed} == sealed
    assert [output.urls().count(url(name)) for name in ("www/more", "tail/last")] == [1, 1]
    operator("verify")
    operator("export", "corpus.jsonl")
    exported = map(json.loads, (tmp_path / "corpus.jsonl").read_bytes().splitlines())
    saved = [page for page, fate in expected.items() if fate == "done saved"]
    assert sorted(row["url"] for row in exported) == sorted(saved)


def test_a_resume_years_later_reads_the_rules_again_and_wakes_the_parked_host(
    operator, sites, resume
):
    resume(5 * 365 * 86_400)

    assert asked(sites) == sorted(map(url, [*RESUMED, "busy/"]))
    assert "/robots.txt" in [hit.path for hit in sites["www.pages.test"].log]
    operator("verify")


def test_a_recrawl_revalidates_with_the_stored_history(operator, sites, resume):
    output = operator.output
    resume(600)
    texts = output.documents()

    resume(1200, recrawl="once")

    headers = {hit.path: hit.headers for hit in sites["www.pages.test"].log}
    sent = headers["/story"].get("if-none-match"), headers["/dated"].get("if-modified-since")
    # The stored history makes the host due for an audit, so one of the two is fetched whole.
    assert sent in [('"story-1"', None), (None, MODIFIED)]
    kinds = [r.kind for r in output.records("response", "revisit") if r.url == url("www/news")]
    assert kinds == ["response", "response", "revisit"]
    new = [document["url"] for document in output.documents() if document not in texts]
    assert new == [url("odd/")]  # it used to crash the parser
    assert "3 visits" in operator.json("explain", url("www/news"))["history"]
    now = fates(operator.rows())
    for name in ("copy", "same", "nearly", "leaving", "reserved/one", "noai", "moved"):
        assert now[url(f"www/{name}")] == fates(answers("list"))[url(f"www/{name}")]
    operator("verify")
