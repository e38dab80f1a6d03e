"""What the cache of recent URLs saves, and what a Bloom filter could. `scale` runs this.

A filter must never lose a URL, so only its "new" can be trusted. That saves the look-up of a URL
which has to be inserted anyway.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.store.sqlite.rows import url_row
from webcrawl.store.sqlite.writing import _ADD_LINK, _sort_links

_BITS_PER_URL, _HASHES = 10, 7  # 1% of new URLs pass for seen
_BATCH = 30_000


class BloomFilter:
    def __init__(self, urls: int) -> None:
        self.bits = np.zeros(urls * _BITS_PER_URL // 8, np.uint8)

    def add(self, keys: list[int]) -> np.ndarray:
        """Which of the keys may have been added before."""
        first = np.array(keys, np.int64).view(np.uint64)
        steps = np.arange(_HASHES, dtype=np.uint64)[:, None] * (first >> 32 | 1)
        byte, bit = np.divmod((first + steps) % (8 * len(self.bits)), 8)
        mask = (1 << bit).astype(np.uint8)
        known = (self.bits[byte] & mask).all(axis=0)
        np.bitwise_or.at(self.bits, byte, mask)
        return known


def _microseconds(count: int, seconds: float) -> float:
    return 1e6 * seconds / count


def report(driver, store: Path) -> str:
    pages = driver.new_pages()
    new, recent = (_microseconds(*driver.admit(pages)) for _ in range(2))
    driver.forget_recent_urls()
    forgotten = _microseconds(*driver.admit(pages))

    chance = driver.chance
    absent = [(chance.randrange(100_000), chance.getrandbits(64) - 2**63) for _ in range(_BATCH)]
    with closing(sqlite3.connect(store)) as db:
        started, bloom = time.process_time(), BloomFilter(driver.urls)
        rows = db.execute("SELECT key FROM urls")
        while batch := rows.fetchmany(_BATCH):
            bloom.add([key for (key,) in batch])
        rebuilt = time.process_time()
        mistaken = bloom.add([key for _, key in absent]).mean()
        filtered = time.process_time()

    # The filter's answer would let a new URL skip its look-up, and no more.
    links = [UrlRecord("", str(host), key, Reason.LINK, 0) for host, key in absent]
    ids = {str(host): host for host, _ in absent}
    seconds: dict[bool, list[float]] = {True: [], False: []}
    for looks_up in [True, False] * 5:
        with closing(sqlite3.connect(store)) as db:  # closing rolls back
            db.execute("PRAGMA cache_size = -32000")
            before = time.process_time()
            new_links = _sort_links(db, links, ids)[0] if looks_up else links
            db.executemany(_ADD_LINK, [url_row(link, ids) for link in new_links])
            seconds[looks_up].append(time.process_time() - before)
    checked, blind = (_microseconds(_BATCH, min(each)) for each in seconds.values())
    return (
        f"µs to admit a link: new {new:.1f}, seen and in the cache {recent:.2f},"
        f" seen and not in it {forgotten:.1f}\n"
        f"µs to store a new link: {checked:.1f}, or {blind:.1f} with no look-up\n"
        f"a Bloom filter: {_microseconds(_BATCH, filtered - rebuilt):.2f} µs a link,"
        f" {mistaken:.1%} mistaken, {bloom.bits.nbytes / 1e6:.0f} MB,"
        f" {rebuilt - started:.1f} s to rebuild at each resume"
    )
