"""A feed is whole after any resume, or the run is refused before it changes the feed."""

import csv
import gzip
import json
import os
import time
from xml.etree import ElementTree

import pytest

from tests.addon.projects import catalogue, project, template
from tests.support.web import Reply

__all__ = ["project", "template"]

NAMES = sorted(f"/item/{n}" for n in range(20))
GZIP = {"format": "jsonl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]}
FEEDS = {
    "a.json": {},
    "a.jsonl": {},
    "b.jsonl": {"overwrite": True},
    "a.csv": {},
    "a.xml": {},
    "a.gz": GZIP,
    "part-%(batch_id)d.json": {"batch_item_count": 3},
}


def words(site, *more):
    return "crawl", "plain", "-a", f"origin={site.origin}", *more


def names_in(*paths):
    items = []
    for path in paths:
        text = (
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        ).decode()
        if path.suffix == ".json":
            items += json.loads(text)
        elif path.suffix == ".csv":
            items += csv.DictReader(text.splitlines())
        elif path.suffix == ".xml":
            items += [{field.tag: field.text for field in item} for item in ElementTree.XML(text)]
        else:
            items += map(json.loads, text.splitlines())
    assert {(item["price"], item["day"]) for item in items} == {("1.50", "2026-05-01")}
    return sorted(item["name"] for item in items)


def journal_of(project):
    [journal] = project.folder.glob(".scrapy/webcrawl/*/state/items-*")
    return journal


def test_every_kind_of_feed_is_whole_after_a_stop_and_a_kill(web, project):
    site, feeds = catalogue(web), json.dumps(FEEDS)
    project.run(*words(site), FEEDS=feeds, CLOSESPIDER_ITEMCOUNT=4)
    site.serve("/item/12", Reply(hang=True), site.fallback)
    process = project.start(*words(site), FEEDS=feeds)
    project.kill(process, lambda: "/item/12" in site.paths() and time.sleep(0.2) is None)
    for torn in (project.folder / "a.jsonl", journal_of(project)):
        with torn.open("a") as file:
            file.write('{"name": "/it')

    project.run(*words(site), FEEDS=feeds)

    for feed in FEEDS:
        assert names_in(*project.folder.glob(feed.replace("%(batch_id)d", "*"))) == NAMES, feed
    assert not list(project.folder.glob(".scrapy/webcrawl/*/state/items-*"))


def test_the_run_after_a_trial_gives_all_items_to_feeds_that_are_new_or_removed(web, project):
    site = catalogue(web)
    project.run(*words(site, "-o", "old.jsonl"), CLOSESPIDER_PAGECOUNT=6)
    (project.folder / "old.jsonl").unlink()

    project.run(*words(site), FEEDS=json.dumps({"old.jsonl": {}, "new.json": {"overwrite": True}}))

    assert names_in(project.folder / "old.jsonl") == names_in(project.folder / "new.json") == NAMES
    assert len(site.paths()) == 24


@pytest.mark.slow
def test_without_the_earlier_items_a_feed_is_not_overwritten(web, project):
    site, feed = catalogue(web), project.folder / "a.json"
    project.run(*words(site, "-O", "a.json"), CLOSESPIDER_PAGECOUNT=6)
    journal_of(project).unlink()  # as in format 1, or on another machine
    before = feed.read_bytes()

    for _ in range(2):
        log = project.finish(project.start(*words(site, "-O", "a.json")), status=1)
        assert "the feed a.json can't be made whole" in log and "-o rest.jsonl" in log
        assert "Traceback" not in log and feed.read_bytes() == before

    assert "rest.jsonl gets only the rest" in project.run(*words(site, "-o", "rest.jsonl"))
    assert names_in(feed, project.folder / "rest.jsonl") == NAMES


@pytest.mark.slow
def test_a_feed_that_another_program_has_added_to_is_not_cut(web, project):
    site, feed = catalogue(web), project.folder / "all.csv"
    project.run(*words(site, "-o", "all.csv"), CLOSESPIDER_PAGECOUNT=6)
    feed.write_bytes(before := feed.read_bytes() + b"theirs\r\n")
    os.utime(feed, (time.time() + 5,) * 2)

    log = project.finish(project.start(*words(site, "-o", "all.csv")), status=1)

    assert "all.csv has changed" in log and feed.read_bytes() == before


@pytest.mark.slow
def test_a_journal_that_no_feed_needs_is_given_up_when_it_is_large(web, project):
    site = catalogue(web)
    with (project.folder / "shop/settings.py").open("a") as settings:
        settings.write("from webcrawl.components.addon import feeds\n")
        settings.write("feeds._MAX_UNNEEDED_BYTES = 600\n")
    project.run(*words(site, "-o", "a.jsonl"), CLOSESPIDER_ITEMCOUNT=10)
    assert journal_of(project).stat().st_size < 100

    log = project.finish(project.start(*words(site, "-O", "new.json")), status=1)
    assert "the feed new.json can't be made whole" in log

    project.run(*words(site, "-o", "a.jsonl"))
    assert names_in(project.folder / "a.jsonl") == NAMES


@pytest.mark.slow
def test_a_feed_that_is_no_local_file_gets_all_items_too(web, project):
    site = catalogue(web)
    project.run(*words(site, "-o", "-:jsonl"), CLOSESPIDER_ITEMCOUNT=5)

    log = project.run(*words(site, "-o", "-:jsonl"), LOG_LEVEL="ERROR")

    assert sorted(json.loads(line)["name"] for line in log.splitlines()) == NAMES
