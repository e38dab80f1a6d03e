"""Restarting `webcrawl crawl` after a crash in C code, such as the HTML parser's.

The signal's handler replaces the process with a new run of the same command, which keeps its
process id, so a default crawl needs no supervisor. The new run recovers as after any kill, and
extracts only in the pool, where no page can end it. It is not restarted again.
"""

import ctypes
import faulthandler
import os
import signal
import sys
import time
from functools import partial

_STARTED = "WEBCRAWL_RESTARTED"  # in the new run's environment: the first run's monotonic start
# SIGVTALRM is the timer that ends a hung extraction.
_CRASHES = (
    signal.SIGSEGV,
    signal.SIGBUS,
    signal.SIGILL,
    signal.SIGFPE,
    signal.SIGABRT,
    signal.SIGVTALRM,
)
_handlers: list[object] = []  # ctypes would free a callback that nothing refers to
first_start: float | None = None  # set in the run that follows a crash


def resume() -> bool:
    """Call first. Whether this is the run that follows a crash."""
    global first_start
    if started := os.environ.pop(_STARTED, None):
        first_start = float(started)
        # The timer, a signal that it left pending, and the handler's mask all outlive exec.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _CRASHES)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
        faulthandler.enable()
    return bool(started)


def arm() -> None:
    """The handler is libc's `execve` with its arguments ready, since the heap may be corrupt."""
    added = {_STARTED: repr(time.monotonic()), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = _strings([sys.executable, "-P", "-m", "webcrawl", *sys.argv[1:]])
    variables = _strings([f"{name}={value}" for name, value in (os.environ | added).items()])
    libc = ctypes.CDLL(None)
    _handlers.append(ctypes.CFUNCTYPE(None)(partial(libc.execve, command[0], command, variables)))
    for number in _CRASHES:
        libc.signal(number, _handlers[-1])
    # faulthandler passes a signal on from a stack of its own, so a stack overflow is caught too.
    faulthandler.enable(os.open(os.devnull, os.O_WRONLY), all_threads=False)


def disarm() -> None:
    if _handlers:
        faulthandler.disable()
        for number in _CRASHES:
            signal.signal(number, signal.SIG_DFL)


def _strings(words: list[str]) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words))
