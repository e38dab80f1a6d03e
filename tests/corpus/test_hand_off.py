"""Exports in shards, to a bucket and to a pipe, and what other tools make of them."""

import gzip
import io
import json
import os
import signal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.test_export import GERMAN, die_at_the_first_sync
from tests.support.crawls import Crawls
from tests.support.s3 import s3
from tests.support.tools import python_tool, run
from tests.support.web import Web, prose
from webcrawl.corpus.formats import COLUMNS, WRITERS, as_row, write_file

__all__ = ["s3"]

NORWEGIAN = "Elva steg i løpet av natten, så ferja ble liggende ved kaia og ingen kom seg over. "
SHARED = "Write to ferry@harbour.test if you have seen the river rise above the old stone bridge."
SHARDED = ("--shard-size=20KB", "--json")
PAGES = 80


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    crawls = Crawls(tmp_path_factory.mktemp("hand-off"))
    with Web() as web:
        site = web.site()
        urls = [site.page(f"/{n}", text=f"{prose(n)}<p>{SHARED}") for n in range(PAGES)]
        urls += [site.page("/de", text=GERMAN), site.page("/no", text=NORWEGIAN)]
        crawls.documents = sorted(crawls(*urls).output.documents(), key=lambda d: d["url"])
    yield crawls
    crawls.close()


def rows_in(folder):
    shards = folder.rglob("*.parquet")
    rows = (row for shard in shards for row in pq.read_table(shard).to_pylist())
    return sorted(rows, key=lambda row: row["url"])


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_shards_are_of_one_language_and_size_and_replace_the_last_export(corpus):
    folder = corpus.folder / "shards"
    report = json.loads(corpus.command("export", "shards/", *SHARDED).succeeds().stdout)

    assert rows_in(folder) == corpus.documents
    assert len(list(folder.glob("data/*/*"))) == report["shards"] > 5
    for shard in folder.glob("data/*/*"):
        assert set(pq.read_table(shard)["language"].to_pylist()) == {shard.parent.name}
        assert shard.stat().st_size <= 20_000
    assert f"{PAGES + 2} documents" in (folder / "README.md").read_text()

    corpus.command("export", "shards", *SHARDED, "--language=de", "--format=jsonl.gz").succeeds()
    assert files_in(folder) == ["README.md", "data/de/00000.jsonl.gz"]
    corpus.command("export", "shards", *SHARDED, "--language=fi").succeeds()
    assert (files_in(folder), rows_in(folder)) == (["README.md", "data/und/00000.parquet"], [])


@pytest.mark.parametrize("name", ["README.md", "data/notes.txt", "data/.env"])
def test_files_that_no_export_wrote_are_left_alone(corpus, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert f"holds {name}" in corpus.command("export", tmp_path, *SHARDED).log
    assert (files_in(tmp_path), (tmp_path / name).read_text()) == ([name], "mine")


def test_a_killed_export_leaves_no_shard_and_keeps_an_earlier_export(corpus, tmp_path):
    def killed():
        ended = corpus.command("export", tmp_path, *SHARDED, before=die_at_the_first_sync)
        return ended.status == -signal.SIGKILL

    assert killed()
    assert files_in(tmp_path) and all(name.startswith(".") for name in files_in(tmp_path))
    assert rows_in(tmp_path) == []
    corpus.command("export", tmp_path, *SHARDED).succeeds()
    assert not any(name.startswith(".") for name in files_in(tmp_path))
    assert killed()
    assert rows_in(tmp_path) == corpus.documents and (tmp_path / "README.md").exists()


def die_at_the_third_upload():
    from webcrawl.archive.bucket import Bucket

    upload, left = Bucket.upload, iter([True, True])
    Bucket.upload = lambda *words: (
        upload(*words) if next(left, False) else os.kill(os.getpid(), signal.SIGKILL)
    )


def test_a_bucket_takes_every_kind_of_export(corpus, s3, tmp_path):
    url, env = s3.new_url(), s3.env | {"TMPDIR": str(tmp_path)}
    corpus.command("export", f"{url}/a/", *SHARDED, env=env, before=die_at_the_third_upload)
    assert [name[:11] for name in s3.names(url)] == ["a/.partial/"] * 2

    for words in (["a/", *SHARDED], ["a/", "--shard-size=1GB"], ["b/x.parquet"], ["c.wacz"]):
        corpus.command("export", f"{url}/{words[0]}", *words[1:], env=env).succeeds()

    shards = [f"a/data/{language}/00000.parquet" for language in ("de", "en", "no")]
    assert s3.names(url) == ["a/README.md", *shards, "b/x.parquet", "b/x.parquet.card.md", "c.wacz"]
    s3.download(url, tmp_path)
    assert rows_in(tmp_path / "a") == rows_in(tmp_path / "b") == corpus.documents
    assert "cannot" in corpus.command("export", "s3://no-bucket/d/", *SHARDED, env=env).log
    assert not (corpus.folder / "s3:").exists()


def test_standard_output_holds_only_the_documents(corpus):
    lines, packed, parquet = (
        corpus.command("export", "-", *flags).succeeds()
        for flags in (["--json"], ["--format=jsonl.gz"], ["--format=parquet"])
    )
    documents = list(map(json.loads, lines.stdout.splitlines()))
    assert sorted(documents, key=lambda d: d["url"]) == corpus.documents
    assert gzip.decompress(packed.stdout) == lines.stdout
    assert pq.read_table(io.BytesIO(parquet.stdout)).to_pylist() == documents
    assert json.loads(lines.log)["documents"] == PAGES + 2


def test_parquet_that_an_error_cuts_short_cannot_be_read():
    def failing():
        yield as_row({"text": "a"})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_file(failing(), file := io.BytesIO(), WRITERS["parquet"](list))
    with pytest.raises(pa.ArrowInvalid):
        pq.read_table(file)


@pytest.mark.parametrize(
    ("first", "last", "read"),
    [
        (None, "a", [None, "a"]),
        (None, None, [None, None]),
        (1, 0.5, [1.0, 0.5]),
        ([], ["a"], [[], ["a"]]),
        ({"a": 1}, {"b": "x"}, [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        (1, "a", ["1", '"a"']),
        (2**60 + 1, 0.5, [str(2**60 + 1), "0.5"]),
        ({}, {}, ["{}", "{}"]),
    ],
)
def test_a_field_that_a_pipeline_added_is_a_column_whatever_its_values(first, last, read):
    documents = [{"text": "a", "added": first}] * 1500 + [{"text": "b", "added": last}]
    write_file(map(as_row, documents), file := io.BytesIO(), WRITERS["parquet"](lambda: documents))
    table = pq.read_table(file)
    assert table.column_names == [*COLUMNS, "added"]
    assert table["added"].to_pylist()[-2:] == read


LOAD = """
import sys, datasets
for name in (None, "no", "en"):
    print(len(datasets.load_dataset(sys.argv[1], name, split="train")))
"""


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_datasets_loads_the_shards_and_four_datatrove_tasks_share_them(corpus, tmp_path):
    python = python_tool("datatrove[io,processing]", "python", "spacy")
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    corpus.command("export", shards := tmp_path / "corpus", *SHARDED).succeeds()
    assert run(python, "-c", LOAD, shards, env=env).split() == [str(PAGES + 2), "1", str(PAGES)]

    script = Path(__file__).parents[2] / "examples/refine.py"
    run(python, script, shards / "data/en", tmp_path / "out", "--tasks=4", env=env)

    shares = [gzip.decompress(path.read_bytes()) for path in tmp_path.glob("out/final/*")]
    kept = [json.loads(line) for share in shares for line in share.splitlines()]
    assert len(shares) == 4 and len(kept) > PAGES / 2
    assert len({document["metadata"]["url"] for document in kept}) == len(kept)
    text = "\n".join(document["text"] for document in kept)
    assert "ferry@harbour.test" not in text
    assert 1 <= text.count("the old stone bridge") <= 2  # the mask takes turns between two forms
