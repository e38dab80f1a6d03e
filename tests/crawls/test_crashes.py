import random
import resource
import signal
import time
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support import faults
from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.web import Reply, assert_polite, html, prose

COMMIT_STEPS = [
    ("webcrawl.archive.writer.ArchiveWriter.add_capture", 9, True),
    ("webcrawl.archive.writer.ArchiveWriter.add_line", 9, True),
    ("webcrawl.archive.files.GrowingFile._write", 4, True),
    ("webcrawl.archive.files.GrowingFile._write", 5, True),
    ("webcrawl.store.sqlite.writing._index_content", 5, False),
    ("webcrawl.store.sqlite.SqliteStore.commit", 5, False),
    ("webcrawl.store.sqlite.SqliteStore.commit", 5, True),
    ("pathlib.Path.replace", 2, False),  # an index is sorted but not in place
    ("pathlib.Path.replace", 2, True),
    ("webcrawl.archive.writer.seal", 1, True),  # the index is sealed, its WARC file not
    ("webcrawl.archive.writer.seal", 2, True),
]


def test_twenty_kills_at_random_instants_lose_and_double_nothing(web, crawl):
    trees = [tree(web.site(), 100) for _ in range(20)]
    seeds, urls = [urls[0] for urls in trees], [url for urls in trees for url in urls]
    chance = random.Random(20)

    for _ in range(20):
        run, enough = crawl.start(*seeds, file_size="200KB"), len(web.log) + chance.randrange(160)
        wait_until(lambda: len(web.log) >= enough or run.status is not None)  # noqa: B023
        time.sleep(chance.uniform(0, 0.03))
        assert run.kill().status == -signal.SIGKILL

    crawl(*seeds).output.assert_whole(urls)
    assert crawl.command("verify").status == 0


@pytest.mark.parametrize(("step", "call", "after"), COMMIT_STEPS)
def test_a_crash_between_two_steps_of_the_commit_leaves_each_page_once(
    web, crawl, step, call, after
):
    site = web.site()
    urls = tree(site, 40, branches=2, extra_links=lambda number: ["/copy"])
    site.serve("/copy", site.fallback(SimpleNamespace(path="/p/0")))
    crash = partial(faults.die_at, step, call, after=after)

    assert crawl.start(urls[0], before=crash, file_size=1500).wait().status == -signal.SIGKILL
    output = crawl(urls[0]).output

    assert output.urls() == sorted([*urls, site.url("/copy")])
    assert sorted(document["url"] for document in output.documents()) == sorted(urls)
    [revisit] = output.records("revisit")
    kept = {record.fields["WARC-Record-ID"] for record in output.records("response")}
    assert revisit.fields["WARC-Refers-To"] in kept
    assert output.files("*/*.open") == output.files("state/*.lock") == []
    assert len(output.files("warc/*.cdxj")) == len(output.files("warc/*.warc.gz"))
    assert crawl.command("verify").status == 0


def test_a_crash_during_the_repair_of_a_crash_is_repaired_too(web, crawl):
    urls = tree(web.site(), 30, branches=2)
    commit = "webcrawl.store.sqlite.SqliteStore.commit"
    crawl.start(urls[0], before=partial(faults.die_at, commit, 5, after=False)).wait()

    for step in ("webcrawl.archive.repair._cut", "webcrawl.archive.repair.seal"):
        run = crawl.start(urls[0], before=partial(faults.die_at, step, 1, after=True))
        assert run.wait().status == -signal.SIGKILL

    crawl(urls[0]).output.assert_whole(urls)


def test_a_host_rests_for_its_crawl_delay_after_a_crash(web, crawl):
    site = web.site()
    site.robots("User-agent: *\nCrawl-delay: 1.2\nDisallow: /.well-known")
    urls = tree(site, 2)
    run = crawl.start(urls[0])
    wait_until(lambda: site.paths() and site.log[-1].ended)
    run.kill()

    crawl(urls[0]).output.assert_whole(urls)

    assert_polite(site, 1.2)
    assert [hit.path for hit in site.log].count("/robots.txt") == 1


def test_max_pages_is_exact_across_crashes(web, crawl):
    seeds = [tree(web.site())[0] for _ in range(8)]
    for requests in (60, 130):
        run = crawl.start(*seeds, max_pages=150)
        wait_until(lambda: len(web.log) >= requests)  # noqa: B023
        run.kill()

    output = crawl(*seeds).output

    assert len(output.urls()) == len(set(output.urls())) == len(output.documents()) == 150


@pytest.mark.parametrize("how", ["crash", "hang"])
def test_a_host_that_breaks_the_parser_stops_the_crawl_only_once(web, crawl, how):
    site = web.site()
    site.page("/", "/poison", "/more", "/good")
    site.page("/poison", text="POISON")
    site.page("/more", text="more POISON")
    site.page("/good")
    poison = partial(faults.poison_parser, how)

    assert crawl.start(site.url("/"), before=poison).wait().status < 0
    output = crawl(site.url("/"), before=poison).output

    output.assert_whole([site.url("/"), site.url("/good")])
    assert output.fate(site.url("/poison")) == "dead unreadable"


@pytest.mark.parametrize("script_bytes", [0, 5_000_000], ids=["in the worker", "in a child"])
def test_a_worker_fenced_while_it_reads_a_page_reads_it_again(web, crawl, script_bytes):
    site = web.site()
    site.serve("/", Reply(f"<p>{prose(1)}<script>{' ' * script_bytes}</script>"))

    result = crawl(site.url("/"), before=faults.fence_while_reading)

    result.output.assert_whole([site.url("/")])
    assert site.paths() == ["/", "/"]
    assert "Traceback" not in result.log


def test_being_killed_on_the_same_page_again_and_again_never_costs_it(web, crawl):
    site = web.site()
    site.page("/", text=f"POISON {prose(1)}")

    for _ in range(4):
        run = crawl.start(site.url("/"), before=partial(faults.poison_parser, "kill"))
        assert run.wait().status == -signal.SIGKILL

    crawl(site.url("/")).output.assert_whole([site.url("/")])


@pytest.mark.parametrize("filler", [0, 60_000], ids=["in the store", "in mid-record"])
def test_a_full_disk_is_a_clear_stop_and_the_crawl_resumes_whole(web, crawl, filler):
    site = web.site()
    urls = [site.url(f"/{number}") for number in range(25)]
    for number, url in enumerate(urls):
        noise = random.Random(number).randbytes(filler).hex()
        links = urls[number + 1 :][: 25 if filler else 2]
        site.serve(f"/{number}", Reply(html(*links, text=prose(url), head=f"<!--{noise}-->")))
    full = partial(faults.limit, resource.RLIMIT_FSIZE, 1_000_000)

    stopped = crawl.start(urls[0], before=full).wait()

    assert stopped.status == 1
    [line] = stopped.log.splitlines()
    assert (".warc.gz.open" if filler else "crawl.sqlite") in line
    crawl(urls[0]).output.assert_whole(urls)
    assert max(Counter(site.paths()).values()) <= 2
