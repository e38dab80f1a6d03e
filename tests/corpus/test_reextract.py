import json
import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
from msgspec.structs import asdict

from tests.support.crawls import wait_until
from tests.support.faults import die_at, poison_parser
from tests.support.web import Reply, html, prose
from webcrawl.model.hooks import Hook


def reextract(crawl, *flags, **settings):
    run = crawl.command("reextract", "--json", "--workers=1", *flags, **settings).succeeds()
    return json.loads(run.stdout)


def by_path(output):
    return {"/" + d["url"].split("/", 3)[3]: d for d in output.documents()}


def assert_store_agrees(output):
    store = output.open().store
    listed = sorted(file.name for file in store.files() if file.name.startswith("text/"))
    saved = {r.url: asdict(r.meta.document) for r in store.urls() if r.reason == "saved"}
    tally = store.counts().stats.get("documents", 0)
    store.close()
    assert listed == [f"text/{path.name}" for path in output.files("text/*")]
    assert saved == {document["url"]: document["warc"] for document in output.documents()}
    assert tally == len(saved) == len(output.documents())


@pytest.mark.parametrize("opt_outs", ["honour", "record"])
def test_unchanged_options_give_the_documents_of_the_crawl(varied, crawl, opt_outs):
    output = crawl(varied.url(), opt_outs=opt_outs, max_attempts=1).output
    documents, shards, requests = output.documents(), output.files("text/*"), len(varied.log)
    assert by_path(output)["/cut"]["truncated"]
    assert ("/refusing" in by_path(output)) == (opt_outs == "record")

    counts = reextract(crawl, "--workers=2")

    assert output.documents() == documents
    assert (counts["remade"], counts["added"]) == (len(documents), 0)
    assert set(shards).isdisjoint(output.files("text/*"))
    assert len(varied.log) == requests
    assert_store_agrees(output)

    shutil.rmtree(output.folder / "text")
    reextract(crawl)
    assert output.documents() == documents
    assert_store_agrees(output)


def test_markdown_and_alt_text_come_and_go(varied, crawl):
    output = crawl(varied.url(), max_attempts=1).output
    plain = output.documents()

    reextract(crawl, "--markdown", "--alt-text")
    styled = by_path(output)
    assert "## Part two" in styled["/rich"]["text"]
    assert "A heron" in styled["/rich"]["text"]
    assert "Only a picture" in styled["/picture"]["text"]
    assert_store_agrees(output)

    reextract(crawl)
    assert output.documents() == plain
    assert_store_agrees(output)

    reextract(crawl, "--alt-text")
    assert "Only a picture" in by_path(output)["/picture"]["text"]


@pytest.mark.parametrize("opt_outs", ["honour", "record"])
def test_after_text_off_it_gives_what_a_crawl_with_text_gives(varied, crawl, opt_outs):
    expected = crawl(varied.url(), out="with-text", opt_outs=opt_outs, max_attempts=1).output
    output = crawl(varied.url(), text="off", opt_outs=opt_outs, max_attempts=1).output
    assert output.documents() == []

    assert reextract(crawl)["duplicates"] == 2

    def essence(output):
        return {path: d | {"warc": 0, "fetched_at": 0} for path, d in by_path(output).items()}

    assert essence(output) == essence(expected)
    for url in expected.urls():
        assert output.fate(url) == expected.fate(url)
    assert_store_agrees(output)


def test_a_resumed_crawl_does_not_repeat_a_reextracted_text(web, crawl):
    site, text = web.site(), f"{prose(1, 400)} <b>Bold</b>"
    site.page("/", "/copy", text=text)
    site.page("/copy", text=text)
    crawl(site.url(), text="off", max_pages=1)
    reextract(crawl, "--markdown")

    output = crawl(text="on", max_pages="none").output

    assert output.fate(site.url("/copy")) == "done same_text"
    assert list(by_path(output)) == ["/"]


def test_a_recrawl_and_a_reextract_take_each_other_up(web, crawl):
    site = web.site()
    site.page("/", "/changing", "/going", "/copy")
    site.serve("/changing", Reply(html(text=prose("old"))), Reply(html(text=prose("new"))))
    site.serve("/going", Reply(html(text=prose("going"))), Reply(status=404))
    site.serve("/copy", Reply(html("/", text=prose("going"))))
    output = crawl(site.url(), text="off").output
    reextract(crawl)

    crawl(text="on", recrawl="once")
    documents = output.documents()
    reextract(crawl)
    crawl.command("export", "all.jsonl").succeeds()

    assert output.documents() == documents
    assert [d["url"] for d in documents].count(site.url()) == 1
    rows = map(json.loads, (crawl.folder / "all.jsonl").read_text().splitlines())
    newest = {"/": prose(site.url()), "/changing": prose("new"), "/copy": prose("going")}
    expected = [(site.url(path), text) for path, text in newest.items()]
    assert sorted((row["url"], row["text"]) for row in rows) == expected


def die_at_step(number):
    """Before a sync, a rename, a removal or a commit, or just after a commit."""
    steps = iter(range(10_000))

    def step(*_):
        if next(steps) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(action):
        def call(*arguments, **settings):
            step()
            return action(*arguments, **settings)

        return call

    os.fsync, Path.rename, Path.unlink = map(watched, (os.fsync, Path.rename, Path.unlink))
    Hook.BEFORE_COMMIT.planted = Hook.AFTER_COMMIT.planted = step


def die_after_the_switch():
    def die(batch):
        if batch.lost_files:
            os.kill(os.getpid(), signal.SIGKILL)

    Hook.AFTER_COMMIT.planted = die


def die_before_the_switch():
    die_at(Hook.BEFORE_COMMIT, 1)


@pytest.mark.parametrize("then", ["crawl", "export"])
@pytest.mark.parametrize("death", [die_before_the_switch, die_after_the_switch])
def test_a_killed_run_leaves_one_whole_text(web, crawl, death, then):
    site = web.site()
    site.page("/", text=f"{prose(1)} <b>Bold</b>")
    output = crawl(site.url()).output
    old = output.documents()

    assert crawl.command("reextract", "--markdown", before=death).status == -signal.SIGKILL
    assert output.documents() == old
    crawl.command(then).succeeds()

    [document] = output.documents()
    assert ("**Bold**" in document["text"]) == (death is die_after_the_switch)
    assert_store_agrees(output)


@pytest.mark.slow
def test_a_kill_at_any_step_loses_and_doubles_nothing(web, crawl):
    site = web.site()
    for number in range(4):
        site.page(f"/{number}", f"/{min(number + 1, 3)}")
    crawl(site.url("/0"), max_pages=1)
    crawl(max_pages=2)
    output = crawl(text="off", max_pages="none").output
    shutil.copytree(output.folder, pristine := crawl.folder / "pristine")

    for step in range(1000):
        shutil.rmtree(output.folder)
        shutil.copytree(pristine, output.folder)
        if crawl.command("reextract", before=partial(die_at_step, step)).status == 0:
            break
        assert len(by_path(output)) == len(output.documents())
        crawl()
        assert {"/0", "/1"} <= set(by_path(output))
        assert_store_agrees(output)
        reextract(crawl)
        output.assert_whole([site.url(f"/{number}") for number in range(4)])
    assert 10 < step < 999


def test_beside_a_running_crawl_it_leaves_open_files_and_says_so(web, crawl):
    site = web.site()
    site.page("/", "/a", "/b")
    site.page("/a")
    site.page("/b", "/last")
    site.serve("/last", Reply(hang=True), Reply(html(text=prose("last"))))
    crawl(site.url(), max_pages=1)
    crawl(max_pages=2, text="off")
    run = crawl.start(max_pages="none", text="on", timeout=200)
    wait_until(lambda: run.output.fate(site.url("/b")) == "done saved" and "/last" in site.paths())

    counts = reextract(crawl)

    assert (counts["remade"], counts["added"], counts["left"]) == (1, 1, 1)
    run.send(signal.SIGINT).succeeds()
    crawl().output.assert_whole([site.url(path) for path in ("/", "/a", "/b", "/last")])
    assert_store_agrees(run.output)


def test_a_damaged_record_keeps_its_old_text_and_a_missing_file_changes_nothing(web, crawl):
    site = web.site()
    site.page("/", "/a")
    site.page("/a")
    output = crawl(site.url()).output
    documents, [warc] = output.documents(), output.files("warc/*.warc.gz")
    with warc.open("r+b") as file:
        file.seek(documents[0]["warc"]["offset"] + 100)
        file.write(bytes(20))

    run = crawl.command("reextract")
    assert run.status == 1
    assert f"{warc.name} is damaged" in run.log
    assert output.documents() == documents

    shards = output.files("text/*")
    warc.unlink()
    run = crawl.command("reextract")
    assert run.status == 1
    [line] = run.log.splitlines()
    assert f"{warc.name} is missing" in line
    assert output.files("text/*") == shards


def test_a_copy_of_a_crawl_leaves_the_original_alone(web, crawl):
    output = crawl(web.site().page("/")).output
    shards = output.files("text/*")
    shutil.copytree(output.folder, crawl.folder / "copy")
    reextract(crawl, "--out=copy")
    assert output.files("text/*") == shards


def test_a_page_that_kills_its_reader_costs_only_itself(web, crawl):
    site = web.site()
    site.page("/", "/bad", "/good")
    site.page("/bad", text="POISON")
    site.page("/good")
    output = crawl(site.url(), text="off").output

    run = crawl.command("reextract", before=partial(poison_parser, "crash"))

    assert run.status == 1
    assert "crashed or hung the parser" in run.log
    assert list(by_path(output)) == ["/", "/good"]


def test_a_crawl_can_write_markdown_and_reextract_keeps_to_that(varied, crawl):
    output = crawl(varied.url(), markdown="on", max_attempts=1).output
    documents = output.documents()
    assert "**Bold**\n\n## Part two" in by_path(output)["/rich"]["text"]
    assert output.fate(varied.url("/near")) == "done near_duplicate"
    reextract(crawl)
    assert output.documents() == documents
