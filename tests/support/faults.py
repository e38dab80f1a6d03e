"""Faults to plant in a crawl's process, through `before=`. Bind arguments with `partial`."""

import asyncio
import ctypes
import faulthandler
import gc
import itertools
import os
import resource
import signal
import sys
import time
from pathlib import Path

from webcrawl.extract import pool
from webcrawl.model.hooks import Hook


def die_at(hook, call):
    """kill -9 when the product reaches the hook for that time, counted from 1."""
    calls = itertools.count(1)
    hook.planted = lambda *_: next(calls) == call and os.kill(os.getpid(), signal.SIGKILL)


def fence_while_reading():
    """The worker learns that it is fenced as soon as its first page pauses in being read."""
    from webcrawl.store.protocol import Fenced

    def fence(worker):
        Hook.READING.planted = None
        asyncio.get_running_loop().call_soon(worker.fail, Fenced())

    Hook.READING.planted = fence


def fail_after_claiming(url):
    def fail(claimed):
        if claimed == url:
            raise ZeroDivisionError("planted")

    Hook.CLAIMED.planted = fail


def poison_parser(how):
    """A page that holds the word POISON breaks the parser, here and in any new interpreter."""
    here = Path(__file__).parent
    sys.path[:0] = folders = [str(here / "planting"), str(here.parents[1])]
    os.environ.update(POISON_PARSER=f"{how} {os.getpid()}", PYTHONPATH=os.pathsep.join(folders))
    plant_poison(how, os.getpid())


def plant_poison(how, worker):
    def hang():
        while True:
            pass

    def kill():
        os.kill(int(worker), signal.SIGKILL)
        os._exit(0)

    fault = {
        "crash": lambda: ctypes.string_at(8),
        "abort": os.abort,
        "overflow": faulthandler._stack_overflow,
        "hang": hang,
        "kill": kill,
    }[how]
    pool.HANG_SECONDS = 0.3 if how == "hang" else pool.HANG_SECONDS
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    Hook.EXTRACTING.planted = lambda body: b"POISON" in body and fault()


def limit(which, amount):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(which, (amount, amount))


def shift_clock(seconds):
    """The store's clock, which every due time is measured by."""
    from webcrawl.store.sqlite import SqliteStore

    now = SqliteStore.now
    SqliteStore.now = lambda store: now(store) + seconds


def set_wall_clock(seconds, switch):
    """This machine's clock is out by that much for as long as the file `switch` exists."""
    now = time.time
    time.time = lambda: now() + seconds * Path(switch).exists()


def slow_commits(seconds):
    Hook.BEFORE_COMMIT.planted = lambda *_: time.sleep(seconds)


def shorten_first_contact(seconds):
    from webcrawl.frontier import frontier, politeness

    frontier.FIRST_CONTACT = politeness.FIRST_CONTACT = seconds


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
    Hook.ROUND.planted = gc.collect
