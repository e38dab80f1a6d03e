"""Crawls that each store format left behind must open for ever. Never regenerate them.

Each folder holds the same crawl twice, on SQLite and on Redis, stopped at max_pages=5. The Redis
keys are a command a line, in JSON with a character for each byte. The pages, the names and the
clock are made up.
"""

import gzip
import json
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.operate.support import Operator
from tests.support.crawls import Output
from tests.support.redis import run_redis
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.page import Page
from webcrawl.extract.similarity import sketch
from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.policy.urls import document_id, url_id
from webcrawl.store.protocol import FORMAT_VERSION

FORMATS = [1]
HOST, PORT = "www.pages.test", 8642
ORIGIN = f"http://{HOST}:{PORT}"
MENU = f"{ORIGIN}/caf%c3%a9/%7Emenu?b=2&utm_source=x&a=1"
FATES = {
    f"{ORIGIN}/": "done saved",
    f"{ORIGIN}/story": "done saved",
    MENU: "done saved",
    f"{ORIGIN}/copy": "done same_body",
    f"{ORIGIN}/nearly": "done near_duplicate",
    f"{ORIGIN}/moved": "done redirected",
    f"{ORIGIN}/gone": "dead not_found",
    f"{ORIGIN}/private": "refused robots",
    "http://elsewhere.test/": "refused out_of_scope",
    f"{ORIGIN}/later": "queued link",
    f"{ORIGIN}/later-copy": "queued link",
}
TEXTS = sorted(url for url, fate in FATES.items() if fate == "done saved")


class Thawed:
    """A copy of a frozen crawl, and the commands on it."""

    def __init__(self, crawls, store=None):
        self.store = store
        self.output = Output(crawls.out, store=store)
        self._operator = Operator(crawls)
        self._where = ["--store", store] if store else []

    def __call__(self, *words):
        return self._operator.raw(*words, *self._where)

    def fates(self):
        rows = map(json.loads, self("list", "--json").splitlines())
        return {row["url"]: f"{row['state']} {row['reason']}" for row in rows}

    def documents(self):
        return {document["url"]: document for document in self.output.documents()}


@pytest.fixture(params=[f"{number}/{kind}" for number in FORMATS for kind in ("sqlite", "redis")])
def old(request, crawl, tmp_path):
    folder = Path(__file__).parent / request.param
    shutil.copytree(folder, crawl.out)
    if folder.name == "sqlite":
        packed = crawl.out / "state/crawl.sqlite.gz"
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
        packed.unlink()
        yield Thawed(crawl)
        return
    with run_redis(tmp_path / "redis") as server:
        with server.client() as client:
            for line in folder.with_name("redis-keys.jsonl").read_text().splitlines():
                client.execute_command(*(word.encode("latin-1") for word in json.loads(line)))
        yield Thawed(crawl, server.url)


def test_every_earlier_format_has_a_frozen_crawl():
    assert list(range(1, FORMAT_VERSION)) == FORMATS


def test_the_migration_marks_the_store_so_that_an_older_release_refuses_it(old):
    with closing(old.output.open().store) as store:
        if old.store:
            number = store._keys.control("describe")["state"]["format"]
        else:
            [(number,)] = store._db.query("PRAGMA user_version")
        assert int(number) == FORMAT_VERSION
        assert store.votes(["pages.test"]) == {}


def test_the_commands_give_what_was_stored(old, tmp_path):
    bodies = {record.url: record.body for record in old.output.records("response")}
    documents = old.documents()

    old("verify")
    assert old.fates() == FATES

    story = bodies[f"{ORIGIN}/story"]
    assert old("get", f"{ORIGIN}/story") == old("get", f"{ORIGIN}/copy") == story
    assert old("get", f"{ORIGIN}/café/~menu?a=1&b=2") == gzip.decompress(bodies[MENU])

    later = json.loads(old("explain", f"{ORIGIN}/later", "--json"))
    way = [ORIGIN + path for path in ("/", "/story", "/nearly", "/later")]
    assert (later["state"], [step["url"] for step in later["chain"]]) == ("queued", way)
    assert "Disallow: /private" in json.loads(old("explain", f"{ORIGIN}/private", "--json"))["rule"]

    old("export", "corpus.jsonl")
    exported = list(map(json.loads, (tmp_path / "corpus.jsonl").read_bytes().splitlines()))
    assert sorted(row["url"] for row in exported) == TEXTS
    for row in exported:
        assert row.items() >= documents[row["url"]].items()  # a release may add fields


def test_the_migration_counts_the_urls_of_each_host(old):
    [row] = map(json.loads, old("sites", "--json").splitlines())

    ours = Counter(fate for url, fate in FATES.items() if HOST in url)
    assert (row["site"], row["verdict"], row["urls"]) == ("pages.test", "budget_spent", ours)
    assert (row["pages"], row["documents"]) == (5, len(TEXTS))


def test_keys_ids_and_fingerprints_are_still_computed_alike(old):
    documents = old.documents()
    digests = {r.url: r.fields["WARC-Payload-Digest"] for r in old.output.records("response")}
    assert {url: document["id"] for url, document in documents.items()} == {
        url: document_id(url) for url in TEXTS
    }
    with closing(old.output.open().store) as store:
        assert {r.url: r.id for r in store.urls()} == {url: url_id(url) for url in FATES}

        store.join(WorkerRecord("reader", store.now() + 600, WorkerReport()))
        for url in (f"{ORIGIN}/story", MENU):  # the front page is too short for a sketch
            text = documents[url]["text"]
            made = sketch(text)
            page = Page(text=text, signature=made.signature.hex(), bands=list(made.bands))
            entry = ContentEntry.of(url, digests[url], page)
            for [found] in store.claim("reader", [[each] for each in entry.fingerprints()]):
                stored = ContentEntry.from_json(found)
                assert (stored.url, stored.signature) == (url, entry.signature)
                assert stored.fingerprints() == entry.fingerprints()


def test_a_resume_fetches_only_what_was_queued(old, web, dns, crawl):
    site, later = web.site(port=PORT), f"{ORIGIN}/later"
    site.robots("User-agent: *\nDisallow: /private\n")
    site.page("/later", *FATES)
    site.page("/later-copy", text=old.documents()[f"{ORIGIN}/story"]["text"] + " The end.")
    sealed = {path: path.read_bytes() for path in old.output.files("[wt]*/*")}
    network = {"dns_servers": dns({HOST: site.host}).address, "store": old.store}

    crawl(**network)
    assert site.paths() == []  # it remembers max_pages, and what was spent of it

    crawl(max_pages="none", **network)

    assert sorted(site.paths()) == ["/later", "/later-copy"]
    assert old.fates() == FATES | {later: "done saved", f"{later}-copy": "done near_duplicate"}
    assert sorted(d["url"] for d in old.output.documents()) == sorted([*TEXTS, later])
    assert {path: path.read_bytes() for path in sealed} == sealed
    row = json.loads(old("sites", "--json"))
    assert (row["verdict"], row["pages"], row["documents"], row["left"]) == ("robots", 7, 4, 0)
    old("verify")
