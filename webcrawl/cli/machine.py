"""How many workers this machine, or the container around this process, has room for."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

import psutil

_WORKER_BYTES = 600 << 20  # a worker's peak, with a margin
_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    quotas = (ceil(quota / period) for quota, period in _cpu_quotas())
    return min([len(_allowed_cores()), *quotas])


def most_workers() -> int:
    memory = [*_limits("memory.max"), *_limits("memory.limit_in_bytes")]
    return min([usable_cores(), *(limit // _WORKER_BYTES for (limit,) in memory)])


def room_for_workers() -> int:
    """By the memory that is free, and the cores that were idle since the last call."""
    loads, allowed = psutil.cpu_percent(percpu=True), _allowed_cores()
    # A container may number its cores in one way here, and in another in the affinity mask.
    ours = loads if max(allowed) >= len(loads) else [loads[core] for core in allowed]
    idle = sum(1 - load / 100 for load in ours)
    return min(round(idle), psutil.virtual_memory().available // _WORKER_BYTES)


def _allowed_cores() -> set[int]:
    has_affinity = hasattr(os, "sched_getaffinity")
    return os.sched_getaffinity(0) if has_affinity else set(range(os.cpu_count() or 1))


def _cpu_quotas() -> list[list[int]]:
    return [*_limits("cpu.max"), *_limits("cpu.cfs_quota_us", "cpu.cfs_period_us")]


def _limits(*files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup around this process that sets that limit."""
    for folder in _cgroups():
        with suppress(OSError, ValueError):  # no limit reads "max" in version 2, and -1 in 1
            numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers


def _cgroups() -> Iterator[Path]:
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / controllers / each for each in (own, *own.parents))
