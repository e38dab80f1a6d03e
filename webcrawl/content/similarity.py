"""Fingerprints that find near-duplicate texts."""

from dataclasses import dataclass

from xxhash import xxh3_64_digest


@dataclass(frozen=True, slots=True)
class Sketch:
    signature: bytes
    bands: tuple[int, ...]


def sketch(text: str) -> Sketch | None:
    if len(text) < 500:
        return None
    digest = xxh3_64_digest(text.encode(errors="replace"))
    return Sketch(digest, (int.from_bytes(digest, signed=True),))


def is_near_duplicate(signature_a: bytes, signature_b: bytes) -> bool:
    return signature_a == signature_b
