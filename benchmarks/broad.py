"""A broad crawl, with default options, of a web shaped like the real one.

python -m benchmarks.broad [CASE ...] [--store sqlite|redis] [--page-bytes 75000]

Replies take 300 ms. Each figure is set beside a control from the same run, and each crawl's log is
checked for early requests. With no case, `mixed` runs on both stores. Reads /proc, so needs Linux.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median

from benchmarks.made_up_web import PAGE_BYTES
from benchmarks.many_hosts import sample
from benchmarks.named_web import Hit, NamedWeb, Site, serving
from tests.support.fleets import children_of
from tests.support.redis import run_redis
from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.policy.politeness import pause_after

Sites = dict[str, Site]

_DEFAULTS = Options()
_FILES_BEFORE_A_PAGE = 2  # robots.txt and tdmrep.json
_FAULTS = ["no name", "silent name", "refuses", "hangs", "hangs", "slow"]
_LARGE = 10_000  # pages


@dataclass
class Run:
    log: list[Hit]
    cpu: float  # seconds, of the worker
    bottleneck: str  # the one that `status` named most often

    def pages(self, prefix: str = "") -> int:
        return sum(hit.is_page and hit.name.startswith(prefix) for hit in self.log)


@dataclass
class Bench:
    store: str
    page_bytes: int

    def crawl(
        self,
        sites: Sites,
        seconds: int,
        *flags: str,
        others: Callable[[str], Site | None] = lambda name: None,
        capacity: dict[int, int] | None = None,
    ) -> Run:
        """Each of `sites` is a seed."""
        with self.seeded(sites, others, capacity) as (folder, given, log):
            ended, cpu, named = _watch(folder, seconds, *given, *flags)
        in_time = [hit for hit in log if (hit.ended or hit.started) <= ended]
        return Run(in_time, cpu, max(named, key=named.count, default=""))

    @contextmanager
    def seeded(
        self,
        sites: Sites,
        others: Callable[[str], Site | None] = lambda name: None,
        capacity: dict[int, int] | None = None,
    ) -> Iterator[tuple[str, list[str], list[Hit]]]:
        """Gives a folder with seeds.txt, the words of a crawl, and the log, filled at the end."""
        addresses = 2 + max(site.address for site in sites.values())
        web = NamedWeb(
            lambda name: sites.get(name) or others(name), addresses, self.page_bytes, capacity or {}
        )
        with serving(web) as (port, network, log), self.folder() as (folder, store):
            Path(folder, "seeds.txt").write_text("".join(f"http://{n}:{port}/0\n" for n in sites))
            yield folder, ["seeds.txt", *network, *store], log
        assert not (early := list(_early_requests(log))), f"{len(early)} came early: {early[0]}"

    @contextmanager
    def folder(self) -> Iterator[tuple[str, list[str]]]:
        with tempfile.TemporaryDirectory() as folder:
            if self.store == "sqlite":
                yield folder, []
                return
            with run_redis(Path(folder, "redis")) as server:
                yield folder, [f"--store={server.url}"]


def _webcrawl(folder: str, *words: str, **streams) -> subprocess.Popen:
    return subprocess.Popen([sys.executable, "-m", "webcrawl", *words], cwd=folder, **streams)


def _printed(folder: str, *words: str) -> list[dict]:
    with _webcrawl(folder, *words, "--json", stdout=subprocess.PIPE, text=True) as command:
        text = command.stdout.read()
    return [json.loads(part) for part in (text.splitlines() if "list" in words else [text])]


def _watch(folder: str, seconds: int, *words: str) -> tuple[float, float, list[str]]:
    """Run a crawl. Gives its end, its CPU seconds, and what `status` named every 15 s."""
    command = "crawl", f"--max-time={seconds}", *words
    with _webcrawl(folder, *command, stderr=subprocess.DEVNULL) as crawl:
        started, cpu, named = time.monotonic(), 0.0, []
        while crawl.poll() is None and (ran := time.monotonic() - started) < seconds:
            cpu = sample(crawl.pid)[2]
            if ran > 15 * (len(named) + 1):
                named.append(_printed(folder, "status")[0]["bottleneck"] or "nothing")
            time.sleep(0.1)
        ended = time.monotonic()
    assert crawl.returncode == 0, "the crawl failed"
    return ended, cpu, named


def _pause(seconds: float) -> float:
    return pause_after(seconds, _DEFAULTS.delay, 0, _DEFAULTS.delay_factor)


def _early_requests(log: list[Hit]) -> Iterator[tuple[Hit, Hit]]:
    by_name = defaultdict(list)
    for hit in log:
        by_name[hit.name].append(hit)
    for hits in by_name.values():
        for before, after in pairwise(hits):
            ended = before.ended or before.started
            if after.started < ended + _pause(ended - before.started) - 0.002:
                yield before, after


def _polite_pages(site: Site, seconds: float) -> int:
    """What a crawler with no other limit would get of the site."""
    pause = _pause(site.seconds)
    requests = int((seconds + pause) / (site.seconds + pause))
    return 0 if site.fault else max(0, min(site.pages, requests - _FILES_BEFORE_A_PAGE))


def _named(prefix: str, sites: list[Site]) -> Sites:
    return {f"{prefix}{number}.test": site for number, site in enumerate(sites)}


def _shuffled(sites: Sites) -> Sites:
    return dict(random.Random(1).sample(list(sites.items()), len(sites)))


def _mixed_sites() -> list[Site]:
    """2,000 of Zipf sizes: 40% on three addresses, the largest too; 30% dead, slow or hanging."""
    chance, sites = random.Random(1), [Site(0, 20_000)]
    for site in (Site(3 + rank, 20_000 // rank) for rank in range(2, 2001)):
        fault = chance.choice(_FAULTS) if chance.random() < 0.3 else None
        site = replace(site, address=chance.randrange(3)) if chance.random() < 0.4 else site
        is_slow = fault == "slow"
        sites.append(
            replace(site, seconds=chance.choice([2, 4, 8]))
            if is_slow
            else replace(site, fault=fault)
        )
    return sites


def mixed(bench: Bench) -> str:
    """The mixed web, against the lesser of what politeness and the CPU allow.

    The CPU allows the pages for each CPU-second of a control, which has the live sites alone, each
    on its own address; or those of the crawl itself, if more.
    """
    seconds, sites = 70, _mixed_sites()
    live = [replace(site, address=3 + n) for n, site in enumerate(sites) if not site.fault]
    control = bench.crawl(_named("site", live), seconds)
    run = bench.crawl(named := _named("site", sites), seconds)
    polite = sum(_polite_pages(site, seconds) for site in sites)
    able = int(seconds * max(each.pages() / each.cpu for each in (control, run)))
    shared = sum(hit.is_page and named[hit.name].address < 3 for hit in run.log)
    return (
        f"{run.pages():,} pages, {shared:,} from the three addresses and {run.pages('site0.')} "
        f"from the first seed; politeness allows {polite:,} and the CPU {able:,}: "
        f"{run.pages() / min(polite, able):.0%} of the lesser. status named {run.bottleneck}"
    )


def recipe(bench: Bench) -> str:
    """The manual's corpus recipe on the mixed web, scaled to 30 pages a site and six minutes."""
    sites, most, started = _named("site", _mixed_sites()), 30, time.monotonic()
    with bench.seeded(sites) as (folder, given, log):
        sampled, _, named = _watch(folder, 600, *given, "--max-pages=10000")
        rest = "--max-pages=none", f"--max-pages-per-site={most}", "--workers=auto"
        ended, _, later = _watch(folder, 360, *rest)
        outcomes = Counter(row["reason"] for row in _printed(folder, "list", "--seeds"))
    pages = [hit for hit in log if hit.is_page]
    got, first = Counter(hit.name for hit in pages), [h for h in pages if h.started < sampled]
    groups = defaultdict(list)
    for name, site in sites.items():
        if not site.fault:
            kind = "slow" if site.seconds > 1 else "shared" if site.address < 3 else "own"
            groups[kind].append(got[name] >= min(site.pages, most))
    return (
        f"the sample took {sampled - started:.0f} s and reached {len({h.name for h in first}):,} "
        f"sites. The rest ran {ended - sampled:.0f} s, for {len(pages):,} pages in all, 99% of "
        f"them by {pages[len(pages) * 99 // 100].started - sampled:.0f} s. Sites that gave all "
        f"their pages: {', '.join(f'{k} {sum(v)} of {len(v)}' for k, v in groups.items())}. "
        f"status named {[(name, len(list(same))) for name, same in groupby(named + later)]}. "
        f"Seeds: {dict(outcomes.most_common())}"
    )


def crowd(bench: Bench) -> str:
    """5,000 sites on one address, and then 20 on their own."""
    own = _named("own", [Site(1 + number, _LARGE) for number in range(20)])
    control = bench.crawl(own, 45)
    run = bench.crawl(_named("shared", [Site(0, 10)] * 5000) | own, 45)
    return (
        f"the 20 gave {run.pages('own')} pages, {run.pages('own') / control.pages():.0%} of "
        f"{control.pages()} alone; the shared address gave {run.pages('shared'):,}. "
        f"status named {run.bottleneck}, and for the 20 alone {control.bottleneck}"
    )


def dead(bench: Bench) -> str:
    """20 large and 900 one-page sites, beside 300 that hang and 300 whose DNS is silent."""
    sites = _named("large", [Site(number, _LARGE) for number in range(20)])
    sites |= _named("small", [Site(20 + number) for number in range(900)])
    faulty = [Site(920 + n, fault="hangs" if n < 300 else "silent name") for n in range(600)]
    absent = [replace(site, fault="no name") for site in faulty]
    control = bench.crawl(_shuffled(sites | _named("dead", absent)), 45)
    run = bench.crawl(_shuffled(sites | _named("dead", faulty)), 45)
    large, alone = run.pages("large"), control.pages("large")
    return (
        f"the 20 gave {large} pages, {large / alone:.0%} of {alone} when the 600 don't exist; "
        f"the 900 gave {run.pages('small')}"
    )


def farm(bench: Bench) -> str:
    """`scope=web`: 40 seed sites, and one link to a farm of endless domains."""

    def farm_site(name: str) -> Site:
        number = int(name.removeprefix("farm").removesuffix(".test"))
        return Site(40, 5, links=tuple(f"farm{5 * number + n}.test" for n in range(1, 6)))

    sites = [Site(number, _LARGE, links=("farm0.test",) * (not number)) for number in range(40)]
    flags = "--scope=web", "--max-pages=1200"
    run = bench.crawl(_named("seed", sites), 120, *flags, others=farm_site)
    requests = sum(hit.name.startswith("farm") for hit in run.log)
    return f"the farm got {run.pages('farm')} of {run.pages():,} pages, in {requests} requests"


def strain(bench: Bench) -> str:
    """Two addresses with 300 sites each. One slows down past 8 requests at once."""
    sites = _named("strong", [Site(0, _LARGE)] * 300) | _named("weak", [Site(1, _LARGE)] * 300)
    run = bench.crawl(_shuffled(sites), 45, capacity={1: 8})
    strong, weak = ([h.at_once for h in run.log if h.name[0] == first] for first in "sw")
    return (
        f"requests at once, median and most: {median(strong):.0f} and {max(strong)} on the strong "
        f"address, {median(weak):.0f} and {max(weak)} on the weak one"
    )


def seeds(bench: Bench) -> str:
    """Loading a million seeds. `rate` keeps the crawl from doing anything else."""
    (one, memory), (four, memories) = (_load(bench, workers) for workers in (1, 4))
    return (
        f"{one:.0f} CPU seconds with one worker and {four:.0f} with four, {four / one:.2f} times; "
        f"largest process, by the first fifth and by the end: {memory} alone, {memories} of four"
    )


def _load(bench: Bench, workers: int, count: int = 1_000_000) -> tuple[float, str]:
    web = NamedWeb(lambda name: None, 1, 0, {})
    with serving(web) as (port, network, _), bench.folder() as (folder, store):
        with Path(folder, "seeds.txt").open("w") as file:
            file.writelines(f"http://site{number}.test:{port}/0\n" for number in range(count))
        command = ["crawl", "seeds.txt", "--rate=0.01", f"--workers={workers}", *network, *store]
        where = {"out": f"{folder}/crawl"} | dict(flag[2:].split("=", 1) for flag in store)
        with _webcrawl(folder, *command, stderr=subprocess.DEVNULL) as crawl:
            try:
                loaded, peaks = 0, [0.0, 0.0]
                while loaded < count:
                    time.sleep(1)
                    assert crawl.poll() is None, "the crawl failed"
                    with suppress(CrawlError), closing(Crawl.find(where).store) as opened:
                        loaded = sum(opened.counts().urls.values())
                    _, megabytes, cpu = zip(
                        *map(sample, [crawl.pid, *children_of(crawl.pid)]), strict=True
                    )
                    peaks[loaded > count / 5] = max(peaks[loaded > count / 5], *megabytes)
            finally:
                crawl.terminate()
    return sum(cpu), f"{peaks[0]:.0f} and {peaks[1]:.0f} MB"


CASES = {case.__name__: case for case in (mixed, recipe, crowd, dead, farm, strain, seeds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--store", choices=["sqlite", "redis"])
    parser.add_argument("--page-bytes", type=int, default=PAGE_BYTES)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - CASES.keys():
        parser.error(f"unknown case {min(unknown)}; choose from {', '.join(CASES)}")
    stores = ["sqlite"] if arguments.cases else ["sqlite", "redis"]
    for name in arguments.cases or ["mixed"]:
        for store in [arguments.store] if arguments.store else stores:
            print(f"{name}, {store}: {CASES[name](Bench(store, arguments.page_bytes))}", flush=True)


if __name__ == "__main__":
    main()
