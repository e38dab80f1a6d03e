"""Crawler traps: URLs whose shape gives them away, and patterns that keep yielding nothing."""

import re
from collections import Counter
from enum import Enum, auto

from xxhash import xxh32_intdigest

from webcrawl.model.host_state import PatternStats

MAX_URL_CHARS = 4096
MAX_SEGMENTS = 40
MAX_SEGMENT_REPEATS = 3
MAX_PARAMETERS = 30

DEMOTE_AFTER = 20  # barren pages in a row
CUT_AFTER = 100
_CREDIT_PER_GOOD_PAGE = 10  # so a gap in a large pattern of real pages never cuts it
_MAX_PATTERNS = 100  # for each host
_EMPTY_WORDS = 5
_SHORT_WORDS = 25
_ENOUGH_RATINGS = 5
_RATINGS_REMEMBERED = 10
_RECENT_GISTS = 12
_FIRST_SAMPLE = 4  # good pages before it; most patterns have fewer, and need none

_NUMBERED = re.compile(r"[A-Za-z0-9%]*\d[A-Za-z0-9%]*")
_DATED = re.compile(
    r"(?<!\d)(?:19|2\d)\d\d[-/_.]?[01]?\d(?:[-/_.]?[0-3]?\d)?(?!\d)|\b(?:date|day|week|month|cal)",
    re.IGNORECASE,
)
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_DATE_WORD = re.compile(
    r"(?:mon|tue|wed|thu|fri|sat|sun)(?:\w{0,3}day)?"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|\w{0,3}ber)?"
)


def trap_shape(url: str) -> str | None:
    """What marks the URL as a trap, if anything does."""
    if len(url) > MAX_URL_CHARS:
        return f"longer than {MAX_URL_CHARS} characters"
    if "?" not in url and url.count("/") < 3 + MAX_SEGMENT_REPEATS:
        return None
    path, _, query = url.partition("?")
    if query.count("&") >= MAX_PARAMETERS:
        return f"more than {MAX_PARAMETERS} parameters"
    segments = path.split("/")[3:]
    if len(segments) > MAX_SEGMENTS:
        return f"more than {MAX_SEGMENTS} path segments"
    if len(segments) - len(set(segments)) < MAX_SEGMENT_REPEATS:
        return None
    # Sharded stores repeat short segments honestly, as in /0/0/0/0/17.html.
    for segment, repeats in Counter(segments).items():
        if repeats > MAX_SEGMENT_REPEATS * (1 if len(segment) > 2 else 3):
            return f"the path repeats {segment[:40]!r} {repeats} times"
    return None


def pattern_of(url: str) -> str:
    """`/item?id=7` gives `/item?id`, and `/cal/2031/may` gives `/cal/#/*`."""
    address, _, query = url.partition("?")
    segments = [_NUMBERED.sub("#", s[:60]) for s in address.split("/")[3:]]
    if len(segments) > 4:
        segments[1:] = ["**"] if segments[-1] else ["**", ""]  # folders have little text
    elif not query:
        for index in range(1 if len(segments) > 1 else 0, len(segments)):
            if segments[index] and "#" not in segments[index]:
                segments[index] = "*"
    names = sorted({_NUMBERED.sub("#", p.partition("=")[0][:30]) for p in query.split("&")})
    if len(names) > 3:  # facets combine without end
        names = ["**"]
    return "/" + "/".join(segments) + (f"?{'&'.join(names)}" if query else "")


def gist_of(text: str) -> int:
    """Equal for texts that differ only in numbers and dates."""
    words = (w for w in _WORD.findall(text[:2000].lower()) if not _DATE_WORD.fullmatch(w))
    return xxh32_intdigest(" ".join(words).encode())


def moving_mean(mean: float, newest: float, count: int) -> float:
    return round(mean + (newest - mean) / min(count, _RATINGS_REMEMBERED), 3)


class TrapStatus(Enum):
    """What a pattern's yield means for its URLs: nothing, the last queue, or a refusal."""

    SOUND = auto()
    DEMOTED = auto()
    CUT = auto()


class Patterns:
    """Learns which URL patterns of one host are traps. It updates the stats that it is given."""

    def __init__(self, yields: dict[str, PatternStats]) -> None:
        self._yields = yields
        self._suspicious = any(y.barren_in_a_row >= DEMOTE_AFTER for y in self._yields.values())

    def status(self, url: str) -> TrapStatus:
        found = self._yields.get(pattern_of(url)) if self._suspicious else None
        if found is None or found.barren_in_a_row < DEMOTE_AFTER:
            return TrapStatus.SOUND
        if found.barren_in_a_row < CUT_AFTER + _CREDIT_PER_GOOD_PAGE * found.good:
            return TrapStatus.DEMOTED
        return TrapStatus.CUT

    def wants_sample(self, url: str) -> bool:
        """Whether to read a page's text only to judge it, when no text is kept.

        Good samples are ever further apart, and a barren one is followed by another.
        """
        found = self._yields.get(pattern_of(url)) or PatternStats()
        is_due = found.good >= _FIRST_SAMPLE and found.good.bit_count() == 1
        return is_due or found.barren_in_a_row > 0

    def is_hollow(self, url: str, text: str, words: int) -> bool:
        """Near-empty, or a form letter: short or dated, and worded like the pattern's others."""
        if words < _EMPTY_WORDS:
            return True
        if words >= _SHORT_WORDS and not _DATED.search(url, url.find("/", 8)):
            return False
        gists, gist = self._yield(pattern_of(url)).gists, gist_of(text)
        if gist in gists:
            return True
        gists[:] = [*gists[1 - _RECENT_GISTS :], gist]
        return False

    def rate(self, pattern: str, quality: float) -> None:
        """A pattern can cover several kinds of page, so it is poor only if its best page is."""
        found = self._yield(pattern)
        found.rated += 1
        found.quality = max(found.quality, quality)

    def quality(self, url: str) -> float | None:
        found = self._yields.get(pattern_of(url))
        return found.quality if found and found.rated >= _ENOUGH_RATINGS else None

    def barren(self, pattern: str) -> None:
        found = self._yield(pattern)
        found.barren_in_a_row += 1
        self._suspicious |= found.barren_in_a_row >= DEMOTE_AFTER

    def good(self, pattern: str) -> None:
        found = self._yield(pattern)
        found.good += 1
        found.barren_in_a_row = 0

    def led_to_good_page(self, pattern: str) -> None:
        """Listings and galleries have little text of their own."""
        self._yield(pattern).barren_in_a_row = 0

    def _yield(self, pattern: str) -> PatternStats:
        yields = self._yields
        if pattern not in yields:
            if len(yields) >= _MAX_PATTERNS:
                del yields[min(yields, key=lambda p: yields[p].good + yields[p].barren_in_a_row)]
            yields[pattern] = PatternStats()
        return yields[pattern]
