"""The wall time of `webcrawl sites` on many sites, before and after their URLs grow tenfold.

The store is filled directly. Of ten sites one is down, one is failing, and one has moved. Each
host has the stored state of a host that a real crawl left. `list` shows what a scan would cost.
"""

import argparse
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from benchmarks.operate import NO_PAUSES, flags, new_crawl, seconds_for
from tests.support.graphs import tree
from tests.support.redis import run_cluster, run_redis
from tests.support.web import Web
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord
from webcrawl.model.url_meta import UrlMeta, Visits
from webcrawl.policy.scope import PrefixSource, site_prefix
from webcrawl.policy.urls import new_record
from webcrawl.store.protocol import Batch

SERVERS = {"sqlite": None, "redis": run_redis, "cluster": run_cluster}
DOWN, FAILING, MOVED = range(3)
STEP = 500


def add_site(batch, number, state):
    name, kind = f"site{number}.com", number % 10
    seed, host = (
        new_record(f"https://{name}/", Reason.SEED, seed=True),
        HostRecord(name, state=state),
    )
    if kind == DOWN:
        host.parked = Reason.CONNECT_FAILED
    elif kind == FAILING:
        health = {"origin": Health(failures=1, reason=Reason.SERVER_ERROR, detail="HTTP 503")}
        host.state = replace(state, health=health, failing_origin="origin")
    elif kind == MOVED:
        seed.state, seed.reason = State.DONE, Reason.REDIRECTED
        seed.meta.target = f"https://new-{name}/"
        batch.links.append(page(seed.meta.target))
        batch.prefixes[site_prefix(f"new-{name}")] = PrefixSource.ADOPTED
    batch.links.append(seed)
    batch.hosts.append(host)


def page(url):
    return new_record(url, Reason.SAVED, state=State.DONE, meta=UrlMeta(visits=Visits(0, 0, 1)))


def add_urls(batch, number, urls):
    """Half are pages. The rest are queued, dead, refused, or on other sites."""
    for n in urls if number % 10 > MOVED else ():
        url = f"https://site{number}.com/{n}"
        others = [
            new_record(url, Reason.LINK),
            new_record(url, Reason.NOT_FOUND, state=State.DEAD),
            new_record(url, Reason.ACTION, state=State.REFUSED),
            new_record(f"https://o{number}.org/{n}", Reason.OUT_OF_SCOPE, state=State.REFUSED),
        ]
        batch.links.append(page(url) if n % 2 else others[n // 2 % 4])


def fill(store, sites, add, *arguments):
    for first in range(0, sites, STEP):
        batch = Batch()
        for number in range(first, min(first + STEP, sites)):
            add(batch, number, *arguments)
        store.commit(None, batch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=50_000)
    parser.add_argument("--urls", type=int, default=10, help="of each site, at first")
    parser.add_argument("--kind", choices=SERVERS, default="sqlite")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder, web = Path(stack.enter_context(tempfile.TemporaryDirectory())), Web()
        server = (run := SERVERS[arguments.kind]) and stack.enter_context(run(folder / "server"))
        place, site = new_crawl(folder, server and server.url), stack.enter_context(web).site()
        seconds_for(["crawl", tree(site, 100)[0], *NO_PAUSES, *flags(place)])
        store = stack.enter_context(closing(Crawl.find(place).store))
        fill(store, arguments.sites, add_site, store.find_host(site.host).state)
        print(f"{'URLs':>10}{'sites':>8}{'status':>8}{'list':>8}   seconds")
        for urls in (range(arguments.urls), range(arguments.urls, 10 * arguments.urls)):
            fill(store, arguments.sites, add_urls, urls)
            times = [
                median(seconds_for([command, "--json", *flags(place)]) for _ in range(runs))
                for command, runs in (("sites", 3), ("status", 3), ("list", 1))
            ]
            total = sum(store.counts().urls.values())
            print(f"{total:>10,}" + "".join(f"{seconds:>8.1f}" for seconds in times), flush=True)


if __name__ == "__main__":
    main()
