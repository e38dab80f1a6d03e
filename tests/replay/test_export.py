"""WACZ files and merged indexes, read with other people's code."""

import hashlib
import io
import json
import time
import zipfile
from urllib.parse import urlsplit

import pytest
from surt import surt
from warcio.archiveiterator import ArchiveIterator

from tests.formats.frozen import thaw
from tests.replay.test_backups import image
from tests.support.crawls import Crawls
from tests.support.web import Reply, Web, html, prose, redirect


def opened(path):
    """Checks the manifest and the index. Returns the captures as (URL, kind), and the pages."""
    with zipfile.ZipFile(path) as wacz:
        files = {name: wacz.read(name) for name in wacz.namelist()}
        assert {entry.compress_type for entry in wacz.infolist()} == {zipfile.ZIP_STORED}
    for listed in json.loads(files["datapackage.json"])["resources"]:
        assert listed["hash"] == "sha256:" + hashlib.sha256(files[listed["path"]]).hexdigest()
    lines, captures = files["indexes/index.cdx"].decode().splitlines(), []
    assert lines == sorted(lines)
    for line in lines:
        key, _, fields = line.split(" ", 2)
        fields = json.loads(fields)
        packed = files[f"archive/{fields['filename']}"][int(fields["offset"]) :]
        record = next(ArchiveIterator(io.BytesIO(packed[: int(fields["length"])])))
        assert key == surt(record.rec_headers["WARC-Target-URI"]) and fields["status"] != "304"
        captures.append((fields["url"], record.rec_type))
    return captures, list(map(json.loads, files["pages/pages.jsonl"].splitlines()[1:]))


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Two sites that share a CDN. After `between`, one gained a page and was checked again."""
    crawl = Crawls(tmp_path_factory.mktemp("backup"))
    with Web() as web:
        crawl.ours, crawl.other, crawl.cdn = ours, other, cdn = web.site(), web.site(), web.site()
        cdn.fallback = lambda hit: image(hit.path) if ".png" in hit.path else Reply(status=404)
        cdn.serve("/all.css", Reply("p {background: url(moved)}", content_type="text/css"))
        cdn.serve("/moved", redirect("/paper.png"))
        head = f"<link rel=stylesheet href={cdn.url('/all.css')}>"
        other.page("/", "/terms", head=head, text=f"{prose(1)}<img src={cdn.url('/theirs.png')}>")
        for site in (ours, other):
            site.serve("/terms", Reply(html(text=prose("terms"))))
        crawl(other.url("/"), preset="backup", allow_networks=cdn.host)
        ours.page("/", "/terms", "/a,b?c%5B%5D=1", head=f"{head}<title>Home</title>")
        ours.page("/a,b?c%5B%5D=1")
        crawl(ours.url("/"))
        time.sleep(2)  # dates are whole seconds
        crawl.between = time.strftime("%FT%T", time.gmtime(time.time() - 1))
        crawl(ours.page("/new", head=head))
    yield crawl
    crawl.close()


def export(crawl, *flags):
    crawl.command("export", "site.wacz", *flags).succeeds()
    captures, pages = opened(crawl.folder / "site.wacz")
    return {url for url, _ in captures if "robots" not in url and ".well-" not in url}, pages


def test_a_whole_export_has_every_file_unchanged_and_lists_seeds_first(backup):
    _, pages = export(backup)

    with zipfile.ZipFile(backup.folder / "site.wacz") as wacz:
        for path in backup.out.glob("warc/*.warc.gz"):
            assert wacz.read(f"archive/{path.name}") == path.read_bytes()
    paths = [urlsplit(page["url"]).path for page in pages]
    assert paths[:3] == ["/", "/", "/new"] and sorted(paths[3:]) == ["/a,b", "/terms", "/terms"]
    assert pages[1]["title"] == "Home"


def test_one_sites_export_has_what_it_embeds_and_the_bodies_that_it_shares(backup):
    ours, other, cdn = backup.ours, backup.other, backup.cdn

    urls, pages = export(backup, "--site", ours.host)

    elsewhere = {url for url in urls if not url.startswith(ours.origin)}
    assert elsewhere == {*map(cdn.url, ["/all.css", "/moved", "/paper.png"]), other.url("/terms")}
    assert len(pages) == 4 and all(page["url"].startswith(ours.origin) for page in pages)


def test_an_export_by_date_keeps_the_older_assets_of_its_pages(backup):
    urls, pages = export(backup, "--since", backup.between)

    assert [page["url"] for page in pages] == [backup.ours.url("/new")]
    assert urls == {pages[0]["url"], *map(backup.cdn.url, ["/all.css", "/moved", "/paper.png"])}
    assert backup.ours.url("/new") not in export(backup, "--until", backup.between)[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["no.wacz", "--site=none.test"], "nothing to export"),
        (["no.wacz", "--min-words=5"], "--min-words is for an export of text"),
        (["no.jsonl", "--until=2020-01-01"], "--until is for a WACZ"),
        (["crawl/warc/no.cdxj"], "the crawl's own"),
    ],
)
def test_an_export_that_cannot_be_made_says_why_and_leaves_nothing(backup, words, message):
    run = backup.command("export", *words)

    assert run.status == 1 and message in run.log
    assert list(backup.folder.rglob("*no.*")) == []


def test_files_of_format_1_stay_as_they_are_and_get_a_right_index(crawl):
    before = {path: path.read_bytes() for path in thaw("1/killed", crawl.out).glob("warc/*")}
    assert b'"status":"304"' in b"".join(before.values())

    assert b"export index.cdxj" in crawl.command("verify").succeeds().stdout
    crawl.command("export", "index.cdxj").succeeds()
    crawl.command("export", "site.wacz").succeeds()

    lines = [line.split(" ", 2) for line in (crawl.folder / "index.cdxj").read_text().splitlines()]
    assert all(key == surt(json.loads(fields)["url"]) for key, _, fields in lines)
    captures, pages = opened(crawl.folder / "site.wacz")
    assert len(captures) == len(lines) > len(pages) > 10
    assert {path: path.read_bytes() for path in before} == before
