"""Fingerprints that find near-duplicate texts: one-permutation MinHash over shingles.

Signatures and bands are stored. Both come from fixed integer arithmetic on UTF-8 bytes, with no
Unicode tables, and any change to them needs a new store format.
"""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_64_intdigest

Hashes = NDArray[np.uint64]

# Shingles of 4 tokens measure likeness. Those of 16 tell apart texts whose vocabulary is so
# small that they share every short shingle.
_SHORT_BINS, _LONG_BINS = 128, 64
_SHORT_LIKENESS, _LONG_LIKENESS = 0.8, 0.45
_BANDS, _ROWS = 8, 4
_FEWEST_FILLED_BINS = 85  # about 140 different shingles
_SHORTEST_COMPARED, _LEAST_BESIDE_BANNER = 150, 0.75  # in bytes, and as a share of the text
_SAMPLED, _CANDIDATES, _TOP = 32, 128, 2**24 - 1  # the candidates allow for repeated shingles
_EMPTY = np.uint64(2**64 - 1)

_ODD = np.array(
    [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xA0761D6478BD642F], np.uint64
)
# Capitals become small letters; ASCII spaces and punctuation become zeros.
_FOLD = bytes(b if b > 127 else ord(chr(b).lower()) * chr(b).isalnum() for b in range(256))
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_LONGEST_TOKEN = 32


@dataclass(frozen=True, slots=True)
class Sketch:
    """A text's MinHash signature, and the band keys under which similar texts are looked up."""

    signature: bytes
    bands: tuple[int, ...]


class Difference(NamedTuple):
    """How one text differs from another, in shares of their shingles."""

    added: float  # of its own, which the other lacks
    lost: float  # of the other's, which it lacks
    added_shingles: float
    has_same_title: bool


def shingles_of(text: str) -> Hashes:
    tokens = token_hashes(text)
    return lengthen(lengthen(tokens, 1), 2) if len(tokens) > 3 else tokens[:0]


def sample_of(shingles: Hashes, title: str) -> str:
    """A bottom-k sketch, which suits short texts too, and shows which text contains which."""
    if not len(shingles):
        return ""
    tops = shingles >> 40
    if len(tops) > _CANDIDATES:
        tops = np.partition(tops, _CANDIDATES)[:_CANDIDATES]
    least = b"".join(map(int.to_bytes, sorted(set(tops.tolist()))[:_SAMPLED], repeat(3)))
    head = xxh3_64_digest(title.encode(errors="replace"))[:3] + min(len(shingles), _TOP).to_bytes(3)
    return b64encode(head + least).decode()


def difference(sample: str, other: str) -> Difference:
    (title, size, ours), (other_title, _, theirs) = _read_sample(sample), _read_sample(other)
    # A full sample says nothing of the hashes above its last.
    limit = min(max(hashes) if len(hashes) == _SAMPLED else _TOP for hashes in (ours, theirs))
    ours, theirs = ({h for h in hashes if h <= limit} for hashes in (ours, theirs))
    added = len(ours - theirs) / len(ours) if ours else 1.0
    lost = len(theirs - ours) / len(theirs) if theirs else 1.0
    return Difference(added, lost, added * size, title == other_title)


def _read_sample(sample: str) -> tuple[bytes, int, set[int]]:
    data = b64decode(sample)
    hashes = {int.from_bytes(data[at : at + 3]) for at in range(6, len(data), 3)}
    return data[:3], int.from_bytes(data[3:6]), hashes


def sketch(text: str) -> Sketch | None:
    return sketch_of(shingles_of(text))


def sketch_of(short: Hashes) -> Sketch | None:
    """None for a text too short, or too repetitive, to judge."""
    if len(short) < _FEWEST_FILLED_BINS:
        return None
    minima = _minima(short, _SHORT_BINS)
    if np.count_nonzero(minima != _EMPTY) < _FEWEST_FILLED_BINS:
        return None
    both = np.concatenate([minima, _minima(lengthen(lengthen(short, 4), 8), _LONG_BINS)])
    # One byte of each minimum is enough to compare by; zero stands for an empty bin.
    signature = np.where(both == _EMPTY, 0, (both >> 16) % 255 + 1).astype(np.uint8)
    rows = (minima << 7).reshape(_BANDS, _ROWS, -1).min(axis=2).astype("<u8")
    bands = (xxh3_64_digest(band.tobytes(), seed=place) for place, band in enumerate(rows))
    return Sketch(signature.tobytes(), tuple(int.from_bytes(b, signed=True) for b in bands))


def short_text_bands(text: str, title: str, *, opens_with_heading: bool) -> list[int]:
    """For a text too short for a sketch: keys of it whole, and without a banner at either end.

    Such a text may differ from another in little but its title, so that is part of each key.
    """
    lines = text.split("\n")
    forms = [lines, lines[:-1]] if opens_with_heading else [lines, lines[:-1], lines[1:]]
    least = max(_SHORTEST_COMPARED, _LEAST_BESIDE_BANNER * len(text.encode(errors="replace")))
    parts = ("\n".join(form).strip().encode(errors="replace") for form in forms)
    seed = xxh3_64_intdigest(title.encode(errors="replace"))
    digests = (xxh3_64_digest(part, seed) for part in parts if len(part) >= least)
    return [int.from_bytes(digest, signed=True) for digest in dict.fromkeys(digests)]


def is_near_duplicate(signature_a: bytes, signature_b: bytes) -> bool:
    if not len(signature_a) == len(signature_b) == _SHORT_BINS + _LONG_BINS:
        return False
    a, b = np.frombuffer(signature_a, np.uint8), np.frombuffer(signature_b, np.uint8)
    return (
        _likeness(a[:_SHORT_BINS], b[:_SHORT_BINS]) >= _SHORT_LIKENESS
        and _likeness(a[_SHORT_BINS:], b[_SHORT_BINS:]) >= _LONG_LIKENESS
    )


def token_hashes(text: str) -> Hashes:
    """A token is a word, or one character from U+0800 up, where the unspaced scripts are."""
    data = b"".join((b"\0", text.encode(errors="replace").translate(_FOLD), bytes(8)))
    codes = np.frombuffer(data, np.uint8)
    filled = codes != 0
    begins = filled[1:] > filled[:-1]
    if not text.isascii():
        begins |= codes[1:] >= 0xE0
    begins[-1] = True  # closes the last token
    edges = begins.nonzero()[0]
    starts, lengths = edges[:-1], edges[1:] - edges[:-1]
    # Eight bytes at every offset. The zeros that follow a word leave its value as it is.
    windows: Hashes = np.ndarray(len(data) - 8, "<u8", data, 1, (1,))
    hashes: Hashes = windows[starts]
    hashes &= _FIRST_BYTES.take(lengths, mode="clip")
    longer = (lengths > 8).nonzero()[0]
    for offset in range(8, _LONGEST_TOKEN, 8):
        if not len(longer):
            break
        at, left = starts.take(longer) + offset, lengths.take(longer) - offset
        rest = windows[np.minimum(at, len(windows) - 1)]
        hashes[longer] += _scrambled(rest & _FIRST_BYTES.take(left, mode="clip"), offset // 8)
        longer = longer[left > 8]
    return _scrambled(hashes, 0)


def lengthen(shingles: Hashes, size: int) -> Hashes:
    """From the hashes of all runs of `size` tokens, those of runs twice as long."""
    longer: Hashes = shingles[:-size] * _ODD[size.bit_length() - 1]
    longer += shingles[size:]
    return longer


def _scrambled(values: Hashes, variant: int) -> Hashes:
    """In place: on a long text, new arrays cost more than the arithmetic."""
    values *= _ODD[variant]
    values ^= values >> 32
    values *= _ODD[variant - 1]
    return values


def _minima(shingles: Hashes, bins: int) -> Hashes:
    """The top bits of a hash choose its bin, and each bin keeps its least hash."""
    minima = np.full(bins, _EMPTY)
    np.minimum.at(minima, (shingles >> (65 - bins.bit_length())).view(np.int64), shingles)
    return minima


def _likeness(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> float:
    """An estimate of the Jaccard index, from the bins that either text fills."""
    return int(np.count_nonzero((a == b) & (a != 0))) / max(int(np.count_nonzero(a | b)), 1)
