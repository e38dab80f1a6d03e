"""`webcrawl crawl` with no `--workers`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.crawls import wait_until
from tests.support.fleets import Pacer, children_of, is_running, linked_hosts, workers_of
from tests.support.graphs import tree
from tests.support.web import Reply, html, prose
from webcrawl.cli import autoscaler, machine
from webcrawl.crawl.ending import last_ending

ADDED = "Short of CPU: starting 1 more worker."


def with_a_free_core():
    """Other tests may be using the real ones."""
    machine.most_workers, machine.room_for_workers = lambda: 2, lambda: 1


def always_short_of_cpu():
    with_a_free_core()
    autoscaler._SHORT_OF_CPU = autoscaler._WORTH_SECONDS = 0


def start(crawl, *seeds, **options):
    defaults = {"workers": None, "delay": 0.1, "max_depth": "none", "before": always_short_of_cpu}
    return crawl.start(*seeds, **defaults | options)


def added_worker(run):
    """Its process id, once it has a host."""
    others = wait_until(lambda: [w for w in workers_of(run.output) if w.pid != run.pid and w.hosts])
    return others[0].pid


def endless(web, hosts=4):
    return [tree(web.site())[0] for _ in range(hosts)]


def test_an_added_worker_takes_a_share_and_one_summary_counts_all(web, crawl, tmp_path):
    pacers = Pacer(web), Pacer(web)  # two hosts are enough
    (tmp_path / "seeds.txt").write_text("\n".join([*(p.seed for p in pacers), "http://[broken"]))
    run = start(crawl, "seeds.txt", allow_traps=".", delay=0.3)
    pid = added_worker(run)
    wait_until(lambda: any(w.pid == pid and w.rates.get("pages") for w in workers_of(run.output)))

    urls = [url for pacer in pacers for url in pacer.end()]

    run.succeeds().output.assert_whole(urls)
    assert len(run.output.files("warc/*.warc.gz")) == 2
    assert not is_running(pid)
    assert run.log.count(ADDED) == run.log.count("Skipped seeds.txt, line 3") == 1
    assert run.log.count("Saved ") == run.log.count(f"Saved {len(urls)} pages") == 1


def in_a_group_of_its_own():
    always_short_of_cpu()
    os.setsid()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_group_stops_both_cleanly(web, crawl, number):
    run = start(crawl, *endless(web), before=in_a_group_of_its_own)
    pid = added_worker(run)

    os.killpg(run.pid, number)

    run.succeeds().output.assert_whole(set(run.output.urls()))
    assert not is_running(pid)
    assert run.log.count("Stopped after") == 1
    assert "one worker fewer" not in run.log
    assert workers_of(run.output) == []


def test_the_crawl_goes_on_when_an_added_worker_is_killed(web, crawl):
    pacers = [Pacer(web) for _ in range(4)]
    run = start(crawl, *(pacer.seed for pacer in pacers), allow_traps=".", delay=0.3)

    os.kill(added_worker(run), signal.SIGKILL)
    wait_until(lambda: "was killed by signal 9" in run.log)

    urls = [url for pacer in pacers for url in pacer.end()]
    run.succeeds().output.assert_whole(urls)


def test_the_crawl_goes_on_when_a_worker_cannot_start(web, crawl, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(3)")
    run = start(crawl, *endless(web), env={"PYTHONPATH": str(tmp_path)})

    wait_until(lambda: "ended with status 3" in run.log)

    asked = len(web.log)
    wait_until(lambda: len({hit.host for hit in web.log[asked:]}) == 4)
    run.send(signal.SIGTERM).succeeds()


def test_an_error_ends_both_and_is_what_status_reports(web, crawl):
    run = start(crawl, *endless(web), file_size=1)
    pid = added_worker(run)

    Path(crawl.out, "text").rename(crawl.out / "moved")

    assert run.wait().status == 1
    assert not is_running(pid)
    assert "Traceback" not in run.log
    state = run.output.open()
    assert "cannot write" in last_ending(state.values).failure
    state.store.close()


@pytest.mark.parametrize(
    ("hosts", "options"),
    [(1, {}), (4, {"workers": 1}), (4, {"before": with_a_free_core, "delay": 1})],
    ids=["one host", "workers=1", "CPU to spare"],
)
def test_it_stays_one_process(web, crawl, hosts, options):
    run = start(crawl, *endless(web, hosts), **options)

    wait_until(lambda: web.log and web.log[-1].started > web.log[0].started + 4)

    assert children_of(run.pid) == []


@pytest.mark.slow
def test_a_crawl_that_is_really_short_of_cpu_grows_within_its_budget(web, crawl):
    seeds, _ = linked_hosts(web, 16)
    filler = "".join(f"<div><p>{prose(str(n), 20)}</p></div>" for n in range(800))
    for site in web.sites:
        site.fallback = lambda hit: Reply(
            html(*(f"{hit.path}{n}" for n in range(9)), text=prose(hit.host + hit.path) + filler)
        )

    run = start(crawl, *seeds, before=with_a_free_core, delay=0, max_pages=800, allow_traps=".")

    assert ADDED in run.succeeds(300).log
    assert len(run.output.urls()) == len(set(run.output.urls())) == 800


GB = str(1 << 30)


@pytest.mark.parametrize(
    ("membership", "files", "cores", "workers"),
    [
        ("0::/", {}, 8, 8),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 8, 8),
        ("0::/", {"cpu.max": "150000 100000"}, 2, 2),
        ("0::/", {"memory.max": GB}, 8, 1),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3, 3),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8, 8),
        # Version 1 names the container's cgroup as the host sees it, but mounts it at the root.
        ("1:cpu:/c/1", {"cpu/cpu.cfs_quota_us": "50", "cpu/cpu.cfs_period_us": "100"}, 1, 1),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": GB}, 8, 1),
    ],
)
def test_a_containers_limits_count(membership, files, cores, workers, tmp_path, monkeypatch):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)))

    assert (machine.usable_cores(), machine.most_workers()) == (cores, workers)


def test_a_core_that_is_in_use_is_no_room():
    spin = """
import os, time
from webcrawl.cli.machine import room_for_workers
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
room_for_workers()
until = time.monotonic() + 0.3
while time.monotonic() < until: pass
print(room_for_workers())
"""
    assert subprocess.check_output([sys.executable, "-c", spin]) == b"0\n"
