"""Thousands of hosts, a third of them dead, slow or broken, under `ulimit -n 1024`.

python -m benchmarks.many_hosts [--hosts 5000] [--healthy]

With --healthy every host speaks TLS and answers in 100 ms, and the crawl keeps its default delay:
the rate is then set beside what politeness and the CPU allow. Reads /proc, so it needs Linux.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import trustme

from benchmarks.made_up_web import PAGE_BYTES, address, article, reply, serving, trusting
from webcrawl.crawl.crawl import Crawl
from webcrawl.options import Options
from webcrawl.report.effective_status import EffectiveStatuses

_REPLY_SECONDS = 0.1
_FAULTS = ["refuses", "hangs", "slow", "resets", "errors", "garbage"]
_FAULTY_FLAGS = ["--timeout=3", "--backoff=1", "--backoff-max=4", "--max-attempts=3"]


def fault_of(host: int) -> str | None:
    return _FAULTS[host // 3 % len(_FAULTS)] if host % 3 == 0 else None


def answer(healthy: bool, pages: int, host: int, path: str, port: int):
    fault = None if healthy else fault_of(host)
    broken = {"hangs": (60, None), "resets": (0, None), "errors": (0, reply(b"", 503))}
    if fault in broken:
        return broken[fault]
    if fault == "garbage" and path != "/robots.txt":
        return 0, b"\x00\xffnot HTTP at all\r\n\r\n"
    wait = 2 if fault == "slow" else _REPLY_SECONDS
    if not path[1:].isdecimal():
        return wait, reply(b"", 404)
    links = [f"/{page}" for page in range(pages)]
    return wait, reply(article(f"{host}{path}", links, PAGE_BYTES if healthy else 8000))


def _few_files() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def sample(pid: int) -> tuple[int, float, float]:
    """Open files, resident megabytes and CPU seconds."""
    process = Path(f"/proc/{pid}")
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return (
        len(list((process / "fd").iterdir())),
        int(fields[21]) * resource.getpagesize() / 1e6,
        cpu,
    )


def against_the_limits(samples: list[tuple], hosts: int) -> str:
    """From the first request to the last."""
    *_, cpu, asked, moment = zip(*samples, strict=True)
    first, last = max(asked.count(0) - 1, 0), asked.index(asked[-1])
    requests = asked[last] - asked[first]
    rate = requests / (moment[last] - moment[first])
    polite, able = hosts / (Options().delay + _REPLY_SECONDS), requests / (cpu[last] - cpu[first])
    return (
        f"{rate:.0f} requests a second; politeness allows {polite:.0f} and the CPU {able:.0f}:"
        f" {rate / min(polite, able):.0%} of the lesser"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=5000)
    parser.add_argument("--pages", type=int, default=4, help="for each host")
    parser.add_argument("--healthy", action="store_true")
    arguments = parser.parse_args()
    hosts = range(arguments.hosts)
    listening = [host for host in hosts if arguments.healthy or fault_of(host) != "refuses"]

    answering = partial(answer, arguments.healthy, arguments.pages)
    authority, scheme = (trustme.CA(), "https") if arguments.healthy else (None, "http")
    web = serving(listening, answering, authority)
    with web as (port, requests), tempfile.TemporaryDirectory() as folder:
        Path(folder, "seeds.txt").write_text(
            "\n".join(f"{scheme}://{address(h)}:{port}/0" for h in hosts)
        )
        command = [sys.executable, "-m", "webcrawl", "crawl", "seeds.txt"]
        with Path(folder, "log").open("w") as log:
            crawl = subprocess.Popen(
                command + ([] if arguments.healthy else _FAULTY_FLAGS),
                cwd=folder,
                env=authority and trusting(authority, Path(folder)),
                stderr=log,
                preexec_fn=None if arguments.healthy else _few_files,
            )
        samples = []
        try:
            while crawl.poll() is None and len(samples) < 1800:
                samples.append((*sample(crawl.pid), requests.value, time.monotonic()))
                time.sleep(0.5)
        finally:
            crawl.kill()
        print(Path(folder, "log").read_text()[-2500:])
        assert crawl.wait() == 0, "the crawl did not end by itself"
        found = Crawl.find({"out": f"{folder}/crawl"})
        store, statuses = found.store, EffectiveStatuses(found.store, found.steering)
        outcomes = Counter(" ".join(statuses.of(s)[:2]) for s in store.urls(seeds_only=True))

    print(f"{outcomes.total():,} seeds: {dict(outcomes.most_common())}")
    assert outcomes.total() == arguments.hosts
    assert not [name for name in outcomes if name.startswith(("queued", "leased", "waiting"))]
    print("fifth  most files  most MB  requests/s  CPU busy")
    size = len(samples) // 5
    for fifth in range(5):
        files, megabytes, cpu, asked, moment = zip(*samples[fifth * size :][:size], strict=True)
        seconds = moment[-1] - moment[0]
        print(
            f"{fifth + 1:5}{max(files):12}{max(megabytes):9.0f}"
            f"{(asked[-1] - asked[0]) / seconds:12.0f}{(cpu[-1] - cpu[0]) / seconds:10.0%}"
        )
    if arguments.healthy:
        print(against_the_limits(samples, arguments.hosts))


if __name__ == "__main__":
    main()
