import gzip
import json
import os
import signal

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from tests.support.crawls import Crawls, wait_until
from tests.support.web import Reply, Web, html, prose
from webcrawl.corpus.filters import license_names
from webcrawl.corpus.formats import COLUMNS, as_row
from webcrawl.policy.steering import BLOCKED_PATTERN
from webcrawl.store.protocol import Batch, Revision

GERMAN = "Der schnelle braune Fuchs springt über den faulen Hund, und niemand schaut ihm zu. " * 3
BY_SA = "https://creativecommons.org/licenses/by-sa/3.0/de/"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    crawls = Crawls(tmp_path_factory.mktemp("export"))
    with Web() as web:
        site, other = web.site(), web.site()
        site.page("/", "/german", "/short", "/refusing", "/copy", text=prose(1, 300))
        site.page("/copy", text=prose(1, 300))
        site.page("/german", text=GERMAN, head=f"<link rel=license href={BY_SA}>")
        site.page("/short", text="This is all that there is to say.")
        site.page("/refusing", head="<meta name=robots content=noai>")
        crawls.output = crawls(site.url(), other.page("/other"), opt_outs="record").output
    crawls.other_site = other.host
    yield crawls
    crawls.close()


def export(crawl, *flags, target="corpus.jsonl"):
    """The paths exported, and the report."""
    report = json.loads(crawl.command("export", target, "--json", *flags).succeeds().stdout)
    lines = (crawl.folder / target).read_text().splitlines()
    return {json.loads(line)["url"].split("/", 3)[3] for line in lines}, report


def test_every_format_holds_the_documents(corpus):
    for name in ("a.parquet", "a.jsonl", "a.jsonl.gz"):
        corpus.command("export", name).succeeds()
    documents, lines = corpus.output.documents(), (corpus.folder / "a.jsonl").read_bytes()
    assert len(documents) == 5
    assert pq.read_table(corpus.folder / "a.parquet").to_pylist() == documents
    assert list(map(json.loads, lines.splitlines())) == documents
    assert gzip.decompress((corpus.folder / "a.jsonl.gz").read_bytes()) == lines


def test_an_empty_export_has_the_same_schema(corpus):
    corpus.command("export", "none.parquet", "--language=fi").succeeds()
    corpus.command("export").succeeds()
    empty = pq.read_table(corpus.folder / "none.parquet")
    assert empty.num_rows == 0
    assert empty.schema == pq.read_schema(corpus.out / "export" / "corpus.parquet")


@pytest.mark.parametrize(
    ("flag", "paths", "reason"),
    [
        ("--language=DE,fr", {"german"}, "language"),
        ("--min-confidence=0.9", {"", "german", "refusing", "other"}, "min_confidence"),
        ("--script=hant,Cyrl", set(), "script"),
        ("--script=Latn", {"", "german", "short", "refusing", "other"}, None),
        ("--licence=CC BY-SA,cc0", {"german"}, "license"),
        ("--license=cc-by", set(), "license"),
        ("--min-words=200", {""}, "min_words"),
        ("--max-words=10", {"short"}, "max_words"),
        ("--opt-outs=honour", {"", "german", "short", "other"}, "opt_out"),
        ("--since=2999-01-01", set(), "since"),
        ("--site={}", {"other"}, "site"),
    ],
)
def test_a_filter_drops_and_counts(corpus, flag, paths, reason):
    exported, report = export(corpus, flag.format(corpus.other_site))
    assert exported == paths
    assert report["dropped"] == ({reason: 5 - len(paths)} if reason else {})


def test_the_card_tells_what_was_kept_and_dropped(corpus):
    least = next(d["quality"] for d in corpus.output.documents() if d["url"].endswith("/german"))
    paths, _ = export(corpus, f"--min-quality={least}", "--since=2001-01-01T02:00+02:00")
    assert "short" not in paths
    card = (corpus.folder / "corpus.jsonl.card.md").read_text()
    assert f"{len(paths)} documents" in card
    assert "| --since | 2001-01-01T00:00:00Z |" in card
    assert "| de | 1 |" in card
    assert f"| Quality score too low | {5 - len(paths)} |" in card
    assert "with the same text as another page | 1 |" in card


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.csv"], "must end in .parquet"),
        (["a.parquet", "--format=jsonl"], "does not suit"),
        (["crawl/text/a.jsonl.gz"], "the crawl's own"),
        (["crawl/state/crawl.sqlite/a.jsonl"], "the crawl's own"),
        (["run0.out/a.jsonl"], "cannot write"),
        (["--language=english"], "two-letter"),
        (["--language=zh-Hant"], "add --script"),
        (["--script=Chinese"], "not one of Arab"),
        (["--license=cc-by-4.0"], "not one of any, cc"),
        (["gs://bucket/a.parquet"], "an s3:// URL"),
        (["a.parquet", "--shard-size=1MB"], "needs a folder"),
        (["a/", "--shard-size=500"], "such as 500MB"),
        (["a/", "--shard-size=1MB", "--format=wacz"], "for an export of text"),
        (["crawl/text/", "--shard-size=1MB"], "the crawl's own"),
        (["-", "--format=wacz"], "one stream of text"),
        (["--min-quality=7"], "from 0 to 1"),
        (["--min-words=9", "--max-words=3"], "more than"),
        (["--since=yesterday"], "not a date"),
        (["--out=nowhere"], "no crawl in nowhere"),
    ],
)
def test_bad_input_gives_one_line(corpus, words, message):
    run = corpus.command("export", *words)
    assert run.status != 0
    [line] = run.log.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ("http://creativecommons.org/licenses/by/4.0/deed.en", "cc-by"),
        ("https://creativecommons.org/licenses/by-nc-nd/3.0/de/legalcode", "cc-by-nc-nd"),
        ("https://creativecommons.org/licenses/by-nd-nc/1.0/", "cc-by-nc-nd"),
        ("https://creativecommons.org/publicdomain/zero/1.0/", "cc0"),
        ("CC-BY-SA-4.0", "cc-by-sa"),
        ("Creative Commons Attribution-NonCommercial-ShareAlike", "cc-by-nc-sa"),
    ],
)
def test_a_licence_is_known_by_its_url_or_name(declared, name):
    assert license_names(declared) == {"any", "cc", name}


def test_other_licences_are_only_declared():
    assert (license_names("https://example.org/terms"), license_names(None)) == ({"any"}, set())


def die_at_the_first_sync():
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_export_leaves_the_old_file_and_the_next_clears_up(corpus):
    target = corpus.folder / "killed" / "a.jsonl"
    target.parent.mkdir()
    target.write_text("old")
    assert corpus.command("export", target, before=die_at_the_first_sync).status == -signal.SIGKILL
    assert target.read_text() == "old"
    assert len(export(corpus, target=target)[0]) == 5
    assert sorted(path.name for path in target.parent.iterdir()) == ["a.jsonl", "a.jsonl.card.md"]


def test_committed_text_of_a_running_crawl_is_exported(web, crawl):
    site = web.site()
    site.page("/first", "/slow")
    site.serve("/slow", Reply(html(), hang=True))
    run = crawl.start(site.url("/first"), timeout=200)
    wait_until(lambda: "/slow" in site.paths())
    assert export(crawl)[0] == {"first"}
    assert run.output.files("text/*.jsonl.gz") == []


def test_superseded_and_blocked_pages_are_dropped(web, crawl):
    site = web.site()
    opened = crawl(*(site.page(path) for path in ("/kept", "/old", "/blocked"))).output.open()
    old = next(record for record in opened.store.urls() if record.url.endswith("/old"))
    old.meta.document = replace(old.meta.document, offset=old.meta.document.offset + 1)
    opened.store.commit(None, Batch(revisions=[Revision(old.state, old.reason, old)]))
    opened.set_values({f"{BLOCKED_PATTERN}/blocked": "1"})
    opened.store.close()

    paths, report = export(crawl)

    assert paths == {"kept"}
    assert report["dropped"] == {"superseded": 1, "blocked": 1}


def test_a_pipeline_can_add_a_column_but_not_change_the_type_of_ours():
    row = as_row({"text": "t", "title": ["a"], "quality": 1, "extra": 2})
    assert list(row) == [*COLUMNS, "extra"]
    assert (row["text"], row["title"], row["quality"], row["opt_outs"]) == ("t", None, 1.0, [])
