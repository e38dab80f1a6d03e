"""Looking at the workers of a crawl, and a web for them to share."""

import itertools
import os
import signal
from pathlib import Path

import pytest

from tests.support.crawls import Output, wait_until
from tests.support.graphs import tree
from tests.support.web import Reply, html, prose
from webcrawl.model import CrawlError
from webcrawl.store.protocol import StoreUnavailable


def workers_of(output):
    """What each worker last said about itself: `pid`, `hosts` and so on."""
    try:
        store = output.open().store
        try:
            return [worker.report for worker in store.workers()]
        finally:
            store.close()
    except (CrawlError, StoreUnavailable):  # not there yet
        return []


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def linked_hosts(web, hosts, pages=None, **reply):
    """Trees whose pages also link into one another. Returns the roots, and all the URLs."""
    sites = [web.site() for _ in range(hosts)]
    urls = []
    for place, site in enumerate(sites):

        def elsewhere(number, place=place):
            return [sites[(place + number + 1) % hosts].url(f"/p/{number}")]

        urls += tree(site, pages, extra_links=elsewhere, **reply)
    return [site.url("/p/0") for site in sites], urls


class Pacer:
    """A chain of pages that goes on until `end`, so that no crawl is over before its faults."""

    def __init__(self, web):
        self._site, self._last = web.site(), None
        self._site.fallback = self._answer
        self.seed = self._site.url("/p/0")

    def end(self):
        """Returns the chain's URLs."""
        self._last = len(self._site.paths()) + 2
        return [self._site.url(f"/p/{number}") for number in range(self._last + 1)]

    def _answer(self, hit):
        if not hit.path.startswith("/p/"):
            return Reply(status=404)
        number = int(hit.path.removeprefix("/p/"))
        links = [] if number == self._last else [f"/p/{number + 1}"]
        return Reply(html(*links, text=prose(self._site.url(hit.path))))


class Fleet:
    """Workers on Redis, each with its own folder. With no `store`, `--workers` on SQLite."""

    def __init__(self, crawl, seeds, store=None, **options):
        self._crawl, self._seeds, self._store = crawl, seeds, store
        self._options = options | {"store": store}
        self._names = (f"node{number}" for number in itertools.count())
        self._runs = {}  # by folder

    @property
    def output(self):
        return Output(*(self._crawl.folder / name for name in self._runs), store=self._store)

    def workers(self):
        return workers_of(self.output)

    def start(self, workers):
        if self._store:
            for _ in range(workers):
                self.add()
        else:
            self.add(workers=workers)
        return self

    def add(self, name=None, **options):
        name = name or next(self._names)
        self._runs[name] = self._crawl.start(*self._seeds, out=name, **self._options | options)
        return self._runs[name]

    def pids(self):
        """Once all have joined."""

        def all_joined():
            self._assert_none_failed()
            pids = [run.pid for run in self._runs.values()]
            pids = pids if self._store else children_of(pids[0])
            return {worker.pid for worker in self.workers()} >= set(pids) and pids

        return wait_until(all_joined)

    def kill(self, pid):
        """Returns a function that starts it again, as a supervisor does by itself."""
        name = next((name for name, run in self._runs.items() if run.pid == pid), None)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid))
        if name is None:
            [parent] = self._runs.values()
            wait_until(lambda: f"process {pid} was killed" in parent.log)
            return lambda: None
        del self._runs[name]
        return lambda: self.add(name)

    def finish(self):
        for run in self._runs.values():
            run.succeeds(200)
        return self.output

    def _assert_none_failed(self):
        for run in self._runs.values():
            assert run.status is None, run.log


@pytest.fixture
def server(request):
    """Give it the name of a store's fixture, or "sqlite", through `indirect`."""
    return None if request.param == "sqlite" else request.getfixturevalue(request.param)
