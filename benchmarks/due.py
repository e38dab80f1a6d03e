"""Finding the pages that are due for a visit, among ten thousand and among a million.

python -m benchmarks.due [--store redis://HOST:PORT]
"""

import argparse
import secrets
import statistics
import tempfile
import time

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import PRIORITIES, UrlRecord, WorkerRecord, WorkerReport
from webcrawl.store.protocol import Batch, Refill

PAGES_PER_HOST, DUE_HOSTS, DUE_PAGES = 200, 50, 10
ORDER = list(range(PRIORITIES))


def page(host: int, number: int, now: float) -> UrlRecord:
    is_due = host < DUE_HOSTS and number < DUE_PAGES
    name = f"host{host}.example"
    record = UrlRecord(f"https://{name}/{number}", name, number, Reason.SAVED, priority=3)
    record.state, record.due = State.DONE, now - 1 if is_due else now + 86_400 + number
    return record


def milliseconds(pages: int, server: str | None) -> float:
    with tempfile.TemporaryDirectory() as out:
        given = {"store": f"{server}?crawl=due{secrets.token_hex(3)}"} if server else {}
        store = Crawl.open(given | {"out": out}, needs_seeds=False).store
        now = store.now()
        store.join(WorkerRecord("worker", now + 3600, WorkerReport()))
        for first in range(0, pages // PAGES_PER_HOST, 50):
            hosts = range(first, first + 50)
            links = [page(host, number, now) for host in hosts for number in range(PAGES_PER_HOST)]
            store.commit(None, Batch(links=links))
        times = []
        for _ in range(30):
            started = time.perf_counter()
            names = [host.name for host in store.lease_hosts("worker", ORDER, 1000, store.now())]
            due = store.take_urls(
                "worker", [Refill(name, 20, ORDER) for name in names], store.now()
            )
            times.append(time.perf_counter() - started)
            assert len(due) == DUE_HOSTS * DUE_PAGES
            again = [page(int(r.host[4:].partition(".")[0]), r.key, now) for r in due]
            store.commit("worker", Batch(outcomes=again, released=names))
        store.close()
    return 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store")
    small, large = (milliseconds(n, parser.parse_args().store) for n in (10_000, 1_000_000))
    print(f"500 due pages: {small:.1f} ms among 10,000, {large:.1f} ms among 1,000,000")
    print(f"ratio {large / small:.2f}")


if __name__ == "__main__":
    main()
