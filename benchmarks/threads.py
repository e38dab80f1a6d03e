"""How Crawler scales with threads on a 10 ms fetch function: `python -m benchmarks.threads`."""

import argparse
import math
import statistics
import tempfile
import time

from webcrawl import Crawler

FETCH_SECONDS = 0.01
LINKS = 10
WORKERS = 32
GRAPHS = {  # the start of each name, and whether the crawl keeps a folder
    "plain names": ("u", False),
    "URLs": ("http://example.test/", False),
    "URLs, with a folder": ("http://example.test/", True),
}


def pages_per_second(prefix: str, has_folder: bool, workers: int, pages: int) -> float:
    def fetch(url: str) -> tuple[str, list[str]]:
        time.sleep(FETCH_SECONDS)
        if url.endswith("/robots.txt"):
            return "", []
        first = 2 * int(url.removeprefix(prefix)) + 1  # two links are new to each page
        return "", [f"{prefix}{first + number}" for number in range(LINKS)]

    with tempfile.TemporaryDirectory() as folder:
        crawler = Crawler(fetch, workers, math.inf, folder=folder if has_folder else None)
        start = time.perf_counter()
        fetched = crawler.crawl(f"{prefix}0", pages)
        seconds = time.perf_counter() - start
    assert len(set(fetched)) == pages
    return pages / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3200, help="in each crawl")
    parser.add_argument("--runs", type=int, default=3, help=f"with {WORKERS} workers")
    args = parser.parse_args()
    print(f"{args.pages} pages of {LINKS} links; pages a second, start and end included")
    for name, graph in GRAPHS.items():
        pages_per_second(*graph, 1, 1)  # imports
        one = pages_per_second(*graph, 1, args.pages)
        runs = [pages_per_second(*graph, WORKERS, args.pages) for _ in range(args.runs)]
        many = statistics.median(runs)
        print(f"{name:20} 1 worker {one:4.0f}   {WORKERS} workers {many:5.0f}   {many / one:.1f}x")


if __name__ == "__main__":
    main()
