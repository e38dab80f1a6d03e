"""Pages per CPU-second for the whole default job, beside other crawlers in the same run.

python -m benchmarks.speed [--web endless] [--peers stock,crawlee] [--runs 3] [crawl flags]
python -m benchmarks.speed --peers wget --text=off
python -m benchmarks.speed --web ready --peers one
python -m benchmarks.speed --peers '' --against ../old/.venv/bin/python
"""

import argparse
import gzip
import json
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

import trustme

from benchmarks.made_up_web import reply, serving, trusting
from benchmarks.webs import INCLUDE, WEBS, Web

_PEERS = Path(__file__).with_name("peers")
_DISTANT_REPLY_SECONDS = 0.1
_EMBEDDING_TAGS = "img,script,link,source,iframe,video,audio,form,input,meta,object,embed"


class Run(NamedTuple):
    fetched: int  # different pages, as the server counts them
    texts: int
    cpu: float
    wall: float
    peak_mb: float
    output_bytes: dict[str, int]


def webcrawl(web: Web) -> list[str]:
    pace = [] if web.is_distant else ["--delay=0", "--delay-factor=0"]
    limits = ["--max-depth=none", f"--max-pages={web.pages}", f"--include={INCLUDE}"]
    return [sys.executable, "-m", "webcrawl", "crawl", "seeds.txt", *pace, *limits]


def stock(web: Web) -> list[str]:
    settings = [
        "JOBDIR=job",
        f"CLOSESPIDER_ITEMCOUNT={web.pages}",
        "ASYNCIO_EVENT_LOOP=uvloop.Loop",
        f"DOWNLOAD_DELAY={int(web.is_distant)}",
    ]
    return [
        *(sys.executable, "-m", "scrapy", "runspider", f"{_PEERS}/stock_spider.py"),
        *("-a", "seeds=seeds.txt", "-a", f"include={INCLUDE}", "-o", "items.jsonl"),
        *(f"--set={setting}" for setting in settings),
    ]


def crawlee(web: Web) -> list[str]:
    return [sys.executable, f"{_PEERS}/crawlee_crawler.py", "seeds.txt", INCLUDE, str(web.pages)]


def wget(web: Web) -> list[str]:
    """It mirrors pages to plain files, keeps to the seeds' hosts, and is stopped by `measure`."""
    links = [f"--accept-regex={INCLUDE}".replace(r"\d", "[0-9]"), "--filter-urls"]
    only_pages = f"--ignore-tags={_EMBEDDING_TAGS}"
    return ["wget2", "--quiet", "--recursive", "--level=inf", *links, only_pages, "-i", "seeds.txt"]


def one(web: Web) -> list[str]:
    """webcrawl as one process."""
    return [*webcrawl(web), "--workers=1"]


def count_texts(folder: Path) -> int:
    urls = set()
    for path in [*folder.glob("crawl/text/*.gz"), *folder.glob("items.jsonl")]:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            urls.update(item["url"] for item in map(json.loads, lines) if item["text"])
    return len(urls)


def measure(
    command: list[str], folder: Path, environment: dict[str, str] | None, served, pages: int
) -> Run:
    """CPU time is the whole process tree's, start-up included."""
    served.value, started = 0, time.monotonic()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if command[0] == "wget2" and served.value >= pages:
                os.kill(process.pid, signal.SIGKILL)
            time.sleep(0.02)
    wall, (_, status, usage) = time.monotonic() - started, ended
    assert status == 0 or command[0] == "wget2", (folder / "log").read_text()[-3000:]
    cpu = usage.ru_utime + usage.ru_stime
    sizes = {
        kind: sum(path.stat().st_size for path in folder.glob(f"crawl/{kind}/*"))
        for kind in ("warc", "text")
    }
    return Run(served.value, count_texts(folder), cpu, wall, usage.ru_maxrss / 1024, sizes)


@contextmanager
def served_web(web: Web, wait: float, authority: trustme.CA | None = None) -> Iterator[tuple]:
    """Gives the seeds, and a count of different pages in `.value`, which may be set back to 0."""
    served, seen = multiprocessing.RawValue("q"), set()

    def answer(host: int, path: str, port: int) -> tuple[float, bytes]:
        if (page := web.answer(host, path, port)) is None:
            return wait, reply(b"", 404)
        if not served.value:
            seen.clear()
        seen.add((host, path))
        served.value = len(seen)
        return wait, page

    with serving(list(range(web.hosts)), answer, authority) as (port, _):
        seeds = web.seeds(port)
        if not authority:  # the server makes its pages at the first request
            build_opener(ProxyHandler({})).open(seeds[0]).close()
        yield "\n".join(seeds), served


def race(web: Web, commands: dict[str, list[str]], rounds: int) -> dict[str, list[Run]]:
    """The crawlers take turns, so that a drift in the machine's speed touches all alike."""
    runs = defaultdict(list)
    authority = trustme.CA() if web.is_distant else None
    with served_web(web, _DISTANT_REPLY_SECONDS * web.is_distant, authority) as (seeds, served):
        for number in range(rounds):
            for name, command in commands.items():
                with tempfile.TemporaryDirectory() as folder:
                    Path(folder, "seeds.txt").write_text(seeds)
                    environment = authority and trusting(authority, Path(folder))
                    own = [word.replace("{run}", str(number)) for word in command]
                    run = measure(own, Path(folder), environment, served, web.pages)
                # Unless the web is open-ended, this many are all of its pages.
                assert run.fetched >= web.pages, f"{name} fetched only {run.fetched} pages"
                if name != "wget" and "--text=off" not in command:
                    assert run.texts >= web.least_with_text * web.pages, (
                        f"{name}: {run.texts} texts"
                    )
                runs[name].append(run)
    return runs


def spread(values: list[float], digits: int = 1) -> str:
    low, middle, high = (f"{of(values):.{digits}f}" for of in (min, statistics.median, max))
    return f"{middle} ({low} to {high})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--web", choices=WEBS, default="endless")
    parser.add_argument("--pages", type=int, help="each web has a default")
    parser.add_argument("--peers", default="stock,crawlee", help="of stock, crawlee, wget and one")
    parser.add_argument("--against", help="the Python of another installation of webcrawl")
    parser.add_argument("--runs", type=int, default=3)
    arguments, flags = parser.parse_known_args()  # the rest go to `webcrawl crawl`
    web = WEBS[arguments.web](*filter(None, [arguments.pages]))
    # The start of a second process costs CPU time, which a long crawl would not notice.
    ours = webcrawl if "one" in arguments.peers.split(",") else one
    commands = {"webcrawl": ours(web) + flags} | {
        peer.__name__: peer(web)
        for peer in (stock, crawlee, wget, one)
        if peer.__name__ in arguments.peers.split(",")
    }
    if arguments.against:
        commands["other"] = [arguments.against, *commands["webcrawl"][1:]]
    runs = race(web, commands, arguments.runs)

    # A peer that overshoots its budget has the credit for the pages that it finished.
    rates = {
        name: [max(web.pages, run.texts) / run.cpu for run in done] for name, done in runs.items()
    }
    print(f"{web.pages} pages; median and range of {arguments.runs} runs")
    print(
        f"{'':9}{'pages per CPU-second':26}{'webcrawl, times this':22}"
        f"pages/s  {'webcrawl, times this':22}peak MB  texts"
    )
    for name, done in runs.items():
        ratios = [
            ours / theirs for ours, theirs in zip(rates["webcrawl"], rates[name], strict=True)
        ]
        speedups = [b.wall / a.wall for a, b in zip(runs["webcrawl"], done, strict=True)]
        print(
            f"{name:9}{spread(rates[name]):26}{spread(ratios, 2):22}"
            f"{statistics.median(web.pages / run.wall for run in done):7.0f}  "
            f"{spread(speedups, 2):22}{max(run.peak_mb for run in done):7.0f}"
            f"{min(run.texts for run in done):7}"
        )
    sizes = runs["webcrawl"][0].output_bytes
    print("our bytes for a page:", {kind: size // web.pages for kind, size in sizes.items()})


if __name__ == "__main__":
    main()
