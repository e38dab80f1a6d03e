"""status, get, explain and list, against one running crawl on each store."""

import csv
import gzip
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from tests.operate.support import Operator
from tests.support.crawls import Crawls
from tests.support.web import Reply, Web, html, prose, redirect
from webcrawl.operate.explaining import explain
from webcrawl.operate.lookup import NotStored, get

HOSTILE = "\x1b]0;owned\x07\x9b2J"
BODY = html(text=prose("zipped") + HOSTILE, head="<title>Zipped</title>").encode()


@pytest.fixture(scope="module")
def live(new_store, tmp_path_factory):
    with Web() as web:
        site, slow, down, other = web.site(), web.site(), web.site(), web.site()
        site.robots("User-agent: *\nDisallow: /private # keep out\n")
        links = "/a /moved /zipped /copy /private/x /gone /flaky /noai /skip /odd"
        site.page("/", *links.split(), "/x/a" + "/x" * 9, other.url("/out"))
        site.page("/a", "/a/b?x=1&y=2")
        site.page("/a/b?x=1&y=2", "/too-deep")
        site.serve("/moved", redirect("/zipped", 301))
        for path in ("/zipped", "/copy"):
            headers = {"Content-Encoding": "gzip", "X-Path": path}
            site.serve(path, Reply(gzip.compress(BODY, mtime=0), headers=headers, chunked=True))
        site.serve("/flaky", Reply(status=500), Reply(html(text=prose("flaky"))))
        site.page("/noai", head='<meta name="robots" content="noai">')
        site.serve("/odd", redirect("mailto:\x1b[2J"))
        slow.robots("User-agent: *\nCrawl-delay: 299\n")  # its page must stay queued
        down.stop()
        crawls = Crawls(tmp_path_factory.mktemp("reading"))
        seeds = site.url("/"), site.url("/moved"), slow.url("/"), down.url("/")
        store = new_store("reading")
        crawls.start(
            *seeds, exclude="/skip", max_depth=2, max_attempts=2, stay_up="on", store=store
        )
        try:
            ask = Operator(crawls)
            ask.wait_for(
                lambda s: (
                    s.totals["pages"] == 7
                    and s.parked_hosts
                    and s.states["queued"] == 1
                    and any(host.host == slow.host for host in s.hosts)
                )
            )
            yield SimpleNamespace(
                ask=ask, site=site, slow=slow, down=down, other=other, out=crawls.out, store=store
            )
        finally:
            crawls.close()


def test_status_counts_and_names_what_hosts_wait_for(live):
    status = live.ask.json("status")

    assert status["phase"] == "running"
    assert status["states"] == {
        "queued": 1,
        "waiting": 0,
        "done": 9,
        "parked": 1,
        "dead": 2,
        "refused": 5,
    }
    reasons = {(row["state"], row["reason"]): row["urls"] for row in status["reasons"]}
    assert reasons["parked", "connect_failed"] == reasons["refused", "robots"] == 1
    assert sum(reasons.values()) == 18
    assert status["free_disk"] > 0 and status["totals"]["bytes"] > 0
    assert [worker["is_alive"] for worker in status["workers"]] == [True]
    lines = live.ask("status").splitlines()
    assert any(live.slow.host in line and "waits for Crawl-delay" in line for line in lines)
    assert any(live.down.host in line and "parked: could not connect" in line for line in lines)


@pytest.mark.parametrize("path", ["/zipped", "/moved", "/copy", "/%7Aipped?utm_source=x#top"])
def test_get_gives_the_decoded_body_through_redirects_and_revisits(live, path):
    assert get(live.site.url(path), live.out).body == BODY


def test_get_prints_the_exact_body_a_copy_s_own_headers_or_the_text(live):
    assert live.ask.raw("get", live.site.url("/moved")) == BODY
    for path in ("/zipped", "/copy"):
        assert f"X-Path: {path}\r\n" in live.ask("get", live.site.url(path), "--headers")
    assert live.ask("get", live.site.url("/a"), "--text") == prose(live.site.url("/a")) + "\n"
    assert live.ask.json("get", live.site.url("/copy"), "--text")["title"] == "Zipped"


def test_get_says_why_it_has_nothing(live):
    assert "not found (HTTP 404)" in live.ask.fails("get", live.site.url("/gone"))
    assert "has not seen it" in live.ask.fails("get", live.site.url("/never"))
    assert "first stored at" in live.ask.fails("get", live.site.url("/a"), "--at", "2001-01-01")
    assert "not a date" in live.ask.fails("get", live.site.url("/a"), "--at", "May")
    assert "not an http" in live.ask.fails("get", "file:///etc/hostname")


def test_get_is_a_python_function(live):
    typed = f"{live.site.host}:{live.site.port}/a/b?y=2&x=1"
    page = get(typed, live.out, live.store)

    assert (page.url, page.status) == (live.site.url("/a/b?x=1&y=2"), 200)
    assert get(typed, live.out, at=page.fetched_at[:10]) == get(typed, live.out, at=page.fetched_at)
    with pytest.raises(NotStored):
        get(live.site.url("/private/x"), live.out)


def test_explain_gives_the_chain_and_each_attempt(live):
    deep = live.ask.json("explain", live.site.url("/too-deep"))
    flaky = live.ask("explain", live.site.url("/flaky"))

    paths = ["/", "/a", "/a/b?x=1&y=2", "/too-deep"]
    assert [step["url"] for step in deep["chain"]] == list(map(live.site.url, paths))
    assert (deep["rule"], deep["remedy"]) == (
        "max_depth=2, and its depth is 3",
        "webcrawl set max_depth=3",
    )
    assert flaky.index("the server failed (HTTP 500)") < flaky.index("HTTP 200")


@pytest.mark.parametrize(
    ("host", "path", "seen", "reason", "quoted"),
    [
        ("site", "/private/x", True, "robots", "Disallow: /private"),
        ("site", "/skip", True, "excluded", "exclude=/skip"),
        ("site", "/noai", True, "opted_out", "noai"),
        ("site", "/moved", True, "redirected", "HTTP 301 to http://"),
        ("site", "/x/a/x/x/x/x/x/x/x/x/x", True, "trap", "repeats 'x' 10 times"),
        ("other", "/out", True, "out_of_scope", "scope=site, and no seed is on 127."),
        ("down", "/", True, "connect_failed", ""),
        ("site", "/private/never", False, "robots", "Disallow: /private"),
        ("other", "/never", False, "out_of_scope", "scope=site"),
        ("site", "/never", False, None, ""),
    ],
)
def test_explain_quotes_the_rule(live, host, path, seen, reason, quoted):
    crawl = live.ask.output.open()
    with closing(crawl.store):
        found = explain(crawl, getattr(live, host).url(path))

    assert (found.seen, found.reason) == (seen, reason)
    assert quoted in found.rule


def test_list_filters_by_state_reason_and_host(live):
    def urls(*words):
        return sorted(row["url"] for row in live.ask.rows(*words))

    assert urls("--state", "dead") == [live.site.url("/gone"), live.site.url("/odd")]
    assert urls("--state", "parked") == urls("--reason", "connect_failed") == [live.down.url("/")]
    assert urls("--state", "queued") == urls("--host", live.slow.host) == [live.slow.url("/")]
    assert "did you mean robots?" in live.ask.fails("list", "--reason", "robot")


def test_list_gives_one_outcome_for_each_seed(live):
    rows = csv.DictReader(io.StringIO(live.ask("list", "--seeds", "--format", "csv")))

    assert {row["url"]: (row["state"], row["target"]) for row in rows} == {
        live.site.url("/"): ("done", ""),
        live.site.url("/moved"): ("done", live.site.url("/zipped")),
        live.slow.url("/"): ("queued", ""),
        live.down.url("/"): ("parked", ""),
    }


def test_control_characters_from_the_web_are_escaped(live):
    for words in (["list"], ["list", "--format=csv"], ["explain", live.site.url("/odd")]):
        assert "mailto:\\x1b[2J" in live.ask(*words)


def test_a_terminal_gets_no_control_characters_and_no_heavy_import_is_made(live):
    script = """if True:
        import json, sys
        from webcrawl.cli.main import _run
        for words in (["status"], ["list"], ["explain", sys.argv[1]], ["get", sys.argv[1]]):
            _run(words)
        print(json.dumps(list(sys.modules)), file=sys.stderr)
    """
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", script, live.site.url("/zipped")]
    with subprocess.Popen(
        command, cwd=live.out.parent, stdout=terminal, stderr=subprocess.PIPE
    ) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a terminal ends
            while more := os.read(screen, 65536):
                shown += more
        modules = json.loads(run.stderr.read())
    os.close(screen)

    assert rb"\x1b]0;owned\x07\x9b2J" in shown and b"\x1b" not in shown
    assert {"scrapy", "twisted", "numpy", "pyarrow", "boto3"}.isdisjoint(modules)


def test_verify_passes_on_a_running_crawl_and_will_not_repair_it(live):
    assert live.ask("verify").endswith("no damage.\n")
    assert "stop the crawl" in live.ask.fails("verify", "--repair")
