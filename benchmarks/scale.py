"""The real admission, store and working set, driven to ten million URLs on 100,000 hosts.

python -m benchmarks.scale [--urls 10000000]

Hosts have a skewed share of the URLs, and one holds a tenth. Links arrive as pages' links do: a
hundred at a time, mostly for one host, thirty thousand to a commit. At the end a real crawl resumes
on the store, and is timed to its first request.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from benchmarks import seen_set
from benchmarks.made_up_web import address, reply, serving
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.back_queues import BackQueues
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.leases import HostLeases
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.recent import RecentUrls
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.policy.urls import new_record

HOSTS = 100_000
LINKS, OUTWARD_LINKS, PAGES_PER_COMMIT = 100, 10, 300
WORKER = "driver"


def host_address(host: int) -> str:
    return f"127.{77 + host // 62_500}.{host // 250 % 250}.{host % 250 + 1}"


class Driver:
    def __init__(self, out: str, port: int) -> None:
        given = {"out": out, "scope": "web", "allow_networks": "127.0.0.0/8"}
        self.crawl = crawl = Crawl.open(given | {"max_pages_per_site": "none"}, needs_seeds=False)
        crawl.store.join(WorkerRecord(WORKER, float("inf"), WorkerReport()))
        self.transaction = Transaction(crawl, WORKER)
        self.held = HostLeases(self.transaction, BackQueues())
        self.url_filter = UrlFilter(self.transaction, FrontQueues(crawl, self.held.hosts))
        self.forget_recent_urls()
        self.origins = [f"http://{host_address(host)}:{port}" for host in range(HOSTS)]
        self.weights = list(accumulate([3.6] + [rank**-0.85 for rank in range(1, HOSTS)]))
        self.chance = random.Random(1)
        self.urls = 0

    def new_pages(self) -> list:
        """One commit's worth, each with its links."""
        chance, pages = self.chance, []
        for origin in chance.choices(self.origins, cum_weights=self.weights, k=PAGES_PER_COMMIT):
            origins = [origin] * (LINKS - OUTWARD_LINKS) + chance.choices(
                self.origins, k=OUTWARD_LINKS
            )
            links = [
                f"{o}/articles/{chance.getrandbits(40):x}/a-title-of-usual-length" for o in origins
            ]
            pages.append((new_record(f"{origin}/", Reason.LINK, chance.randrange(6)), links))
        self.urls += LINKS * PAGES_PER_COMMIT
        return pages

    def forget_recent_urls(self) -> None:
        self.recent = RecentUrls()

    def admit(self, pages: list | None = None) -> tuple[int, float]:
        """How many links, and the CPU time that they took."""
        pages = pages or self.new_pages()
        started = time.process_time()
        for page, links in pages:
            self.url_filter.enqueue_links(page, self.recent.unseen(links))
        self._commit()
        return LINKS * PAGES_PER_COMMIT, time.process_time() - started

    def lease(self) -> tuple[int, float]:
        """Lease hosts, finish their URLs and release them."""
        started, now = time.process_time(), self.crawl.store.now()
        self.held.refill(now, None)
        taken = [record for host in self.held.hosts.values() for record in host.urls]
        for record in taken:
            host = self.held.hosts[record.host]
            record_outcome(self.transaction, host, record, Outcome(State.DONE, Reason.SAVED))
        self.held.release_all()
        self._commit()
        return len(taken), time.process_time() - started

    def _commit(self) -> None:
        self.url_filter.before_commit(has_peers=False)
        self.transaction.commit(seal_at=1)


def microseconds_each(work) -> float:
    counts, seconds = zip(*(work() for _ in range(5)), strict=True)
    return 1e6 * sum(seconds) / sum(counts)


def seconds_to_first_request(out: str, requests) -> float:
    started = time.monotonic()
    command = [sys.executable, "-m", "webcrawl", "crawl", "--out", out, "--max-time=60"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as crawl:
        while not requests.value and crawl.poll() is None:
            time.sleep(0.01)
        crawl.kill()
    assert requests.value, "the crawl made no request"
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=10_000_000)
    total = parser.parse_args().urls
    assert host_address(7) == address(7)
    # A twentieth of the hosts listen; the rest refuse connections.
    web = serving(list(range(5000)), lambda *_: (0, reply(b"", 404)))
    with web as (port, requests), tempfile.TemporaryDirectory() as out:
        driver = Driver(out, port)
        print("      URLs  admit µs  lease µs  bytes each  peak MB")
        for stop in (total // 10, total):
            while driver.urls < stop:
                driver.admit()
            admit, lease = microseconds_each(driver.admit), microseconds_each(driver.lease)
            disk = sum(path.stat().st_size for path in Path(out, "state").glob("*.sqlite"))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{driver.urls:10,}{admit:10.1f}{lease:10.1f}{disk / driver.urls:12.0f}{peak:9.0f}"
            )
        print(seen_set.report(driver, next(Path(out, "state").glob("*.sqlite"))))
        largest = driver.crawl.store.find_host(host_address(0))
        driver.crawl.store.retire(WORKER)
        driver.crawl.store.close()
        print(f"the largest host holds {largest.queued:,} URLs")
        print(
            f"a resume made its first request after {seconds_to_first_request(out, requests):.1f} s"
        )


if __name__ == "__main__":
    main()
