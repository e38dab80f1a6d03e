"""A web of real HTTP servers on loopback, with a log of what they were asked.

site = web.site()
site.page("/", "/a")
site.serve("/a", Reply(status=503), Reply("at last"))
"""

import asyncio
import itertools
import os
import ssl
import threading
from collections import defaultdict

import pytest

from tests.support.replies import Reply, html, prose, redirect
from tests.support.wire import Connection, Hit

__all__ = ["Hit", "Reply", "Site", "Web", "assert_polite", "html", "prose", "redirect"]

_CLOCK_SLACK = 0.002
_HANG_UP_SLACK = 0.1  # the server learns of a hang-up only after the client has moved on
_host_numbers = itertools.count()


def new_host():
    """A loopback address that this process has not used yet."""
    high, low = divmod(next(_host_numbers), 250)
    return f"127.{10 + os.getpid() % 240}.{high % 256}.{low + 1}"


class Site:
    """One origin. Callables run on the server's thread, so they must not block."""

    def __init__(self, web, host, port, tls):
        self.host = host
        self.port = port
        self.log = []
        self.fallback = lambda hit: Reply("Not found", status=404)
        self.connections = set()
        self.running = False
        self._web = web
        self._routes = {}
        self._tls = None
        if tls:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.configure_cert(self._tls)

    @property
    def origin(self):
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self._tls else 'http'}://{host}:{self.port}"

    def url(self, path="/"):
        return self.origin + path

    def page(self, path, *links, text=None, head=""):
        """Serve an HTML page with these links, and return its URL."""
        text = prose(self.url(path)) if text is None else text
        return self.serve(path, Reply(html(*links, text=text, head=head)))

    def robots(self, rules):
        self.serve("/robots.txt", Reply(rules, content_type="text/plain"))

    def serve(self, path, *replies):
        """Answer `path` (with its query) with each reply in turn, and then the last for ever."""
        self._routes[path] = itertools.chain(replies, itertools.repeat(replies[-1]))
        return self.url(path)

    def paths(self):
        asked = (hit.path for hit in list(self.log))
        unasked = {"/robots.txt"} | ({"/sitemap.xml"} - self._routes.keys())
        return [p for p in asked if p not in unasked and not p.startswith("/.well-known/")]

    def start(self):
        self._web.run(self._listen())

    def stop(self):
        """Drop open connections, and refuse new ones until `start`."""
        self._web.run(self._shut())

    def record(self, hit):
        self.log.append(hit)
        self._web.log.append(hit)

    def reply_to(self, hit):
        reply = next(self._routes[hit.path]) if hit.path in self._routes else self.fallback
        try:
            return reply(hit) if callable(reply) else reply
        except Exception as error:
            self._web.errors.append(error)
            return Reply(repr(error), status=500)

    async def _listen(self):
        if not self.running:
            self.running = True
            self._server = await asyncio.get_running_loop().create_server(
                lambda: Connection(self), self.host, self.port, ssl=self._tls, backlog=1024
            )
            self.port = self._server.sockets[0].getsockname()[1]

    async def _shut(self):
        if self.running:
            self.running = False
            self._server.close()
            for connection in list(self.connections):
                connection.transport.abort()
            await asyncio.sleep(0)  # sockets close on the loop's next turn


class Web:
    def __init__(self):
        self.log = []
        self.sites = []
        self.errors = []  # raised by the test's own callables
        self._loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def site(self, host=None, *, port=0, tls=None):
        """A new origin. `tls` is a trustme certificate, or a trustme CA to issue one."""
        host = host or new_host()
        if hasattr(tls, "issue_cert"):
            tls = tls.issue_cert(host)
        site = Site(self, host, port, tls)
        site.start()
        self.sites.append(site)
        return site

    def run(self, coroutine):
        """Run on the server's thread; wait for the result unless called from there."""
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        if threading.current_thread() is not self._thread:
            future.result(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for site in self.sites:
            site.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self.errors:
            raise self.errors[0]


@pytest.fixture
def web():
    with Web() as web:
        yield web


def assert_polite(site_or_hits, delay, connections=1, factor=0):
    """Check each host's log for overlap and for early requests.

    A request occupies one of the host's connections until its reply has ended and the pause
    after it has passed: the larger of `delay` and `factor` times its duration.
    """
    hits = sorted(getattr(site_or_hits, "log", site_or_hits), key=lambda hit: hit.started)
    assert hits, "no request was made"

    def free_at(hit):
        if hit.ended is None:
            return float("inf")
        ended = hit.ended - (_HANG_UP_SLACK if hit.hung_up else 0)
        return ended + max(delay, factor * (ended - hit.started)) - _CLOCK_SLACK

    occupied = defaultdict(list)
    for hit in hits:
        busy = [other for other in occupied[hit.host] if free_at(other) > hit.started]
        if len(busy) >= connections:
            first = min(busy, key=free_at)
            early = free_at(first) - hit.started
            overlaps = first.ended is None or first.ended > hit.started
            fault = "overlapped" if overlaps else f"came {early:.3f} s too soon after"
            raise AssertionError(f"{hit.host}: {hit.path} {fault} {first.path}")
        occupied[hit.host] = [*busy, hit]
