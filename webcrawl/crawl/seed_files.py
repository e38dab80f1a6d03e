"""How far each seed file has been read, as the store keeps it for every worker and for reports."""

import json
from collections.abc import Mapping
from pathlib import Path

from xxhash import xxh3_64_hexdigest

FILE = "seed_file "  # a shared value: the file's size and time once it is loaded, and else empty
SIZE = "seed_count "  # a shared value: the file's counter, and about how many entries it has


def stamp_of(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return json.dumps([status.st_size, status.st_mtime_ns])


def counter_of(path: Path, stamp: str) -> str:
    """The name of the stat that counts the entries read. A changed file starts again at 0."""
    return f"seeds_read {xxh3_64_hexdigest(ascii((str(path), stamp)).encode())}"


def unread_seeds(values: Mapping[str, str], stats: Mapping[str, int]) -> int:
    sizes = (json.loads(text) for name, text in values.items() if name.startswith(SIZE))
    return sum(max(0, entries - stats.get(counter, 0)) for counter, entries in sizes)
