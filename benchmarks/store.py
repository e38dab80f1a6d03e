"""What the store costs: `python -m benchmarks.store [--pages N] [--fingerprints N]`.

It plays a worker's rounds, with no network and no parsing, against servers that it starts.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tests.support.crawls import wait_until
from tests.support.redis import run_cluster, run_kvrocks, run_redis
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import PRIORITIES, FileRecord, UrlRecord, WorkerRecord, WorkerReport
from webcrawl.model.url_meta import Capture, UrlMeta
from webcrawl.options import Options
from webcrawl.policy.urls import url_key
from webcrawl.store import create_store, state_folder
from webcrawl.store.protocol import Batch, IndexedContent, Refill, Store, Want

KINDS = {"sqlite": None, "redis": run_redis, "cluster": run_cluster, "kvrocks": run_kvrocks}
HOSTS = [f"www.site{n}.example.org" for n in range(50)]
NEW_LINKS, SEEN_LINKS, FINGERPRINTS = 10, 10, 10  # of each page
PAGES_PER_CLAIM = 4
WORKER = "20300101000000-abcdef-01234567"


class Bench(NamedTuple):
    store: Store
    nodes: list
    folder: Path

    def server_seconds(self) -> list[float]:
        """For each node, by Linux's own count, since Kvrocks reports whole seconds."""
        stats = (Path(f"/proc/{node.pid}/stat").read_text().split() for node in self.nodes)
        return [(int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK") for stat in stats]

    def size(self, kind: str) -> int:
        """SQLite's file, Redis's memory, or Kvrocks's tables once compacted."""
        if kind == "sqlite":
            self.store.close()  # folds the log in
            return (state_folder(self.folder) / "crawl.sqlite").stat().st_size
        if kind == "kvrocks":
            with self.nodes[0].client() as client:
                client.execute_command("COMPACT")
                time.sleep(1)  # it begins in the background
                wait_until(lambda: client.info("rocksdb")["is_compacting"] == "no", 600)
            return sum(path.stat().st_size for path in self.folder.glob("server/db/*.sst"))
        total = 0
        for node in self.nodes:
            with node.client() as client:
                total += sum(client.memory_usage(key, samples=0) for key in client.scan_iter())
        return total


@contextmanager
def bench(kind: str) -> Iterator[Bench]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        state_folder(folder).mkdir()
        server = (run := KINDS[kind]) and stack.enter_context(run(folder / "server"))
        store = create_store(Options(out=str(folder), store=server and server.url))
        stack.enter_context(closing(store))
        store.join(WorkerRecord(WORKER, store.now() + 60, WorkerReport()))
        yield Bench(store, getattr(server, "nodes", [server] if server else []), folder)


def link(number: int, parent: UrlRecord | None = None) -> UrlRecord:
    host = HOSTS[number % len(HOSTS)]
    url = (
        f"https://{host}/articles/{url_key(f'http://a/{number}') % 16**12:012x}/story-{number}.html"
    )
    return UrlRecord(url, host, url_key(url), Reason.LINK, 3, parent and parent.id, priority=4)


def original(chance: random.Random, url: str) -> IndexedContent:
    digests = (chance.randbytes(size).hex() for size in (20, 16, 192))
    entry = ContentEntry(
        url, *digests, "2030-01-01T00:00:00Z", f"<urn:uuid:{chance.randbytes(18).hex()}>"
    )
    return IndexedContent([chance.getrandbits(63) for _ in range(FINGERPRINTS)], entry.to_json())


class Player:
    """Calls the store as a worker does, and adds up this process's CPU time in those calls."""

    def __init__(self, store: Store) -> None:
        self.store, self.chance = store, random.Random(0)
        self.seconds, self.pages, self.urls = 0.0, 0, 20 * len(HOSTS)
        self.held: dict = {}
        store.commit(WORKER, Batch(links=[link(number) for number in range(self.urls)]))

    def timed(self, call, *args):
        started = time.process_time()
        result = call(*args)
        self.seconds += time.process_time() - started
        return result

    def round(self, size: int) -> None:
        store, priorities = self.store, range(PRIORITIES)
        for host in self.timed(store.lease_hosts, WORKER, priorities, 256, store.now() + 1):
            self.held[host.name] = replace(host, rules=None)
        hosts = self.chance.sample(list(self.held), min(size, len(self.held)))
        refills = [Refill(host, size // len(hosts), priorities) for host in hosts]
        pages = self.timed(store.take_urls, WORKER, refills, store.now())
        self.timed(store.reserve, WORKER, {host: Want(size, 10**9) for host in self.held})
        self.timed(store.heartbeat, WorkerRecord(WORKER, store.now() + 60, WorkerReport(busy=True)))
        batch = Batch(hosts=[self.held[host] for host in hosts], released=hosts[: size // 50])
        for page in pages:
            self.keep(page, batch)
        for first in range(0, len(pages), PAGES_PER_CLAIM):
            some = batch.indexed[first : first + PAGES_PER_CLAIM]
            self.timed(store.claim, WORKER, [each.fingerprints for each in some])
        batch.files = [FileRecord(name, WORKER, self.pages, self.pages, False) for name in "ab"]
        self.timed(store.prefixes, {f"site {each.host}" for each in batch.links})
        self.timed(store.commit, WORKER, batch)

    def keep(self, page: UrlRecord, batch: Batch) -> None:
        place = f"{WORKER}-00000.warc.gz", self.pages * 9000, 9000
        capture = Capture(*place, "2030-01-01T00:00:00Z", 200, self.chance.randbytes(20).hex())
        meta = UrlMeta(captures=(capture,), document=capture.location)
        batch.outcomes.append(replace(page, state=State.DONE, reason=Reason.SAVED, meta=meta))
        seen = [self.chance.randrange(self.urls) for _ in range(SEEN_LINKS)]
        batch.links += [link(n, page) for n in (*seen, *range(self.urls, self.urls + NEW_LINKS))]
        batch.indexed.append(original(self.chance, page.url))
        batch.unclaimed += batch.indexed[-1].fingerprints
        batch.spent += Counter(["pages", page.host])
        batch.stats["pages"] += 1
        self.pages, self.urls = self.pages + 1, self.urls + NEW_LINKS


def cost_per_page(kind: str, pages: int, round_size: int) -> tuple[float, ...]:
    """Microseconds of the worker's CPU, the server's and the clock; then bytes."""
    with bench(kind) as it:
        player = Player(it.store)
        before, started = it.server_seconds(), time.monotonic()
        while player.pages < pages:
            player.round(round_size)
        clock = time.monotonic() - started
        seconds = player.seconds, sum(it.server_seconds()) - sum(before), clock
        return *(each / player.pages * 1e6 for each in seconds), it.size(kind) / player.pages


def bytes_per_queued_url(kind: str, urls: int) -> float:
    with bench(kind) as it:
        for first in range(0, urls, 5000):
            links = [link(n, link(n // 10)) for n in range(first, min(first + 5000, urls))]
            it.store.commit(WORKER, Batch(links=links))
        return it.size(kind) / urls


def claim_times(kind: str, sizes: list[int]) -> list[float]:
    """At each size, the median microseconds to claim a page that shares a band with a kept one."""
    chance, kept, medians = random.Random(0), [], []
    with bench(kind) as it:
        for size in sizes:
            while (missing := size // FINGERPRINTS - len(kept)) > 0:
                indexed = [original(chance, "u") for _ in range(min(missing, 1000))]
                it.store.commit(WORKER, Batch(indexed=indexed))
                kept += [each.fingerprints[-1] for each in indexed]
            times = []
            for _ in range(500):
                page = [*original(chance, "u").fingerprints[1:], chance.choice(kept)]
                started = time.perf_counter()
                [entries] = it.store.claim(WORKER, [page])
                times.append(time.perf_counter() - started)
                assert entries
                it.store.commit(WORKER, Batch(unclaimed=page))
            medians.append(statistics.median(times) * 1e6)
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--fingerprints", type=int, default=1_000_000)
    parser.add_argument("--stores", nargs="+", choices=KINDS, default=list(KINDS))
    args = parser.parse_args()

    print(f"A page has {NEW_LINKS} new and {SEEN_LINKS} seen links. Every write is synced.")
    print("µs for a page, and its bytes beyond those of queued URLs")
    print("store    pages/round   worker   server    clock    bytes  bytes a queued URL")
    queued = {kind: bytes_per_queued_url(kind, args.pages * NEW_LINKS) for kind in args.stores}
    for round_size, pages in ((200, args.pages), (2, args.pages // 10)):
        for kind in args.stores:
            *times, size = cost_per_page(kind, pages, round_size)
            figures = "".join(f"{each:9.0f}" for each in (*times, size - NEW_LINKS * queued[kind]))
            print(f"{kind:8}{round_size:12}{figures}{queued[kind]:20.0f}")
    print(f"\nA claim among 10,000 and among {args.fingerprints:,} fingerprints")
    for kind in args.stores:
        few, many = claim_times(kind, [10_000, args.fingerprints])
        print(f"{kind:8}{few:8.0f} µs{many:8.0f} µs{many / few:7.2f} times")


if __name__ == "__main__":
    main()
