"""The lines of one page of a PDF, each with its place and the size of its type."""

import re
import unicodedata
from bisect import bisect_left
from ctypes import byref, c_double
from itertools import islice
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from webcrawl.extract.language import identify_language

HYPHEN = "\ufffe"  # PDFium joins two lines with this, where the first ends in a hyphen

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_NO_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd\uffff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BESIDE_DIGIT = re.compile(r"(?<=[\w.)])(?=[-−]?\d)|(?<=\d)(?=\w)")
_MOST_DIGITS_CHECKED = 1000  # on a page
_SAMPLES = 30


class Line(NamedTuple):
    """Places are in points, as the page is turned for reading, and heights are from its foot."""

    text: str
    top: float  # the baseline of its first character
    bottom: float  # that of its last, which is lower if a hyphen joined two lines
    left: float
    right: float
    size: float
    page_height: float


def lines_of(page: pdfium.PdfPage) -> list[Line]:
    """Empty for a page whose glyphs stand for no known characters."""
    characters = _Characters(page)
    if characters.are_junk():
        return []
    height, lines = page.get_height(), []
    for found in _LINE.finditer(characters.text):
        start, end = found.span()
        if text := _cleaned(characters.with_scripts(start, end)):
            (left, top), (right, bottom) = characters.place(start), characters.place(end - 1)
            lines.append(Line(text, top, bottom, left, right, characters.size(start), height))
    return lines


class _Characters:
    """A page's text, and PDFium's facts about the character at each place in it."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page.get_textpage()
        self._turns = max(raw.FPDFPage_GetRotation(page), 0)  # -1 on a damaged page
        self._corner = page.get_bbox()
        self.text: str = self._page.get_text_range(errors="replace")
        # PDFium counts in UTF-16, so a character beyond it shifts those that follow.
        self._wide = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", self.text)]
        self._checks_left = _MOST_DIGITS_CHECKED

    def are_junk(self) -> bool:
        """A font with no character map gives its glyphs' numbers, which may pass for letters."""
        shown = "".join(self.text.split())
        if len(_NO_CHARACTER.findall(shown)) > 0.3 * len(shown):
            return True
        places = range(0, len(self.text), len(self.text) // _SAMPLES + 1)
        unmapped = sum(
            raw.FPDFText_HasUnicodeMapError(self._page, self._at(n)) == 1 for n in places
        )
        return unmapped > len(places) / 2 and not _is_language(self.text)

    def place(self, position: int) -> tuple[float, float]:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._page, self._at(position), byref(x), byref(y))
        left, bottom, right, top = self._corner
        sides = (x.value - left, y.value - bottom, right - x.value, top - y.value)
        return sides[self._turns % 4], sides[(self._turns + 1) % 4]

    def size(self, position: int) -> float:
        matrix, index = raw.FS_MATRIX(), self._at(position)
        raw.FPDFText_GetMatrix(self._page, index, byref(matrix))
        scale = abs(complex(matrix.c, matrix.d))
        return float(raw.FPDFText_GetFontSize(self._page, index) * scale) or 10.0

    def with_scripts(self, start: int, end: int) -> str:
        """A line in which no number is fused with its power, index or note."""
        pieces, done = list[str](), start
        for found in islice(_BESIDE_DIGIT.finditer(self.text, start, end), self._checks_left):
            at, self._checks_left = found.start(), self._checks_left - 1
            if abs(rise := self.place(at)[1] - self.place(at - 1)[1]) > 1:
                growth = self.size(at) / self.size(at - 1)
                if growth < 0.9 or (growth > 1.1 and rise < 0):
                    pieces += self.text[done:at], " " if growth > 1 else "^" if rise > 0 else "_"
                    done = at
        return "".join([*pieces, self.text[done:end]])

    def _at(self, position: int) -> int:
        position += bisect_left(self._wide, position)
        return int(raw.FPDFText_GetCharIndexFromTextIndex(self._page, position))


def _is_language(text: str) -> bool:
    """TeX's old bitmap fonts have no map either, but number their glyphs as ASCII does."""
    return text.count(" ") > len(text) / 20 and identify_language(text).confidence > 0.6


def _cleaned(text: str) -> str:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return " ".join(_NO_CHARACTER.sub("", text).replace("\xad", "").split())
