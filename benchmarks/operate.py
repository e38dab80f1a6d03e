"""Whether operating a crawl costs more as it grows, and whether watching it slows it.

1. The wall time of whole `status`, `get` and `explain` processes on a small and a large store.
2. Pages a second with and without a dashboard that is polled as an open page polls it.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from tests.support.graphs import tree
from tests.support.web import Web
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason, State
from webcrawl.policy.urls import new_record
from webcrawl.store.protocol import Batch

WEBCRAWL = [sys.executable, "-m", "webcrawl"]
NO_PAUSES = ["--delay=0", "--delay-factor=0", "--max-pages-per-site=none"]
SMALL = 1000
URLS_PER_HOST = 100
POLL_SECONDS = 1


def new_crawl(folder, store):
    name = secrets.token_hex(4)
    return {"out": str(folder / name)} | ({"store": f"{store}?crawl={name}"} if store else {})


def flags(place):
    return [f"--{name}={value}" for name, value in place.items()]


def fill(place, urls):
    """With URLs that nothing will fetch, until the store has this many."""
    crawl = Crawl.find(place)
    with closing(crawl.store):
        for start in range(sum(crawl.store.counts().urls.values()), urls, 10_000):
            links = [
                new_record(f"http://host{n // URLS_PER_HOST}.invalid/{n}", Reason.LINK, 1)
                for n in range(start, min(start + 10_000, urls))
            ]
            for link in links[::2]:
                link.state, link.reason = State.REFUSED, Reason.OUT_OF_SCOPE
            crawl.store.commit(None, Batch(links=links))


def seconds_for(words):
    started = time.perf_counter()
    if (run := subprocess.run([*WEBCRAWL, *words], capture_output=True)).returncode:
        sys.exit(run.stderr.decode())
    return time.perf_counter() - started


def time_commands(web, folder, arguments):
    urls = tree(web.site(), 100)
    places = [new_crawl(folder, arguments.store) for _ in range(2)]
    for place, size in zip(places, (SMALL, arguments.urls), strict=True):
        seconds_for(["crawl", urls[0], *NO_PAUSES, *flags(place)])
        fill(place, size)
    print(f"{'median ms':<10}{SMALL:>12,}{arguments.urls:>12,}   ratio")
    for words in (["status"], ["get", urls[-1]], ["explain", urls[-1]]):
        runs = [[seconds_for(words + flags(place)) for place in places] for _ in range(7)]
        small, large = (1000 * median(times) for times in zip(*runs, strict=True))
        print(f"{words[0]:<10}{small:>12.0f}{large:>12.0f}{large / small:>8.2f}")


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def pages_per_second(crawl, seconds, each_poll=lambda: None):
    def pages():
        return crawl.store.counts().stats.get("pages", 0)

    def at_next_commit():
        before, deadline = pages(), time.monotonic() + 30
        while (now := pages()) == before:
            if time.monotonic() > deadline:
                sys.exit("the crawl has stopped")
            time.sleep(0.02)
        return now, time.perf_counter()

    first, started = at_next_commit()
    while time.perf_counter() - started < seconds:
        each_poll()
        time.sleep(POLL_SECONDS)
    last, ended = at_next_commit()
    return (last - first) / (ended - started)


def watched_rate(crawl, place, seconds):
    """Also the share of a core that the dashboard took."""
    command = [*WEBCRAWL, "dashboard", "--port=0", *flags(place)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dashboard:
        try:
            url = re.search(r"http://\S+", dashboard.stdout.readline())[0] + "overview"
            opener = build_opener(ProxyHandler({}))
            cpu, started = cpu_seconds(dashboard.pid), time.perf_counter()
            rate = pages_per_second(crawl, seconds, lambda: opener.open(url).read())
            return rate, (cpu_seconds(dashboard.pid) - cpu) / (time.perf_counter() - started)
        finally:
            dashboard.terminate()


def time_dashboard(web, folder, arguments):
    """One endless crawl, watched in every other stretch, in an order that cancels drift."""
    place, seeds = new_crawl(folder, arguments.store), [tree(web.site())[0] for _ in range(20)]
    seconds_for(["crawl", *seeds, "--max-pages=20", *NO_PAUSES, *flags(place)])
    fill(place, arguments.urls)
    crawl, alone, watched = Crawl.find(place), [], []
    crawl.set_values({"blocked_host invalid": "benchmark"})  # the filling is never asked for
    command = [*WEBCRAWL, "crawl", "--max-pages=none", *flags(place)]
    with closing(crawl.store), subprocess.Popen(command, stderr=subprocess.DEVNULL) as crawler:
        try:
            pages_per_second(crawl, arguments.seconds)  # warms up
            for stretch in range(2 * arguments.pairs):
                web.log.clear()
                for site in web.sites:
                    site.log.clear()
                if stretch % 4 in (0, 3):
                    alone.append(pages_per_second(crawl, arguments.seconds))
                else:
                    watched.append(watched_rate(crawl, place, arguments.seconds))
        finally:
            crawler.kill()
    ratios = sorted(rate / other for (rate, _), other in zip(watched, alone, strict=True))
    print(f"pages/s alone {median(alone):.0f}, watched {median(r for r, _ in watched):.0f}")
    print(f"watched/alone {median(ratios):.3f} (pairs from {ratios[0]:.3f} to {ratios[-1]:.3f})")
    print(f"the dashboard takes {median(share for _, share in watched):.1%} of a core")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000, help="in the large store")
    parser.add_argument("--store", help="a scratch Redis server's URL, instead of SQLite")
    parser.add_argument("--seconds", type=float, default=10, help="of each stretch")
    parser.add_argument("--pairs", type=int, default=6, help="of stretches")
    arguments = parser.parse_args()
    os.environ["no_proxy"] = "*"
    with Web() as web, tempfile.TemporaryDirectory() as folder:
        time_commands(web, Path(folder), arguments)
        time_dashboard(web, Path(folder), arguments)


if __name__ == "__main__":
    main()
