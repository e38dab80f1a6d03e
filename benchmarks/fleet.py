"""The load of a fleet on a Redis Cluster: python -m benchmarks.fleet [WORKERS:NODES ...]

It records the store calls of a real worker on the endless real web. Many copies of that worker then
make those calls, each with hosts and fingerprints of its own, against a real cluster. They take
turns, slower than life, and each node's own CPU time is divided by the pages.
"""

import argparse
import pickle
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks import recorded
from benchmarks.recorded import Recorded
from benchmarks.speed import served_web
from benchmarks.webs import EndlessWeb
from tests.support.redis import run_cluster
from webcrawl.model.reasons import State
from webcrawl.model.url_meta import UrlMeta
from webcrawl.store.address import RedisAddress
from webcrawl.store.protocol import Batch, IndexedContent
from webcrawl.store.redis import RedisStore

HOSTS, REPLY_SECONDS = 48, 0.5
_WARM_UP, _RECORDED = 20, 20  # seconds
_WORKER_SECONDS = 2200  # replayed for each fleet
_OWN_HOSTS = "127.77."


def record(folder: Path) -> list[Recorded]:
    """A worker's calls once it is in its stride, from one heartbeat to another."""
    web, file = EndlessWeb(HOSTS, 0, 0), folder / "calls"
    with served_web(web, REPLY_SECONDS) as (seeds, _), run_cluster(folder / "cluster") as cluster:
        (folder / "seeds.txt").write_text(seeds)
        flags = [f"--store={cluster.url}", f"--max-time={_WARM_UP + _RECORDED + 2}"]
        flags += [f"--out={folder}/out", "--max-depth=none", "--workers=1"]
        crawl = [sys.executable, "-m", recorded.__name__, file, "crawl", folder / "seeds.txt"]
        subprocess.run([*crawl, *flags], check=True, capture_output=True)
    calls = list(recorded.read(file))
    start = calls[0].at + _WARM_UP
    beats = [
        place
        for place, call in enumerate(calls)
        if call.method == "heartbeat" and start <= call.at <= start + _RECORDED
    ]
    return calls[beats[0] : beats[-1] + 1]


def rounds_in(calls: list[Recorded], seconds: float) -> list[list[Recorded]]:
    """Each ends with a heartbeat."""
    rounds: list[list[Recorded]] = [[]]
    for call in calls[1:]:
        rounds[-1].append(call)
        if call.method == "heartbeat":
            if call.at - calls[0].at >= seconds:
                return rounds
            rounds.append([])
    return rounds[:-1]


def set_up(first_beat: Recorded, rounds: list[list[Recorded]]) -> list[Recorded]:
    """Calls that give a worker the hosts and URLs with which those rounds begin."""
    at, _, (worker,), *_ = first_beat
    calls = [call for each in rounds for call in each]
    urls = [url for call in calls if call.method == "take_urls" for url in call.result]
    urls += [url for call in calls if call.method == "commit" for url in call.args[1].outcomes]
    links = [replace(url, state=State.QUEUED, meta=UrlMeta(), due=None) for url in urls]
    return [
        Recorded(at, "join", (worker,), {}, None),
        Recorded(at, "commit", (worker.name, Batch(links=links)), {}, None),
        Recorded(at, "lease_named", (worker.name, {link.host for link in links}), {}, None),
    ]


class Fleet:
    """Plays recorded calls as each of its workers."""

    def __init__(self, url: str, name: str, workers: int) -> None:
        self._now, self._name, self.workers = 0.0, name, workers
        self.store = RedisStore.create(RedisAddress.parse(url), lambda: self._now)
        self.urls_missed = 0  # that the recorded worker was given, and its copies were not

    def play(self, calls: list[Recorded]) -> None:
        original = pickle.dumps(calls)
        for number in range(self.workers):
            # Names of the same length keep the pickle whole.
            own = original.replace(self._name.encode(), f"{self._name[:-5]}{number:05}".encode())
            own = own.replace(_OWN_HOSTS.encode(), f"h{number:05}.".encode())
            salt = random.Random(number).getrandbits(63)
            for call in pickle.loads(own):
                self._now = call.at
                self._make(call, salt, f"h{number:05}.")

    def _make(self, call: Recorded, salt: int, own_hosts: str) -> None:
        store, args = self.store, call.args
        if call.method == "claim":
            args = args[0], [[fingerprint ^ salt for fingerprint in page] for page in args[1]]
        elif call.method == "commit":
            _salt(args[1], salt, own_hosts)
        elif call.method == "lease_hosts":
            # It pays for the search, but takes its own hosts, not those of another copy.
            args = *args[:3], float("-inf")
            if call.result:
                store.lease_named(args[0], [host.name for host in call.result])
        result = getattr(store, call.method)(*args, **call.kwargs)
        if isinstance(result, Iterator):
            deque(result, maxlen=0)
        if call.method == "take_urls":
            self.urls_missed += max(0, len(call.result) - len(result))


def _salt(batch: Batch, salt: int, own_hosts: str) -> None:
    """All copies link to the same outside hosts, as real sites do, but each to URLs of its own."""
    for indexed in (batch.indexed, batch.unindexed):
        indexed[:] = [IndexedContent([f ^ salt for f in some], entry) for some, entry in indexed]
    batch.unclaimed = [fingerprint ^ salt for fingerprint in batch.unclaimed]
    for link in batch.links:
        if not link.host.startswith(own_hosts):
            link.key ^= salt


class Meter:
    """Each node's CPU time, less what it would have spent idle, as a replay is slower than life."""

    def __init__(self, nodes: list) -> None:
        self._clients = [node.client() for node in nodes]
        self._idle = [0.0] * len(nodes)
        self._idle = [seconds / 5 for seconds in self.during(lambda: time.sleep(5))]

    def during(self, work) -> list[float]:
        before, started = self._read(), time.monotonic()
        work()
        readings, seconds = self._read(), time.monotonic() - started
        spent = zip(readings, before, self._idle, strict=True)
        return [now - then - idle * seconds for now, then, idle in spent]

    def _read(self) -> list[float]:
        infos = (client.info("cpu") for client in self._clients)
        return [info["used_cpu_sys"] + info["used_cpu_user"] for info in infos]


def replay(calls: list[Recorded], workers: int, nodes: int, folder: Path) -> str:
    rounds = rounds_in(calls, min(_RECORDED - 2, _WORKER_SECONDS / workers))
    commits = [call.args[1] for each in rounds for call in each if call.method == "commit"]
    pages = workers * sum(batch.stats["pages"] for batch in commits)
    rate = pages / (rounds[-1][-1].at - calls[0].at)
    with run_cluster(folder, nodes, auto_aof_rewrite_percentage=0) as cluster:
        for node in cluster.nodes:  # gossip grows with the time that a replay takes
            node.client().config_set("cluster-node-timeout", 3_600_000)
        url = f"{cluster.url}?partitions={max(16, nodes)}&socket_timeout=60"
        fleet = Fleet(url, calls[0].args[0].name, workers)
        with closing(fleet.store):
            fleet.play(set_up(calls[0], rounds))
            meter = Meter(cluster.nodes)
            spent = meter.during(lambda: [fleet.play(each) for each in rounds])
            assert fleet.store.counts().stats["pages"] == pages
            assert fleet.urls_missed < 0.05 * pages, fleet.urls_missed
            beats = [rounds[-1][-1]] * (5000 // workers)
            beat = max(meter.during(lambda: fleet.play(beats))) / (len(beats) * workers)
    busiest, mean = max(spent), statistics.mean(spent)
    cells = [workers, nodes, f"{rate:,.0f}", f"{sum(spent) / pages * 1e3:.2f} ms"]
    cells += [f"{busiest / mean:.2f}", f"{busiest / pages * rate:.0%}", f"{beat * 1e6:.0f} µs"]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleets", nargs="*", default=["30:4", "270:32", "740:64"])
    fleets = [tuple(map(int, fleet.split(":"))) for fleet in parser.parse_args().fleets]
    with tempfile.TemporaryDirectory() as name:
        calls = record(Path(name))
        commits = [call.args[1] for call in calls if call.method == "commit"]
        pages = sum(batch.stats["pages"] for batch in commits)
        links = sum(len(batch.links) for batch in commits)
        print(
            f"The worker: {pages / (calls[-1].at - calls[0].at):.1f} pages a second, "
            f"{pages / len(commits):.1f} a commit, and {links / pages:.0f} links for a page"
        )
        print("| Workers | Nodes | Pages a second | CPU for a page ", end="")
        print("| Busiest, times the mean | Its load | A heartbeat |")
        for workers, nodes in fleets:
            print(replay(calls, workers, nodes, Path(name, f"{workers}-{nodes}")), flush=True)


if __name__ == "__main__":
    main()
