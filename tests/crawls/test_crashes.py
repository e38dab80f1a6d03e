import os
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest

from tests.support import faults
from tests.support.crawls import Output, wait_until
from tests.support.graphs import tree
from tests.support.scrapyd import ROOT
from tests.support.web import Reply, assert_polite, html, prose
from webcrawl.model.hooks import Hook

COMMIT_STEPS = [
    (Hook.CAPTURE_ADDED, 9),
    (Hook.DOCUMENT_ADDED, 9),
    (Hook.FILE_WRITTEN, 4),
    (Hook.FILE_WRITTEN, 5),
    (Hook.MID_COMMIT, 5),
    (Hook.BEFORE_COMMIT, 5),
    (Hook.AFTER_COMMIT, 5),
    (Hook.INDEX_SORTED, 2),  # but not in place
    (Hook.INDEX_RENAMED, 2),
    (Hook.FILE_SEALED, 1),  # the index is sealed, its WARC file not
    (Hook.FILE_SEALED, 2),
]


@pytest.mark.slow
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


@pytest.mark.parametrize(("step", "call"), COMMIT_STEPS)
def test_a_crash_between_two_steps_of_the_commit_leaves_each_page_once(web, crawl, step, call):
    site = web.site()
    urls = tree(site, 40, branches=2, extra_links=lambda number: ["/copy"])
    site.serve("/copy", site.fallback(SimpleNamespace(path="/p/0")))
    crash = partial(faults.die_at, step, call)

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
    crawl.start(urls[0], before=partial(faults.die_at, Hook.BEFORE_COMMIT, 5)).wait()

    for step in (Hook.FILE_CUT, Hook.FILE_SEALED):
        run = crawl.start(urls[0], before=partial(faults.die_at, step, 1))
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


@pytest.mark.parametrize("how", ["crash", "abort", "overflow", "hang"])
def test_pages_that_break_the_parser_are_set_aside_and_the_crawl_goes_on(web, crawl, how):
    sites = [web.site(), web.site()]
    for site in sites:
        site.page("/", "/poison", "/more", "/good")
        site.page("/poison", text="POISON")
        site.page("/more", text="more POISON")
        site.page("/good")

    run = crawl(*(site.url("/") for site in sites), before=partial(faults.poison_parser, how))

    run.output.assert_whole([site.url(path) for site in sites for path in ("/", "/good")])
    fates = {run.output.fate(site.url(path)) for site in sites for path in ("/poison", "/more")}
    assert fates == {"dead unreadable"}
    assert run.log.count("The crawl crashed") == 1
    assert "Finished" in run.log


def test_the_restart_after_a_crash_keeps_a_changed_option(web, crawl):
    site = web.site()
    urls = tree(site, 400)
    run = crawl.start(urls[0], delay=0.05, before=partial(faults.poison_parser, "crash"))
    wait_until(site.paths)
    assert crawl.command("set", "delay=0").status == 0

    run.send(signal.SIGSEGV).succeeds()

    run.output.assert_whole(urls)
    assert "The crawl crashed" in run.log
    assert "delay=0\n" in crawl.command("set").stdout.decode()


def test_a_crash_does_not_undo_a_stop(web, crawl):
    site = web.site()
    site.serve("/", Reply(html("/next", text="POISON"), delay=1))
    run = crawl.start(site.url("/"), before=partial(faults.poison_parser, "crash"))
    wait_until(site.paths)

    run.send(signal.SIGTERM).wait()

    assert "The crawl crashed" not in run.log
    assert site.paths() == ["/"]


def test_under_scrapy_a_host_that_breaks_the_parser_stops_the_crawl_only_once(web, tmp_path):
    site = web.site()
    site.page("/", "/poison", "/more", "/good")
    site.page("/poison", text="POISON")
    site.page("/more", text="more POISON")
    site.page("/good")
    path = f"{ROOT}/tests/support/planting:{ROOT}"
    env = os.environ | {"POISON_PARSER": "crash 0", "PYTHONPATH": path}
    command = [sys.executable, "-m", "scrapy", "crawl", "web", f"-aseeds={site.url('/')}"]
    command += [f"-aout={tmp_path}", "-adelay=0", "--nolog"]

    statuses = [subprocess.run(command, cwd=ROOT, env=env).returncode for _ in range(2)]

    assert statuses == [-signal.SIGSEGV, 0]
    Output(tmp_path).assert_whole([site.url("/"), site.url("/good")])
    assert Output(tmp_path).fate(site.url("/poison")) == "dead unreadable"


def test_an_unexpected_error_with_one_page_does_not_hold_up_its_copy(web, crawl):
    site = web.site()
    site.page("/", "/first", "/copy")
    for path in ("/first", "/copy"):
        site.serve(path, Reply(html(text=prose("both"))))
    fault = partial(faults.fail_after_claiming, site.url("/first"))

    run = crawl.start(site.url("/"), before=fault).wait(30)

    assert run.status == 0
    assert run.output.fate(site.url("/first")) == "dead unreadable"
    run.output.assert_whole([site.url("/"), site.url("/copy")])


@pytest.mark.parametrize("script_bytes", [0, 5_000_000], ids=["in the worker", "in the pool"])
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
    status = crawl.command("status").stdout.decode()
    assert status.startswith("Stopped. It failed: " if filler else "Stopped.")
    crawl(urls[0]).output.assert_whole(urls)
    assert max(Counter(site.paths()).values()) <= 2
