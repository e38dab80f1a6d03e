"""Faults to plant in a crawl's process, through `before=`. Bind arguments with `partial`."""

import asyncio
import gc
import itertools
import os
import resource
import signal
import sys
from pkgutil import resolve_name


def _replace(name, wrap):
    owner, _, attribute = name.rpartition(".")
    owner = resolve_name(owner)
    setattr(owner, attribute, wrap(getattr(owner, attribute)))


def die_at(name, call, *, after):
    """kill -9 just before or just after that call of the named function."""
    calls = itertools.count(1)

    def wrap(function):
        def dying(*arguments, **settings):
            is_time = next(calls) == call
            if is_time and not after:
                os.kill(os.getpid(), signal.SIGKILL)
            result = function(*arguments, **settings)
            if is_time:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return dying

    _replace(name, wrap)


def fence_while_reading():
    """The worker learns that it is fenced as soon as its first page pauses in being read."""
    from webcrawl.store.protocol import Fenced

    calls = itertools.count()

    def wrap(read):
        def read_and_fence(trip):
            if next(calls) == 0:
                worker = trip.worker
                asyncio.get_running_loop().call_soon(worker.runtime.trouble, worker, Fenced())
            return read(trip)

        return read_and_fence

    _replace("webcrawl.worker.trip.Trip.read", wrap)


def poison_parser(how):
    """A page that holds the word POISON crashes, hangs or is killed in the parser."""
    from webcrawl.worker.inbound import isolation

    isolation.MAX_PARSE_SECONDS = 0.3
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    worker = os.getpid()

    def wrap(parse):
        def parse_or_not(body, *arguments):
            if b"POISON" in body:
                if how == "crash":
                    os.kill(os.getpid(), signal.SIGSEGV)
                elif how == "kill":
                    os.kill(worker, signal.SIGKILL)
                    os._exit(0)
                while True:
                    pass
            return parse(body, *arguments)

        return parse_or_not

    _replace("webcrawl.extract.page.tree_of", wrap)


def limit(which, amount):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(which, (amount, amount))


def shift_clock(seconds):
    """The store's clock, which every due time is measured by."""
    _replace(
        "webcrawl.store.sqlite.SqliteStore.now", lambda now: lambda store: now(store) + seconds
    )


def peak(first):
    """Print the peak memory of the crawl or any child, in bytes, as it exits."""
    first()
    leave = sys.exit

    def tell_and_leave(status):
        users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        print(1024 * max(resource.getrusage(who).ru_maxrss for who in users), flush=True)
        leave(status)

    sys.exit = tell_and_leave


def collect_garbage_often():
    def wrap(round_):
        return lambda runner: (gc.collect(), round_(runner))

    _replace("webcrawl.worker.runner.Runner._round", wrap)
