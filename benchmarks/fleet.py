"""The load of a fleet on a Redis Cluster: python -m benchmarks.fleet [WORKERS:NODES ...]

It records the store calls of a real worker on the endless real web. Many copies of that worker,
each with hosts and fingerprints of its own, make those calls once, to give each node's commands.
A small machine can't run a whole cluster at the pace of life, so the nodes take turns. Each gets
its commands at their real times, on a connection for each worker, and its own CPU time is read.
"""

import argparse
import pickle
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from msgspec.structs import replace

from benchmarks import recorded
from benchmarks.recorded import Recorded
from benchmarks.speed import served_web
from benchmarks.webs import EndlessWeb
from tests.support.redis import run_cluster, run_redis
from webcrawl.model.reasons import State
from webcrawl.model.url_meta import UrlMeta
from webcrawl.store.address import RedisAddress
from webcrawl.store.protocol import Batch, IndexedContent
from webcrawl.store.redis import RedisStore
from webcrawl.store.redis.servers import Servers

HOSTS, REPLY_SECONDS = 58, 0.5
_WARM_UP, _RECORDED = 16, 12  # seconds
_WORKER_SECONDS, _LEAST, _MOST = 500, 2, 10  # replayed for a fleet, and seconds for each worker
_SLOTS = 16384
_READINGS = 3  # of the busiest node, since the highest of many single readings is mostly noise
_OWN_HOSTS = "127.77."


def record(folder: Path, partitions: int) -> list[Recorded]:
    """A worker's calls once it is in its stride, from one heartbeat to another."""
    web, file = EndlessWeb(HOSTS, 0, 0), folder / "calls"
    with served_web(web, REPLY_SECONDS) as (seeds, _), run_cluster(folder / "cluster") as cluster:
        (folder / "seeds.txt").write_text(seeds)
        flags = [f"--store={cluster.url}?partitions={partitions}"]
        flags += [f"--max-time={_WARM_UP + _RECORDED + 2}"]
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


class Sent(NamedTuple):
    """One command to Redis."""

    at: float
    connection: int
    slot: int
    wire: bytes
    is_control: bool


class Fleet:
    """Plays recorded calls as each of its workers, and keeps the commands that they send."""

    def __init__(self, name: str, workers: int) -> None:
        self._now, self._name, self._number, self.workers = 0.0, name, 0, workers
        self.urls_missed = 0  # that the recorded worker was given, and its copies were not
        self.sent: list[Sent] = []
        self.journal_at: dict[int, float] = {}  # by slot: the time of the latest command

    def open(self, url: str, stack: ExitStack) -> None:
        run, journal_at = Servers.run, self.journal_at

        def keeping(servers: Servers, calls: list) -> list:
            at = self._now + self._number / self.workers  # their rounds are spread over a second
            for slot, command in calls:
                sent = Sent(at, self._number, slot, _wire(*command), b":control}" in command[3])
                # A journal numbers its entries as they come, and later commands hold those numbers.
                if command[6] in ("commit", "close_entry"):
                    journal_at[slot] = max(at, journal_at.get(slot, 0))
                    sent = sent._replace(at=journal_at[slot], connection=0)
                self.sent.append(sent)
            return run(servers, calls)

        stack.enter_context(patch.object(Servers, "run", keeping))
        self.store = RedisStore.create(RedisAddress.parse(url), lambda: self._now)
        stack.callback(self.store.close)

    def play(self, calls: list[Recorded]) -> None:
        original = pickle.dumps(calls)
        for number in range(self.workers):
            # Names of the same length keep the pickle whole.
            own = original.replace(self._name.encode(), f"{self._name[:-5]}{number:05}".encode())
            own = own.replace(_OWN_HOSTS.encode(), f"h{number:05}.".encode())
            self._number, salt = number, random.Random(number).getrandbits(63)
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


def _wire(*words: bytes | str) -> bytes:
    data = [word if isinstance(word, bytes) else word.encode() for word in words]
    return b"*%d\r\n" % len(data) + b"".join(b"$%d\r\n%b\r\n" % (len(d), d) for d in data)


def _wait_for_replies(connection: socket.socket) -> None:
    connection.sendall(_wire("PING"))
    tail = b""
    while tail != b"+PONG\r\n":
        data = connection.recv(1 << 20)
        assert data, "the node hung up"
        tail = (tail + data)[-7:]


def load(node, commands: list[Sent]) -> None:
    with socket.create_connection((node.host, node.port)) as connection:
        connection.sendall(b"".join(command.wire for command in commands))
        _wait_for_replies(connection)


def cpu_for(node, commands: list[Sent], workers: int) -> tuple[float, float]:
    """The node's seconds of CPU for these, each sent at its time, and how far it fell behind."""
    commands = sorted(commands, key=lambda command: command.at)
    with ExitStack() as stack:
        client, address = stack.enter_context(node.client()), (node.host, node.port)
        sockets = [stack.enter_context(socket.create_connection(address)) for _ in range(workers)]
        for connection in sockets:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _wait_for_replies(sockets[-1])
        before, shift = client.info("cpu"), time.monotonic() - commands[0].at
        for command in commands:
            if (early := command.at + shift - time.monotonic()) > 0:
                time.sleep(early)
            sockets[command.connection].sendall(command.wire)
        _wait_for_replies(sockets[commands[-1].connection])
        behind, after = time.monotonic() - shift - commands[-1].at, client.info("cpu")
        for connection in sockets:
            _wait_for_replies(connection)
    return sum(after[kind] - before[kind] for kind in ("used_cpu_sys", "used_cpu_user")), behind


def _medians(readings: list[tuple[float, float]]) -> list[float]:
    return [statistics.median_low(each) for each in zip(*readings, strict=True)]


def replay(workers: int, nodes: int, folder: Path) -> str:
    partitions = max(16, nodes)
    calls = record(folder, partitions)
    rounds = rounds_in(calls, max(_LEAST, min(_MOST, _WORKER_SECONDS / workers)))
    commits = [call.args[1] for each in rounds for call in each if call.method == "commit"]
    pages = workers * sum(batch.stats["pages"] for batch in commits)
    seconds = rounds[-1][-1].at - calls[0].at
    fleet, query = Fleet(calls[0].args[0].name, workers), f"?partitions={partitions}"
    with run_redis(folder / "first", appendonly="no") as server, ExitStack() as stack:
        fleet.open(f"{server.url}{query}&socket_timeout=60", stack)
        fleet.play(set_up(calls[0], rounds))
        opening, fleet.sent = fleet.sent, []
        fleet.journal_at.clear()
        for each in rounds:
            fleet.play(each)
        timed, fleet.sent = fleet.sent, []
        expected = fleet.store.counts()
    assert expected.stats["pages"] == pages
    assert fleet.urls_missed < 0.05 * pages, fleet.urls_missed

    with run_cluster(folder, nodes, auto_aof_rewrite_percentage=0) as cluster:
        for node in cluster.nodes:  # or the idle nodes' gossip would crowd the one being measured
            node.client().config_set("cluster-node-timeout", 3_600_000)
            node.client().script_load(fleet.store.servers._script)

        def measure(number: int) -> tuple[float, float]:
            node = cluster.nodes[number]
            slots = range(_SLOTS * number // nodes, _SLOTS * (number + 1) // nodes)
            node.client().flushall()
            load(node, [command for command in opening if command.slot in slots])
            return cpu_for(node, [command for command in timed if command.slot in slots], workers)

        readings = [[measure(number)] for number in range(nodes)]
        mean = statistics.mean(cpu for [(cpu, _)] in readings)
        while len(most := max(readings, key=_medians)) < _READINGS:
            most.append(measure(readings.index(most)))
        with closing(RedisStore.find(RedisAddress.parse(cluster.url + query))) as store:
            is_whole = store.counts() == expected
    (busiest, behind), control = _medians(most), sum(command.is_control for command in timed)
    links = sum(len(batch.links) for batch in commits) * workers
    cells = [workers, nodes, f"{pages / seconds:,.0f}", f"{pages / workers / len(commits):.0f}"]
    cells += [f"{links / pages:.0f}", f"{len(timed) / pages:.1f}", f"{control / seconds:,.0f}"]
    cells += [f"{mean * nodes / pages * 1e3:.1f} ms", f"{busiest / mean:.2f}"]
    cells += [f"{busiest / seconds:.0%}", f"{behind:.2f} s"]
    row = f"| {' | '.join(map(str, cells))} |"
    assert is_whole, f"the cluster doesn't hold what the fleet wrote, so this is wrong: {row}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleets", nargs="*", default=["30:4", "270:32", "740:96"])
    fleets = [tuple(map(int, fleet.split(":"))) for fleet in parser.parse_args().fleets]
    print(
        "| Workers | Nodes | Pages a second | Pages a commit | Links for a page | Calls for a page "
        "| Control calls a second | CPU for a page | Busiest, times the mean | Its load | Its lag |"
    )
    for workers, nodes in fleets:
        with tempfile.TemporaryDirectory() as name:
            print(replay(workers, nodes, Path(name)), flush=True)


if __name__ == "__main__":
    main()
