"""`webcrawl` with its calls to Redis recorded: python -m benchmarks.recorded FILE crawl ..."""

import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from webcrawl.cli.main import main
from webcrawl.store.protocol import Store
from webcrawl.store.redis import RedisStore

_NOT_RECORDED = ("now", "close", "urls", "unpark_hosts")  # no traffic of their own


class Recorded(NamedTuple):
    at: float
    method: str
    args: tuple
    kwargs: dict
    result: Any


def read(path: Path) -> Iterator[Recorded]:
    with path.open("rb") as file:
        while file.peek(1):
            yield Recorded(*pickle.load(file))


def record(name: str, file: BinaryIO, running: list[str]) -> None:
    method = getattr(RedisStore, name)

    def recording(store: RedisStore, *args, **kwargs):
        at = store.now()
        running.append(name)
        try:
            result = method(store, *args, **kwargs)
        finally:
            running.pop()
        if not running:  # else another call of the store made it
            kept = None if isinstance(result, Iterator) else result
            file.write(pickle.dumps((at, name, args, kwargs, kept)))
        return result

    setattr(RedisStore, name, recording)


if __name__ == "__main__":
    with Path(sys.argv.pop(1)).open("wb", buffering=0) as recording:
        running: list[str] = []
        for name in vars(Store):
            if not name.startswith("_") and name not in _NOT_RECORDED:
                record(name, recording, running)
        main()
