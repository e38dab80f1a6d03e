"""`webcrawl crawl --workers N`."""

import os
import re
import signal
from pathlib import Path

import pytest

from tests.support.crawls import wait_until
from tests.support.fleets import children_of, is_running, workers_of
from tests.support.graphs import tree
from tests.support.web import Reply, html, prose


def endless_crawl(web, crawl, **options):
    seeds = [tree(web.site())[0] for _ in range(8)]
    run = crawl.start(*seeds, **{"workers": 2, "delay": 0.1} | options)
    wait_until(lambda: len(workers_of(run.output)) == 2 and len(web.log) > 30)
    return run


def test_one_worker_needs_no_other_process(web, crawl):
    site = web.site()
    run = crawl.start(tree(site)[0], workers=1, delay=0.1)
    wait_until(site.paths)

    assert [worker.pid for worker in workers_of(run.output)] == [run.pid]
    assert children_of(run.pid) == []


def test_workers_share_credentials_and_speak_with_one_voice(web, crawl, tmp_path):
    def private(hit):
        if hit.headers.get("authorization") != "Basic YW5uOmh1bnRlcjI=":
            return Reply(status=401, headers={"WWW-Authenticate": "Basic"})
        return Reply(html(f"{hit.path}x", text=prose(hit.host + hit.path)))

    sites = [web.site() for _ in range(8)]
    for site in sites:
        site.fallback = private
    lines = [site.url("/").replace("//", "//ann:hunter2@") for site in sites]
    (tmp_path / "seeds.txt").write_text("\n".join([*lines, "http://[broken"]))

    run = crawl.start("seeds.txt", workers=2, delay=0.2, max_depth="none", allow_traps=".")
    wait_until(lambda: sum(worker.hosts > 0 for worker in workers_of(run.output)) == 2)
    asked = len(web.log)
    wait_until(lambda: {hit.host for hit in web.log[asked + 16 :]} == {s.host for s in sites})
    run.send(signal.SIGTERM).succeeds()

    assert not [hit for hit in web.log if hit.status == 401 and hit.path.startswith("/x")]
    assert run.log.count("Skipped seeds.txt, line 9") == 1
    assert run.log.count("Saved ") == 1
    assert "other seeds" not in run.log
    assert "hunter2" not in run.log


def test_ctrl_c_at_a_terminal_stops_every_worker_cleanly(web, crawl):
    run = endless_crawl(web, crawl, before=os.setsid)
    children = children_of(run.pid)

    os.killpg(run.pid, signal.SIGINT)

    run.succeeds()
    assert not any(map(is_running, children))
    assert run.log.count("Stopped after") == 1
    assert "starting another" not in run.log
    run.output.assert_whole(set(run.output.urls()))
    assert workers_of(run.output) == []


def test_no_worker_outlives_its_parent_even_if_frozen(web, crawl):
    run = endless_crawl(web, crawl)
    children = children_of(run.pid)
    os.kill(children[0], signal.SIGSTOP)

    run.kill()

    assert len(children) == 2
    wait_until(lambda: not any(map(is_running, children)))


@pytest.mark.slow
def test_a_restart_neither_renews_max_time_nor_undoes_a_changed_option(web, crawl):
    run = endless_crawl(web, crawl, max_time=10, max_depth=15)
    state = run.output.open()
    state.set_options({"max_depth": "12"})
    began = web.log[0].started
    wait_until(lambda: web.log[-1].started > began + 4)

    for pid in children_of(run.pid):
        os.kill(pid, signal.SIGKILL)

    run.succeeds()
    assert run.log.count("was killed by signal 9; starting another") == 2
    assert "Stopped at max_time" in run.log
    assert web.log[-1].started < began + 13
    state.reload()
    assert state.options.max_depth == 12
    state.store.close()


def test_workers_that_die_at_once_are_not_restarted_for_ever(web, crawl, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(3)")

    run = crawl.start(web.site().page("/"), workers=2, env={"PYTHONPATH": str(tmp_path)}).wait()

    assert run.status == 1
    assert re.search(r"died \d+ times in a row as it began; the last ended with status 3", run.log)


def test_a_workers_clear_error_stops_the_crawl(web, crawl):
    run = endless_crawl(web, crawl, file_size=1)

    Path(crawl.out, "text").rename(crawl.out / "moved")

    assert run.wait().status == 1
    assert "cannot write" in run.log
    assert "starting another" not in run.log
    assert "Traceback" not in run.log


@pytest.mark.parametrize("workers", ["0", "-1", "2.5", "many", "", "100000"])
def test_a_bad_number_of_workers_is_one_line(crawl, workers):
    run = crawl.start("http://127.0.0.1:9/", workers=workers).wait()

    assert run.status == 1
    assert re.fullmatch(r"webcrawl: bad value .* for workers: .*\n", run.log)
    assert not crawl.out.exists()


def _on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def test_auto_counts_only_the_cores_that_may_be_used(web, crawl):
    site = web.site()
    run = crawl.start(tree(site)[0], workers="auto", delay=0.1, before=_on_one_core)
    wait_until(site.paths)

    assert children_of(run.pid) == []
