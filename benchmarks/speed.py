"""Pages per CPU-second for the whole default job, beside a stock Scrapy spider.

python -m benchmarks.speed [--pages 3000] [--runs 3] [--open-ended] [--no-stock] [crawl flags]
"""

import argparse
import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.made_up_web import LINKS, address, article, reply, serving

HOSTS = 100
_OPEN_ENDED_PAGES = 100_000  # for each host


class Run(NamedTuple):
    urls: set[str]
    cpu: float
    wall: float
    peak_mb: float


def answer(pages_per_host: int, host: int, path: str, port: int) -> tuple[float, bytes]:
    if not path.startswith("/page/"):
        return 0, reply(b"", 404)
    number, chance = int(path[6:-5]), random.Random(f"{host}{path}")
    own = {(number + 1) % pages_per_host}
    own.update(chance.sample(range(pages_per_host), min(pages_per_host, 79)))
    links = {f"/page/{page}.html" for page in own}
    while len(links) < LINKS:
        other, page = address(chance.randrange(HOSTS)), chance.randrange(pages_per_host)
        links.add(f"http://{other}:{port}/page/{page}.html")
    return 0, reply(article(f"{host}{path}", sorted(links)))


def measure(command: list[str], folder: Path, texts: str) -> Run:
    """CPU time is the whole process tree's, start-up included."""
    started = time.monotonic()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([sys.executable, "-m", *command], cwd=folder, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - started
    assert status == 0, (folder / "log").read_text()
    urls = set()
    for path in folder.glob(texts):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            urls.update(item["url"] for item in map(json.loads, lines) if item["text"])
    return Run(urls, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def ours(folder: Path, pages: int, flags: list[str]) -> Run:
    command = [
        "webcrawl",
        "crawl",
        "seeds.txt",
        "--delay=0",
        "--delay-factor=0",
        "--max-depth=none",
    ]
    return measure([*command, f"--max-pages={pages}", *flags], folder, "crawl/text/*.gz")


def stock(folder: Path, pages: int, flags: list[str]) -> Run:
    spider = str(Path(__file__).with_name("stock_spider.py"))
    settings = ["JOBDIR=job", f"CLOSESPIDER_ITEMCOUNT={pages}", "ASYNCIO_EVENT_LOOP=uvloop.Loop"]
    command = ["scrapy", "runspider", spider, "-a", "seeds=seeds.txt", "-o", "items.jsonl"]
    return measure([*command, *(f"--set={setting}" for setting in settings)], folder, "*.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--open-ended", action="store_true", help="nearly every link is new")
    parser.add_argument("--no-stock", action="store_true")
    arguments, flags = parser.parse_known_args()  # the rest go to `webcrawl crawl`
    per_host = _OPEN_ENDED_PAGES if arguments.open_ended else arguments.pages // HOSTS

    runs: dict[str, list[Run]] = {}
    with serving(list(range(HOSTS)), partial(answer, per_host)) as (port, _):
        seeds = "\n".join(f"http://{address(host)}:{port}/page/0.html" for host in range(HOSTS))
        for number in range(arguments.runs):
            for crawler in (ours,) if arguments.no_stock else (ours, stock):
                with tempfile.TemporaryDirectory() as folder:
                    Path(folder, "seeds.txt").write_text(seeds)
                    own_flags = [flag.replace("{run}", str(number)) for flag in flags]
                    run = crawler(Path(folder), arguments.pages, own_flags)
                    runs.setdefault(crawler.__name__, []).append(run)

    medians = {}
    for name, done in runs.items():
        assert all(len(run.urls) >= arguments.pages for run in done), f"{name} missed pages"
        assert arguments.open_ended or all(run.urls == runs["ours"][0].urls for run in done)
        rates = sorted(len(run.urls) / run.cpu for run in done)
        medians[name] = statistics.median(rates)
        print(
            f"{name:6} {medians[name]:6.1f} pages per CPU-second"
            f" ({rates[0]:.1f} to {rates[-1]:.1f}),"
            f" {statistics.median(len(run.urls) / run.wall for run in done):.0f} a second,"
            f" peak {max(run.peak_mb for run in done):.0f} MB"
        )
    if "stock" in medians:
        print(f"ratio  {medians['ours'] / medians['stock']:6.1f}")


if __name__ == "__main__":
    main()
