"""Tuning a process that does nothing but crawl. It imports nothing slow, so it can run first."""

import ctypes
import gc
import os
import resource
from contextlib import suppress

_MANY_FILES = 16_384
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_before_imports() -> None:
    # numpy would start a thread for each core. They get no work from us, and spin as they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # imports make many objects and no garbage


def tune_after_imports() -> None:
    gc.freeze()
    gc.set_threshold(20_000, 10, 20)
    gc.enable()
    _keep_freed_memory()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _MANY_FILES:
        with suppress(ValueError, OSError):
            wanted = _MANY_FILES if hard == resource.RLIM_INFINITY else min(hard, _MANY_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _keep_freed_memory() -> None:
    """glibc would give each page's buffers back to the kernel, and fault them in for the next."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_TRIM_THRESHOLD, 32 << 20)
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
