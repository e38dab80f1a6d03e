"""What a backup holds, with no browser."""

import json
import random
import time
from contextlib import closing
from functools import partial

import pytest

from tests.support.faults import die_at
from tests.support.web import Reply, html, prose, redirect
from webcrawl.model.hooks import Hook
from webcrawl.model.http import LARGE_BODY
from webcrawl.policy.referers import referer_for, stricter_policy

PNG = b"\x89PNG\r\n\x1a\n"


def image(name):
    return Reply(PNG + name.encode(), content_type="image/png")


def film(size):
    return b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + random.Random(1).randbytes(1000) * (size // 1000)


def options_of(output):
    with closing((crawl := output.open()).store):
        return crawl.options


def test_the_preset_gives_way_to_options_beside_it_and_replaces_older_ones(web, crawl):
    crawl(web.site().page("/"), text="off", timeout=5)

    options = options_of(crawl(preset="Backup", max_size="3GB").output)

    assert (options.text, options.assets, options.all_replies) == (True, True, True)
    assert (options.accept, options.timeout, options.max_size) == ({"*/*"}, 600, 3 * 10**9)
    assert options_of(crawl().output).max_size == 3 * 10**9


def test_a_backup_has_lazy_images_and_media_from_behind_a_hotlink_check(web, crawl):
    site, cdn = web.site(), web.site()
    cdn.fallback = lambda hit: (
        image(hit.path) if hit.headers.get("referer") == site.url("/") else Reply(status=403)
    )
    site.serve("/moved.png", redirect(cdn.url("/c.png")))
    site.serve("/a.vtt", Reply("WEBVTT", content_type="text/vtt"))
    markup = f"<img data-src={cdn.url('/a.png')}><img src=/moved.png><embed src=/gone.swf>"
    markup += f"<video><source src={cdn.url('/b.mp4')}><track src=/a.vtt></video>"
    site.page("/post?id=1", text=prose(1) + markup)

    output = crawl(site.url("/post?id=1#top"), preset="backup", allow_networks=cdn.host).output

    assert output.paths() == ["/a.png", "/a.vtt", "/b.mp4", "/c.png", "/post?id=1"]
    referers = {hit.path: hit.headers.get("referer") for hit in site.log}
    assert (referers["/post?id=1"], referers["/a.vtt"]) == (None, site.url("/post?id=1"))
    assert output.fate(site.url("/gone.swf")) == "dead not_found"


@pytest.mark.parametrize(
    ("page", "target", "declared", "sent"),
    [
        ("https://a.org/p?q#/r", "https://a.org/i", "", "https://a.org/p?q"),
        ("https://a.org/p?q", "https://cdn.a.org/i", "unsafe-url", "https://a.org/"),
        ("https://a.org/p", "http://a.org/i", "", None),
        ("http://a.org/p", "https://a.org/i", "", "http://a.org/"),
        ("ftp://a.org/p", "ftp://a.org/i", "", None),
        ("https://a.org/p", "https://a.org/i", "origin, No-Referrer, new", None),
        ("https://a.org/p", "https://a.org/i", "strict-origin", "https://a.org/"),
        ("https://a.org/p", "https://b.org/i", "same-origin", None),
    ],
)
def test_a_referer_tells_no_more_than_a_browsers_default(page, target, declared, sent):
    assert referer_for(page, target, stricter_policy([], [("referrer", declared)])) == sent


def test_errors_rules_and_sitemaps_are_archived_once_and_hide_no_good_page(web, crawl):
    site = web.site()
    site.robots(f"Sitemap: {site.url('/map.xml')}")
    listed = f"<urlset><url><loc>{site.url('/ailing')}</loc></url></urlset>"
    site.serve("/map.xml", Reply(listed, content_type="text/xml"))
    site.page("/", "/gone", "/broken", "/flaky", "/removed")
    site.serve("/broken", Reply("Sorry", status=500))
    site.serve("/flaky", Reply(status=503), Reply(html(text=prose(1))))
    site.serve("/ailing", Reply(html(text=prose(2))), Reply(status=500))
    site.serve("/removed", Reply(html(text=prose(3))), Reply(status=410))

    crawl(site.url("/"), preset="backup", max_attempts=2, exclude="secret")
    output = crawl(recrawl="once").output

    statuses = {}
    for record in output.records("response"):
        statuses.setdefault(record.url.removeprefix(site.origin), []).append(record.status)
    assert statuses == {
        **{path: [200] for path in ("/", "/robots.txt", "/map.xml", "/flaky", "/ailing")},
        **{path: [404] for path in ("/gone", "/sitemap.xml", "/.well-known/tdmrep.json")},
        "/broken": [500],
        "/removed": [200, 410],
    }
    assert crawl.command("get", site.url("/robots.txt")).stdout.startswith(b"Sitemap:")
    assert prose(3).encode() in crawl.command("get", site.url("/removed")).stdout
    about = output.records("warcinfo")[0].body.decode().splitlines()
    assert {f"seed: {site.url('/')}", "scope: site", "exclude: secret"} <= set(about)
    crawl.command("verify").succeeds()


def test_a_recrawl_lists_only_edits_and_its_revisits_have_no_head_to_replay(web, crawl):
    site, edition = web.site(), ["The toll is five pence."]
    site.page("/", "/stamped", "/edited", "/tagged")
    site.serve("/stamped", lambda hit: Reply(html(text=prose(1)) + f"<!-- {hit.started} -->"))
    site.serve("/edited", lambda hit: Reply(html(text=f"{prose(2)}<p>{edition[0]}<p>{prose(3)}")))
    tagged = partial(Reply, html(text=prose(4)), headers={"ETag": '"1"'})
    site.serve("/tagged", lambda hit: tagged(status=304 if "if-none-match" in hit.headers else 200))
    crawl(site.url("/"), preset="backup")
    time.sleep(2)  # dates are whole seconds
    since = time.strftime("--since=%FT%T", time.gmtime(time.time() - 1))
    edition[0] = "The toll is ten pence.\x1b[2J"

    output = crawl(recrawl="once").output

    [row] = map(json.loads, crawl.command("changes", since, "--diff", "--json").stdout.splitlines())
    edits = [line[:23] for line in row["diff"].splitlines()[2:] if line[0] in "+-"]
    assert row["url"] == site.url("/edited")
    assert [edit.partition(".")[0] for edit in edits] == [
        "-The toll is five pence",
        "+The toll is ten pence",
    ]
    shown = crawl.command("changes", since, "--diff").stdout
    assert b"\n+The toll is ten" in shown and b"\x1b" not in shown
    [revisit] = [r for r in output.records("revisit") if r.url == site.url("/tagged")]
    assert revisit.fields["Content-Length"] == "0"
    assert b'"304"' not in b"".join(path.read_bytes() for path in output.files("warc/*.cdxj"))
    assert crawl.command("get", site.url("/tagged"), "--headers").stdout.startswith(b"HTTP/1.1 200")
    crawl.command("verify").succeeds()


def test_a_large_file_survives_a_kill_and_is_stored_once_and_read_back(web, crawl):
    site, body = web.site(), film(LARGE_BODY + 5_000_000)
    site.page("/", text=prose(1) + "<video src=/a.mp4></video><video src=/copy.mp4></video>")
    for path in ("/a.mp4", "/copy.mp4"):
        site.serve(path, Reply(body, content_type="video/mp4"))
    dying = partial(die_at, Hook.CAPTURE_ADDED, 2)
    assert crawl.start(site.url("/"), assets="on", max_size="1GB", before=dying).wait().status == -9

    output = crawl().output

    assert output.paths() == ["/", "/a.mp4", "/copy.mp4"]
    assert [record.body == body for record in output.records("response")].count(True) == 1
    assert len(output.files("warc/*.warc.gz")) > 1 and output.files("*/*.open") == []
    assert crawl.command("get", site.url("/copy.mp4")).stdout == body
    crawl.command("verify").succeeds()
    largest = max(output.files("warc/*.warc.gz"), key=lambda path: path.stat().st_size)
    damaged = bytearray(largest.read_bytes())
    damaged[-100] ^= 1
    largest.write_bytes(damaged)
    assert crawl.command("verify").status == 1
