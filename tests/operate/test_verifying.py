import gzip
import shutil
import signal
import time
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support.crawls import Crawls, Output, wait_until
from tests.support.faults import die_at
from tests.support.graphs import tree
from tests.support.s3 import s3  # noqa: F401
from tests.support.web import Reply, Web, html, prose, redirect
from webcrawl.archive.warc import iso_date
from webcrawl.model.hooks import Hook


def long_site(site):
    """Two pages, then others that copy them. Long texts have every sort of fingerprint."""
    first, second = prose("first", 600), prose("second", 600)
    site.serve("/", Reply(html("/second", "/moved", text=first)))
    site.serve("/second", Reply(html("/own", "/copy", "/near", text=second)))
    site.serve("/moved", redirect("/second"))
    site.page("/own", text=prose("own", 600))
    site.serve("/copy", Reply(html("/second", "/moved", text=first)))
    site.page("/near", text=second + " And one more line.")
    return [site.url(path) for path in ("/", "/second", "/own", "/copy", "/near")]


def assert_once(output, urls):
    assert output.urls() == sorted(urls)
    documents = output.documents()
    assert sorted(document["url"] for document in documents) == sorted(urls[:3])
    for document in documents:
        [path] = output.files(f"warc/{document['warc']['file']}")
        packed = path.read_bytes()[document["warc"]["offset"] :][: document["warc"]["length"]]
        assert f"WARC-Target-URI: {document['url']}\r\n".encode() in gzip.decompress(packed)


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory):
    """The originals are in one run's files, and their copies in another's."""
    with Web() as web:
        site, crawls = web.site(), Crawls(tmp_path_factory.mktemp("verifying"))
        urls = long_site(site)
        crawls(urls[0], max_pages=2)
        first = [path.relative_to(crawls.out) for path in Output(crawls.out).files("[wt]*/*")]
        crawls(max_pages=5)
        files = {path.name.partition(".")[2]: path for path in first}
        yield SimpleNamespace(site=site, urls=urls, out=crawls.out, first=files)


def cut(path):
    path.write_bytes(path.read_bytes()[:-30])


def flip(path):
    data = bytearray(path.read_bytes())
    data[-30] ^= 1
    path.write_bytes(data)


def extend(path):
    path.write_bytes(path.read_bytes() + gzip.compress(b"{}\n"))


def remove(path):
    path.unlink()


@pytest.mark.parametrize(
    ("kind", "harm"),
    [
        *(("warc.gz", harm) for harm in (cut, flip, extend, remove)),
        *((kind, harm) for kind in ("cdxj", "jsonl.gz") for harm in (flip, remove)),
    ],
)
def test_damage_is_named_and_repaired(two_runs, crawl, operator, kind, harm):
    shutil.copytree(two_runs.out, crawl.out)
    harm(crawl.out / two_runs.first[kind])

    found = crawl.command("verify")

    assert found.status == 1
    assert found.stdout.decode().startswith(f"{two_runs.first[kind]} is ")
    assert ": 1 at fault" in found.stdout.decode()
    queued = operator.json("verify", "--repair")["repaired"].get("queued", 0)
    assert bool(queued) == (kind == "warc.gz" and harm is not extend)
    assert operator.json("verify")["ok"]
    if queued:
        crawl()
        assert operator.json("verify")["ok"]
    assert_once(operator.output, two_runs.urls)
    totals = operator.json("status")["totals"]
    assert (totals["pages"], totals["documents"]) == (5, 3)
    assert (two_runs.out / two_runs.first[kind]).exists()  # the folder that was copied


def test_a_file_that_the_store_does_not_know_is_set_aside(two_runs, crawl, operator):
    shutil.copytree(two_runs.out, crawl.out)
    shard = crawl.out / two_runs.first["jsonl.gz"]
    shutil.copy(shard, shard.with_name(shard.name.replace(".jsonl", "9.jsonl")))

    assert "9.jsonl.gz is not one of the store's files" in operator("verify", "--repair")
    assert_once(operator.output, two_runs.urls)


def test_an_interrupted_repair_is_finished_by_another(two_runs, crawl, operator):
    shutil.copytree(two_runs.out, crawl.out)
    remove(crawl.out / two_runs.first["warc.gz"])

    crash = partial(die_at, Hook.SALVAGE_COMMIT, 2)
    assert crawl.command("verify", "--repair", before=crash).status == -signal.SIGKILL

    assert crawl.command("verify").status == 1
    operator("verify", "--repair")
    crawl()
    assert operator.json("verify")["ok"]
    assert_once(operator.output, two_runs.urls)


def test_a_killed_crawl_passes_and_its_open_files_can_be_repaired(web, crawl, store, operator):
    site = web.site()
    urls = tree(site, 60)
    run = crawl.start(urls[0], delay=0.03, store=store)
    operator.wait_for(lambda status: status.totals["pages"] > 5)
    assert operator.json("verify")["ok"]
    run.kill()
    for path in operator.output.files("*/*.open"):
        path.write_bytes(path.read_bytes() + b"not committed")
    assert operator.json("verify")["ok"]

    [warc] = operator.output.files("warc/*.warc.gz.open")
    warc.write_bytes(warc.read_bytes()[:4000])
    operator("verify", "--repair")

    crawl(delay=0).output.assert_whole(urls)
    assert operator.json("verify")["ok"]


def test_a_recrawled_archive_is_read_by_date_checked_and_repaired(web, crawl, operator):
    site = web.site()
    body = html("/news", text=prose("front"))
    site.serve(
        "/",
        lambda hit: Reply(body, 304 if "if-none-match" in hit.headers else 200, {"ETag": '"1"'}),
    )
    site.page("/news", text=prose("old"))
    first = crawl(site.url("/")).output.files("warc/*.warc.gz")
    then = operator.json("get", site.url("/news"))["fetched_at"]
    wait_until(lambda: iso_date(time.time()) > then)
    site.page("/news", text=prose("new"))
    for _ in range(3):
        crawl(recrawl="once")

    assert operator("get", site.url("/")) == body
    assert prose("new") in operator("get", site.url("/news"))
    assert prose("old") in operator("get", site.url("/news"), "--at", then)
    assert "4 visits since" in operator("explain", site.url("/news"))
    assert operator.json("verify")["ok"]

    remove(*first)

    assert operator.json("verify", "--repair")["repaired"]["queued"] == 1
    crawl()
    assert operator.json("verify")["ok"]
    assert operator("get", site.url("/")) == body
    assert operator.json("status")["totals"]["pages"] == 2


def as_another_machine():
    import socket

    socket.gethostname = lambda: "other-machine"


def test_the_pages_of_a_lost_machine_are_fetched_again(web, crawl, store, operator):
    if store is None:
        pytest.skip("a crawl on SQLite has one machine")
    urls = long_site(web.site())
    crawl(urls[0], max_pages=2, out="other", store=store, before=as_another_machine)
    crawl(max_pages=5, store=store)
    shutil.rmtree(crawl.folder / "other")

    assert "is on other-machine:" in operator.fails("get", urls[0])
    assert "Not checked: 3 files on other-machine" in operator("verify")
    assert "was lost with other-machine" in operator("verify", "--repair", "--lost=other-machine")

    assert_once(crawl().output, urls)
    report = operator.json("verify")
    assert report["ok"] and not report["not_checked"]


def test_the_bucket_stands_in_for_local_files(web, crawl, operator, s3):  # noqa: F811
    urls = long_site(web.site())
    output = crawl(urls[0], upload=s3.new_url(), env=s3.env).output
    body = operator.raw("get", urls[3])
    flip(*output.files("warc/*.warc.gz"))
    remove(*output.files("text/*"))

    said = operator("verify", "--repair", env=s3.env)

    assert "set aside for the bucket's" in said and "Queued" not in said
    assert operator.raw("get", urls[3], env=s3.env) == body
