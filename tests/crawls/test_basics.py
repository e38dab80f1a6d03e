import gzip
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.crawls import wait_until
from tests.support.web import Reply, assert_polite, html, prose


def test_a_site_is_crawled_breadth_first_into_archive_and_text(web, crawl):
    site = web.site()
    site.page("/", "/a", "/b", "/a#again")
    site.page("/a", "/a/1", "/")
    site.page("/b", "/b/1", "/a")
    site.page("/a/1")
    site.page("/b/1")

    result = crawl(site.url("/"))

    assert site.paths() == ["/", "/a", "/b", "/a/1", "/b/1"]
    assert site.log[0].path == "/robots.txt"
    result.output.assert_whole([site.url(path) for path in site.paths()])
    assert "Saved 5 pages" in result.log


def test_a_document_points_at_its_record(web, crawl):
    site = web.site()
    site.page("/", "/a")
    site.page("/a", head="<title>The second</title>")

    output = crawl(site.url("/")).output

    [document] = [d for d in output.documents() if d["depth"] == 1]
    assert document["text"] == prose(site.url("/a"))
    assert (document["title"], document["language"]) == ("The second", "en")
    assert document["site"] == site.host
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", document["fetched_at"])
    place = document["warc"]
    data = (output.folder / "warc" / place["file"]).read_bytes()
    record = gzip.decompress(data[place["offset"] :][: place["length"]])
    assert f"WARC-Target-URI: {site.url('/a')}\r\n".encode() in record
    assert b"WARC-Type: response" in record
    [index] = output.files("warc/*.cdxj")
    lines = index.read_text().splitlines()
    assert lines == sorted(lines)
    assert json.loads(lines[1].split(" ", 2)[2])["offset"] == str(place["offset"])


def test_the_same_body_is_a_revisit_with_no_second_text_and_its_links_are_followed(web, crawl):
    site = web.site()
    site.page("/", "/v1/", "/v2/")
    for version in ("/v1/", "/v2/"):
        site.page(version, "child", text=prose("index"))
        site.page(f"{version}child")

    output = crawl(site.url("/")).output

    [revisit] = output.records("revisit")
    [original] = [r for r in output.records("response") if r.url == site.url("/v1/")]
    assert revisit.url == site.url("/v2/")
    assert revisit.fields["WARC-Refers-To"] == original.fields["WARC-Record-ID"]
    assert revisit.fields["WARC-Payload-Digest"] == original.fields["WARC-Payload-Digest"]
    assert output.paths() == ["/", "/v1/", "/v1/child", "/v2/", "/v2/child"]
    assert len(output.documents()) == 4


def test_the_same_body_on_many_hosts_at_once_gives_one_text(web, crawl):
    sites = [web.site() for _ in range(12)]
    for site in sites:
        site.page("/", text=prose("everywhere"))

    output = crawl(*(site.url("/") for site in sites)).output

    assert len(output.documents()) == len(output.records("response")) == 1
    assert len(output.records("revisit")) == 11


def test_copies_of_a_text_stay_in_the_archive_and_name_their_original(web, crawl):
    site, words = web.site(), prose("article", 600).split()
    site.page("/", "/first", "/same", "/near", "/short1", "/short2")
    site.page("/first", text=" ".join(words))
    site.page("/same", "/first", text=" ".join(words), head="<title>Other chrome</title>")
    site.page("/near", text=" ".join([*words[:300], "changed", *words[301:]]))
    site.page("/short1", text="The shop in the north street opens at nine on most days.")
    site.page("/short2", text="The shop in the south street opens at nine on most days.")

    output = crawl(site.url("/")).output

    assert len(output.records("response")) == 6
    assert len(output.documents()) == 4
    assert output.fate(site.url("/same")) == "done same_text"
    assert output.fate(site.url("/near")) == "done near_duplicate"
    copies = output.open().store.urls(reasons=["same_text", "near_duplicate"])
    assert {copy.meta.duplicate_of for copy in copies} == {site.url("/first")}


def test_running_again_fetches_nothing_and_changes_no_file(web, crawl):
    site = web.site()
    output = crawl(site.page("/")).output
    files = {path: path.read_bytes() for path in output.files("[tw]*/*")}
    requests = len(site.log)

    again = crawl(site.url("/"))
    crawl()

    assert len(site.log) == requests
    assert {path: path.read_bytes() for path in output.files("[tw]*/*")} == files
    assert "other seeds" not in again.log


def test_new_seeds_are_added_with_a_notice_and_bring_earlier_links_into_scope(web, crawl):
    first, second = web.site(), web.site()
    crawl(first.page("/", second.page("/deep")))
    assert second.log == []

    result = crawl(second.page("/"))

    assert "already holds a crawl of other seeds" in result.log
    assert sorted(second.paths()) == ["/", "/deep"]


def test_files_are_sealed_at_the_size_limit(web, crawl):
    site = web.site()
    urls = [site.page(f"/{n}", f"/{(n + 1) % 6}") for n in range(6)]

    output = crawl(urls[0], file_size=100).output

    output.assert_whole(urls)
    assert len(output.files("warc/*.warc.gz")) == len(output.files("warc/*.cdxj")) == 6


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_one_signal_stops_cleanly_without_waiting_for_a_slow_reply(web, crawl, stop):
    site = web.site()
    site.page("/", "/slow")
    site.serve("/slow", Reply(hang=True), Reply(html(text=prose("slow"))))
    run = crawl.start(site.url("/"), timeout=600)
    wait_until(lambda: "/slow" in site.paths())

    run.send(stop).succeeds(seconds=30)

    run.output.assert_whole([site.url("/")])
    assert "1 URL left" in run.log
    crawl().output.assert_whole([site.url("/"), site.url("/slow")])


def test_max_time_stops_a_crawl_that_waits(web, crawl):
    site = web.site()

    result = crawl(site.page("/"), delay=500, max_time=1)

    assert "Stopped at max_time" in result.log
    assert site.paths() == []


def test_a_crawl_that_saved_nothing_says_why(web, crawl):
    site = web.site()
    site.robots("User-agent: *\nDisallow: /private")

    log = crawl(site.url("/private"), site.url("/gone")).log

    assert "Nothing was saved" in log
    assert "/private: disallowed by robots.txt (Disallow: /private)" in log
    assert "/gone: not found (HTTP 404)" in log


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["http://127.0.0.1:1/", "--max-page", "3"], "did you mean --max-pages?"),
        (["http://127.0.0.1:1/", "--delay", "soon"], "bad value 'soon' for delay"),
        (["http://127.0.0.1:1/", "--exclude", "("], "not a regular expression"),
        (["http://127.0.0.1:1/", "--out", "file/crawl"], "is not a folder"),
        (["http://127.0.0.1:1/", "--out", "/proc/crawl"], "cannot write /proc/crawl"),
        (["missing.txt"], "missing.txt"),
        ([], "no seeds"),
    ],
)
def test_bad_input_gives_one_line_and_changes_nothing(crawl, words, cause):
    (crawl.folder / "file").touch()

    result = crawl.command("crawl", *words)

    assert result.status != 0
    [line] = result.log.splitlines()
    assert cause in line
    assert not crawl.out.exists()


def test_a_terminal_gets_a_live_line_that_says_what_the_crawl_waits_for(web, crawl):
    site = web.site()
    site.robots("User-agent: *\nCrawl-delay: 2")
    reading_end, terminal = os.openpty()
    command = [sys.executable, "-m", "webcrawl", "crawl", site.page("/")]
    environment = os.environ | {"TERM": "xterm", "PYTHONPATH": str(Path.cwd())}

    subprocess.run(command, cwd=crawl.folder, stderr=terminal, env=environment, check=True)

    shown = os.read(reading_end, 100_000).decode()
    os.close(terminal)
    os.close(reading_end)
    assert "\r\x1b[K0 pages (0.0/s), 1 queued, 0 errors; waiting for Crawl-delay" in shown
    assert "\r\x1b[KFinished in" in shown


def test_a_store_from_a_newer_version_is_left_alone(web, crawl):
    site = web.site()
    crawl(site.page("/"))
    path = crawl.out / "state" / "crawl.sqlite"
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    before = path.read_bytes()

    result = crawl.start(site.url("/")).wait()

    assert result.status == 1
    [line] = result.log.splitlines()
    assert "newer version" in line
    assert path.read_bytes() == before


def test_a_second_crawl_on_the_same_folder_joins_the_first(web, crawl):
    sites = [web.site() for _ in range(6)]
    urls = [site.page(f"/{n}", f"/{(n + 1) % 30}") for site in sites for n in range(30)]
    seeds = [site.url("/0") for site in sites]
    first = crawl.start(*seeds, delay=0.1, max_depth="none")
    wait_until(lambda: len(web.log) > 20)

    second = crawl.start(*seeds, delay=0.1, max_depth="none")

    first.succeeds()
    second.succeeds().output.assert_whole(urls)
    assert sum(len(site.paths()) for site in sites) == len(urls)
    assert_polite(web.log, 0.1)
