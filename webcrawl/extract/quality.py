"""Cheap signals of whether a page's main text is worth keeping in a corpus.

The score predicts the verdict of the filters that made FineWeb (Gopher's, C4's and its own), at a
fraction of their cost. Their tokeniser and stop words are left out, so that any script can pass.
"""

import math
from dataclasses import dataclass
from string import ascii_letters, digits

import numpy as np

from webcrawl.extract.similarity import Hashes, lengthen

# Scripts written without spaces, and about how many characters make a word. Zero is punctuation.
_UNSPACED = (
    (0x0E00, 0x0F00, 4.5),  # Thai, Lao
    (0x0F00, 0x1080, 5.0),  # Tibetan, Myanmar
    (0x1780, 0x1800, 5.0),  # Khmer
    (0x3000, 0x3040, 0.0),
    (0x3040, 0x3100, 2.5),  # kana
    (0x3400, 0xA000, 1.6),  # Han
    (0xFF00, 0xFF40, 0.0),
)
# By row of 64 code points, which two bytes of UTF-8 identify; -1 for spaced scripts.
_WORDS_PER_CHARACTER = np.full(1024, -1.0)
for _first, _end, _characters in _UNSPACED:
    _WORDS_PER_CHARACTER[_first // 64 : _end // 64] = _characters and 1 / _characters
_FULL_LENGTH = 200
_BEST_REJECT = 0.4  # the score of a full text of its own that the filters would surely reject
# Each measure's limit, and how far from it the chance of passing rises from a half to 0.73.
_LIMITS = {
    "words": (50, 6.0),
    "sentences": (4, 0.7),
    "lettered tokens": (0.805, 0.012),
    "repeated lines": (0.01, -0.0015),
    "repeated phrases": (0.17, -0.025),
    "ended lines": (0.12, 0.015),
    "short lines": (0.67, -0.03),
    "braces": (0.5, -0.2),
    "links": (0.85, -0.04),
}
_SENTENCE_ENDS = ".!?。！？।॥؟۔։።။។"
_UNPUNCTUATED = ("\u0e00", "\u0fff")  # Thai, Lao and Tibetan end a sentence with a space
_SPACE, _LETTER, _DIGIT, _SIGN = range(4)
_KINDS = bytearray([_SPACE] * 33 + [_SIGN] * 95 + [_LETTER] * 128)  # by byte of UTF-8
for _characters_of_kind, _kind in ((f"{ascii_letters}_'", _LETTER), (digits, _DIGIT)):
    for _code in _characters_of_kind.encode():
        _KINDS[_code] = _kind
_TYPOGRAPHY = "“”–—•…"
# Text of only these bytes has spaces between its words, and ends its sentences as English does.
_WESTERN_BYTES = bytes([*range(0xD6), 0xE2, *range(0xF0, 0x100)])


@dataclass(frozen=True, slots=True)
class Quality:
    """The signals that an export can filter documents by. docs/text.md defines each."""

    words: int
    link_density: float
    repeated_lines: float
    score: float


def quality_signals(text: str, link_density: float, shingles: Hashes) -> Quality:
    """`shingles` are the text's, from `similarity.shingles_of`."""
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if not lines:
        return Quality(0, 0, 0, 0)
    data = f" {text}".encode(errors="replace")
    words = _count_words(data, is_western := _is_western(data))
    repeated, link_density = _repeated_share(lines), min(max(link_density, 0.0), 1.0)
    measures = _line_measures(lines, is_western) | {
        "words": words,
        "links": link_density,
        "lettered tokens": _lettered_share(text, words),
        "repeated phrases": _repeated_phrases(shingles, words),
    }
    margins = ((measures[name] - limit) / width for name, (limit, width) in _LIMITS.items())
    chance = math.prod(0.5 + 0.5 * math.tanh(margin / 2) for margin in margins)
    # The filters reject manuals and tables too, which the frontier must tell from stubs and spam.
    substance = min(words / _FULL_LENGTH, 1) ** 0.5 * (1 - link_density) * (1 - repeated)
    score = chance + (1 - chance) * _BEST_REJECT * substance
    return Quality(words, round(link_density, 3), round(repeated, 3), round(score, 3))


def count_words(text: str) -> int:
    data = f" {text}".encode(errors="replace")
    return _count_words(data, _is_western(data))


def _is_western(data: bytes) -> bool:
    return data.isascii() or not data.translate(None, _WESTERN_BYTES)


def _count_words(data: bytes, is_western: bool) -> int:
    """The data start with a space."""
    codes = np.frombuffer(data, np.uint8)
    in_word = codes > 32
    estimated = 0.0
    if not is_western:
        leads = np.flatnonzero(codes >> 4 == 0xE)
        shares = _WORDS_PER_CHARACTER[(codes[leads] & 15).astype(int) * 64 + codes[leads + 1] % 64]
        unspaced = leads[shares >= 0]
        in_word[unspaced] = in_word[unspaced + 1] = in_word[unspaced + 2] = False
        estimated = float(np.maximum(shares, 0).sum())
    return int(np.count_nonzero(in_word[1:] > in_word[:-1])) + round(estimated + 0.49)


def _repeated_share(lines: list[str]) -> float:
    """The share of characters in lines that came before."""
    return 1 - sum(map(len, set(lines))) / sum(map(len, lines))


def _line_measures(lines: list[str], is_western: bool) -> dict[str, float]:
    """Most are of the lines that C4 keeps, which have three words or more."""
    kept = [line for line in lines if line.find(" ") != line.rfind(" ") or _is_wide(line, 12)]
    kept = kept or lines
    joined = "\n".join(kept)
    unstopped = [] if is_western else list(filter(_has_no_full_stop, kept))
    ends = sum([line[-1] in _SENTENCE_ENDS for line in kept]) + len(unstopped)
    short = sum([not _is_wide(line, 30) for line in kept if len(line) <= 30])
    inner_ends = joined.count(". ") + sum([line.count(" ") for line in unstopped])
    if not joined.isascii():
        inner_ends += sum(map(joined.count, _SENTENCE_ENDS[1 : 3 if is_western else None]))
    return {
        "sentences": len(kept) + inner_ends,
        "repeated lines": _repeated_share(kept),
        "ended lines": ends / len(kept),
        "short lines": short / len(kept),
        "braces": "{" in joined,
    }


def _is_wide(line: str, size: int) -> bool:
    """Whether a line in a script without spaces says as much as so many Latin letters."""
    return not line.isascii() and len(line.encode(errors="replace")) > max(size, 2.3 * len(line))


def _has_no_full_stop(line: str) -> bool:
    return _UNPUNCTUATED[0] <= line[-1] <= _UNPUNCTUATED[1] and len(line) > 30


def _lettered_share(text: str, words: int) -> float:
    """The share of tokens that have a letter, where a number or a sign is a token too."""
    for sign in _TYPOGRAPHY:
        text = text.replace(sign, '"')
    kinds = np.frombuffer(f" {text} ".encode(errors="replace").translate(_KINDS), np.uint8)
    pairs = kinds[:-1] * 4 + kinds[1:]
    after_space, after_sign = (
        [np.count_nonzero(pairs == 4 * before + kind) for kind in range(4)]
        for before in (_SPACE, _SIGN)
    )
    unspaced = max(words - sum(after_space[_LETTER:]), 0)
    # A tokeniser splits a word at some signs, as in `and/or`. The weights match spaCy's counts.
    lettered = after_space[_LETTER] + 0.8 * after_sign[_LETTER] + unspaced
    signs = after_sign[_SPACE] + 0.6 * sum(after_sign[_LETTER:])
    return float(lettered / max(lettered + after_space[_DIGIT] + signs, 1))


def _repeated_phrases(shingles: Hashes, words: int) -> float:
    """The share of the runs of about five words that came before."""
    tokens_per_word = len(shingles) / max(words, 1)  # a token may be one character
    for step in (1, 4, 8)[: 1 + (tokens_per_word > 1.3) + (tokens_per_word > 2.5)]:
        shingles = lengthen(shingles, step)
    runs = np.sort(shingles)
    return int(np.count_nonzero(runs[1:] == runs[:-1])) / max(len(runs), 1)
