"""The seeds of a list or a table: one column, less its titles and header."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.layout import LAST_COLUMN, Layout, choose_layout, is_heading
from webcrawl.seeds.lines import MAX_LINE_CHARS, Line, count_lines, read_lines
from webcrawl.seeds.listing import BadLine, Listing, Refused, named
from webcrawl.seeds.quoting import shown
from webcrawl.seeds.rows import SPACES, WHOLE_LINE, cell_text, read_rows, without_comment

_SAMPLE_LINES = 1000
_SAMPLE_CHARS = 256 * 1024
_MAX_TITLE_ROWS = 10
_MEANT_AS_SEED = re.compile(r"\S*(?::/|//|@)|[^\s.]*+\.[^\s]++\Z")
_YAML_FIELD = re.compile(r"\s*+(?:- ++)?([\w-]++): ++(\S++)\s*+")
# A list in YAML, Python or JavaScript: split as a row, it would leave brackets on its URLs.
_CODED_LIST = re.compile(
    r"""[\w .]++[:=]\s*+[\[({][\s"']*+[\w.-]+(?:://|\.\w++["',])"""
    r"""|[\w .]*+[:=(]?\s*+[\[{]++\s*+["'].*://"""
)


def check_table(text: TextIO) -> Listing[TextIO]:
    entries = count_lines(text)
    layout = find_layout(read_lines(text))
    if not layout:
        results = read_table(read_lines(text), Layout(WHOLE_LINE))
        bad = next((result for result in results if isinstance(result, BadLine)), None)
        cause = f"line {bad.number}: {bad.problem}" if bad else "no line holds a URL or domain"
        raise Refused(f"has no usable seed: {cause}")
    if layout.separator != "\t":
        _refuse_code(_next_sample(read_lines(text)))
    return Listing(entries, lambda text: read_table(read_lines(text), layout))


def find_layout(lines: Iterator[Line], separator: str | None = None) -> Layout | None:
    """The layout of the first sample that holds a seed."""
    layout = None
    while not layout and (sample := _next_sample(lines)):
        layout = choose_layout(sample, separator)
    if layout and layout.rival is not None:
        left, right = sorted((layout.column, layout.rival))
        first, second = (right + 1, "the last") if left == LAST_COLUMN else (left + 1, right + 1)
        raise Refused(
            f"has two columns of URLs ({first} and {second}); keep one, with one seed on each line"
        )
    return layout


def read_table(lines: Iterable[Line], layout: Layout) -> Iterator[Seed | BadLine]:
    title_rows_left = _MAX_TITLE_ROWS
    heading = None
    for number, cells in read_rows(lines, layout.separator):
        if not cells:
            yield BadLine(number, "", f"longer than {MAX_LINE_CHARS:,} characters")
            continue
        text = _seed_cell(cells, layout)
        if text == heading:  # joined files repeat it
            continue
        if title_rows_left and is_heading(text):
            heading = text
            title_rows_left = title_rows_left if len(cells) < layout.width else 0
            continue
        seed = parse_seed(text)
        if isinstance(seed, str):
            seed = _misplaced_seed(cells, layout) or seed
        if isinstance(seed, Seed):
            title_rows_left = 0
            yield seed
        elif title_rows_left and _is_title(text, cells):
            title_rows_left -= 1
        else:
            # Other cells are not shown, as one may be a password.
            problem = seed if text else "no URL or domain in this row"
            yield BadLine(number, shown(text or cell_text(cells[0])), problem)


def _next_sample(lines: Iterator[Line]) -> list[Line]:
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        size += len(line[1])
        if size > _SAMPLE_CHARS:
            break
    return sample


def _refuse_code(sample: list[Line]) -> None:
    """YAML and source code can pass for a table, and would give wrong seeds."""
    keys = []
    for number, line in sample:
        if _CODED_LIST.match(line):
            raise Refused(f"has a list in brackets on line {number}; put each seed on its own line")
        field = _YAML_FIELD.fullmatch(line)
        if field and isinstance(parse_seed(cell_text(field[2])), Seed):
            keys.append(field[1])
    if 1 < len(set(keys)) < len(keys):  # with no key repeated, the keys are the sites' names
        raise Refused(f"has several fields of URLs ({named(dict.fromkeys(keys))}); keep one")


def _seed_cell(cells: list[str], layout: Layout) -> str:
    if layout.column >= len(cells):
        return ""
    cell = cells[layout.column]
    if len(cells) > layout.width == layout.column + 1 and layout.separator in (",", ";", "|"):
        # In the last column, a separator with no space after it is part of an unquoted URL.
        whole = layout.separator.join(cells[layout.column :]).rstrip(layout.separator)
        if "/" in cell and " " not in whole.strip() and isinstance(parse_seed(cell.strip()), Seed):
            cell = whole
    return cell_text(without_comment(cell.strip()))


def _misplaced_seed(cells: list[str], layout: Layout) -> Seed | None:
    """The seed of a row that has too many or too few separators."""
    if layout.separator == WHOLE_LINE:
        candidates = [cells[0].rstrip(",;| \t")]
    elif len(cells) > layout.width:
        candidates = cells[layout.column + 1 :][: len(cells) - layout.width]
    elif len(cells) == 1 or layout.separator == SPACES:
        candidates = cells
    else:
        return None
    texts = [text for text in map(cell_text, candidates) if not is_heading(text)]
    seeds = [seed for seed in map(parse_seed, texts) if isinstance(seed, Seed)]
    return seeds[0] if len(seeds) == 1 else None


def _is_title(text: str, cells: list[str]) -> bool:
    """Above the first seed, only a ranked row or an attempt at an address is worth reporting."""
    return not _MEANT_AS_SEED.match(text) and not cell_text(cells[0]).isdigit()
