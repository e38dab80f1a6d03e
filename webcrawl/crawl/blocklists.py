"""Keeping blocklists in the store, as sorted hashes in pieces that no one call is slow to move."""

from base64 import b64decode, b64encode
from collections.abc import Iterable

from xxhash import xxh3_64_hexdigest

from webcrawl.policy.steering import host_hash
from webcrawl.store.protocol import Batch, Store

_PIECE_BYTES = 1 << 19


def packed(hosts: Iterable[str]) -> bytes:
    """Eight bytes for each host."""
    import numpy as np  # slow to import

    hashes = np.sort(np.fromiter(map(host_hash, hosts), np.uint64))
    return bytes(hashes[np.diff(hashes, prepend=~hashes[:1]) != 0])


def save(store: Store, hashes: bytes) -> str:
    """Returns the key that `load` takes."""
    starts = range(0, len(hashes), _PIECE_BYTES)
    key = f"{xxh3_64_hexdigest(hashes)} {len(starts)}"
    for name, start in zip(_pieces(key), starts, strict=True):
        piece = b64encode(hashes[start : start + _PIECE_BYTES]).decode()
        store.commit(None, Batch(blobs={name: piece}))
    return key


def load(store: Store, key: str) -> bytes:
    return b"".join([b64decode(store.read_blob(name)) for name in _pieces(key)])


def remove(store: Store, key: str) -> None:
    store.commit(None, Batch(blobs=dict.fromkeys(_pieces(key), "")))


def _pieces(key: str) -> list[str]:
    digest, count = key.split()
    return [f"blocklist {digest} {number}" for number in range(int(count))]
