"""Cheap signals of whether a page's main text is worth keeping in a corpus."""

from dataclasses import dataclass

import numpy as np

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


@dataclass(frozen=True, slots=True)
class Quality:
    """The signals that an export can filter documents by. docs/text.md defines each."""

    words: int
    link_density: float
    repeated_lines: float
    score: float


def quality_signals(text: str, link_density: float) -> Quality:
    """The score is 1 for a text of some length without links or repeats, and falls with each."""
    words = count_words(text)
    repeated = _repeated_share(text)
    link_density = min(max(link_density, 0.0), 1.0)
    score = min(words / _FULL_LENGTH, 1) ** 0.5 * (1 - link_density) * (1 - repeated)
    return Quality(words, round(link_density, 3), round(repeated, 3), round(score, 3))


def count_words(text: str) -> int:
    codes = np.frombuffer(b" " + text.encode(errors="replace"), np.uint8)
    in_word = codes > 32
    estimated = 0.0
    if not text.isascii():
        leads = np.flatnonzero(codes >> 4 == 0xE)
        shares = _WORDS_PER_CHARACTER[(codes[leads] & 15).astype(int) * 64 + codes[leads + 1] % 64]
        unspaced = leads[shares >= 0]
        in_word[unspaced] = in_word[unspaced + 1] = in_word[unspaced + 2] = False
        estimated = float(np.maximum(shares, 0).sum())
    return int(np.count_nonzero(in_word[1:] > in_word[:-1])) + round(estimated + 0.49)


def _repeated_share(text: str) -> float:
    """The share of characters in lines that came before."""
    lines = list(map(str.strip, text.split("\n")))
    total = sum(map(len, lines))
    return 1 - sum(map(len, set(lines))) / total if total else 0.0
