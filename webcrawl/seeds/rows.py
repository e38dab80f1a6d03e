"""Split a seed file's lines into cells. Unlike in `csv`, a stray quote spoils only its line."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from webcrawl.seeds.lines import MAX_LINE_CHARS, Line

WHOLE_LINE = ""
SPACES = " "

_MAX_LINES_IN_CELL = 100
_PADDING = " \t\n\x0b\x0c\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202a\u202c\u202f\u3000\ufeff"
_WRAPPERS = {'"': '"', "'": "'", "`": "`", "<": ">", "“": "”", "‘": "’"}
# A spreadsheet's error value, such as `#N/A`, starts a row and not a comment.
# A Markdown fence comes along when a list is pasted.
_COMMENT = re.compile(r'"?(?:#(?!N/A|[A-Z/0]++[!?])|//)|```\w*+\s*+\Z')
_TRAILING_COMMENT = re.compile(r"\s(?:#|//\s).*")

Row = tuple[int, list[str]]


def read_rows(lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """Each row with its first line's number, less comments and empty rows. Cells keep padding.

    A line that is too long gives a row with no cells.
    """
    source = iter(lines)
    ahead: deque[Line] = deque()
    blank = _PADDING + ',;|"'
    while line := ahead.popleft() if ahead else next(source, None):
        number, text = line
        start = text.lstrip(_PADDING)
        if not start.strip(blank) or (start[0] in '#/"`' and _COMMENT.match(start)):
            continue
        if len(text) > MAX_LINE_CHARS:
            yield number, []
        elif separator == WHOLE_LINE:
            yield number, [without_comment(start)]
        elif separator == SPACES:
            yield number, without_comment(start).split()
        elif '"' not in text:
            yield number, text.split(separator)
        else:
            cells = _quoted_cells(text, separator)
            if cells is None and text.count('"') % 2:
                ahead.extend(islice(source, _MAX_LINES_IN_CELL - len(ahead)))
                cells = _cells_across_lines(text, ahead, separator)
            yield number, cells or [cell.strip('" ') for cell in text.split(separator)]


def cell_text(cell: str) -> str:
    """A cell less its padding, and the quotes or brackets around it."""
    cell = cell.strip(_PADDING)
    if len(cell) > 1 and _WRAPPERS.get(cell[0]) == cell[-1]:
        return cell[1:-1].strip(_PADDING)
    return cell


def without_comment(text: str) -> str:
    return _TRAILING_COMMENT.sub("", text) if " " in text or "\t" in text else text


def _quoted_cells(text: str, separator: str) -> list[str] | None:
    text = text.rstrip(" ")
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def _cells_across_lines(text: str, ahead: deque[Line], separator: str) -> list[str] | None:
    """Close an open quote with the lines ahead, and use them up if that gives a proper row."""
    last = next((i for i, (_, line) in enumerate(ahead) if line.count('"') % 2), None)
    if last is None:
        return None
    joined = "\n".join([text, *(line for _, line in islice(ahead, last + 1))])
    cells = _quoted_cells(joined, separator)
    if cells:
        for _ in range(last + 1):
            ahead.popleft()
    return cells
