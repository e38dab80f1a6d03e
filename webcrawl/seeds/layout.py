"""Decide from a sample of lines how a seed file's cells are separated, and which holds seeds."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.lines import Line
from webcrawl.seeds.rows import SPACES, WHOLE_LINE, cell_text, read_rows, without_comment

LAST_COLUMN = -1

_SEPARATORS = ("\t", ",", ";", "|", SPACES)
_MAX_COLUMNS = 500
_NAME_WEIGHT = 0.4  # `Booking.com` is more likely a company's name than `booking.com` is
_HEADING_WORDS = frozenset(
    {"address", "addresses", "domain", "domains", "homepage", "host", "hostname", "hosts", "href"}
    | {"link", "links", "origin", "seed", "seeds", "site", "sites", "uri", "url", "urls", "web"}
    | {"website", "websites", "www", "account", "business", "company", "customer", "email"}
    | {"home", "id", "name", "org", "organisation", "organization", "page", "root", "user"}
)
_WORD_BREAK = re.compile(r"[\s._-]+")
_QUOTE_AT_SEPARATOR = re.compile(r'"[,;|]|[,;|]"')
_NUMBER_OR_EMPTY = re.compile(r"(?:[-+]?\d[\d.,]*+(?:[eE][-+]?\d++)?%?)?")
_PAGE_ENDING = re.compile(r"(?:/|\.(?:html?|php|aspx?|jsp|pdf|xml))\Z", re.IGNORECASE)
_CELL_START = re.compile(r"""\Z|[\s"A-Z]|https?://|www\.|\d{4}-\d\d-\d\d|[^\s/@]++@""")


class Layout(NamedTuple):
    """How a seed file's lines split into cells, and which cell holds the seed."""

    separator: str
    column: int = 0
    width: int = 1  # cells in a usual row
    rival: int | None = None  # another column that holds seeds too


class _Reading(NamedTuple):
    """The sample as one separator splits it."""

    layout: Layout
    seeds: int
    rows: list[list[str]]  # those with a seed in the column
    heading: list[str] | None  # the row above the first of them

    @property
    def names_columns(self) -> bool:
        cells = map(cell_text, self.heading or [])
        return self.layout.separator != SPACES and any(map(is_heading, cells))

    @property
    def merit(self) -> tuple[bool, int, int]:
        """A wrong separator can find as many seeds, but no header, and rows of uneven length."""
        even_rows = sum(len(cells) == self.layout.width for cells in self.rows)
        return self.names_columns and len(self.heading or []) > 1, self.seeds, even_rows


def choose_layout(sample: list[Line], known_separator: str | None = None) -> Layout | None:
    """None if no way of splitting the sample finds a seed."""
    if known_separator:
        known = _read(sample, known_separator)
        return known.layout if known else None
    whole = _read(sample, WHOLE_LINE)
    tables = [
        reading
        for separator in _SEPARATORS
        if any(separator in text for _, text in sample)
        and (reading := _read(sample, separator))
        and _is_table(reading, whole)
    ]
    best = max(tables, key=lambda table: table.merit, default=whole)
    return best.layout if best else None


def is_heading(text: str) -> bool:
    """Whether a cell names a column. Some that do, such as `company.website`, are valid hosts."""
    words = _WORD_BREAK.split(text.lower())
    if "." in text and (words[0] == "www" or words[-1] == "org"):
        return False
    return _HEADING_WORDS.issuperset(words)


def weight_of(seed: Seed, text: str) -> float:
    """How much the seed, written as `text`, counts for its column."""
    return _NAME_WEIGHT if seed.bare and text[0].isupper() else 1


def _read(sample: list[Line], separator: str) -> _Reading | None:
    rows = [cells for _, cells in read_rows(sample, separator)]
    columns: dict[int, dict[int, Seed]] = defaultdict(dict)  # by column, then by row
    weights: dict[int, float] = defaultdict(float)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells[:_MAX_COLUMNS]):
            text = cell_text(without_comment(cell.strip()))
            seed = parse_seed(text)
            if isinstance(seed, str) or (seed.bare and is_heading(text)):
                continue
            if '"' in text and _QUOTE_AT_SEPARATOR.search(text):
                continue  # several cells, or a part of one
            # Names with spaces in them shift a last column about.
            is_last = separator == SPACES and 0 < column == len(cells) - 1
            place = LAST_COLUMN if is_last else column
            columns[place][row] = seed
            weights[place] += weight_of(seed, text)
    if not columns:
        return None
    # Of equals the first: a stray separator shifts a row's seed to the right.
    column = max(sorted(weights), key=weights.__getitem__)
    seeds = columns[column]
    rivals = (
        other
        for other, weight in weights.items()
        if other != column and weight * 2 >= weights[column] and _competes(columns[other], seeds)
    )
    seed_rows = [rows[row] for row in seeds]
    heading = rows[min(seeds) - 1] if min(seeds) else None
    width = Counter(map(len, seed_rows)).most_common(1)[0][0]
    if heading and 1 < len(heading) == column + 1:
        width = len(heading)
    layout = Layout(separator, column, width, next(rivals, None))
    return _Reading(layout, len(seeds), seed_rows, heading)


def _competes(other: dict[int, Seed], seeds: dict[int, Seed]) -> bool:
    """A copy of the column is no rival, nor are the few rows that a stray separator shifted."""
    shared = other.keys() & seeds.keys()
    if not shared:
        return len(other) > 1
    return sum(other[row].url != seeds[row].url for row in shared) * 2 >= len(shared)


def _is_table(split: _Reading, whole: _Reading | None) -> bool:
    """Whether the separator parts cells, rather than being a character in a list of URLs."""
    if whole is None:
        return True
    separator = split.layout.separator
    parted = [cells for cells in split.rows if len(cells) > 1]
    heading = split.heading or []
    if split.names_columns and len(heading) > 1:
        return split.seeds * 2 > whole.seeds
    if split.seeds < whole.seeds or (split.names_columns and split.seeds == whole.seeds):
        return False
    if len(parted) * 2 <= split.seeds:
        return False
    if split.seeds > whole.seeds or (separator != SPACES and len(heading) == split.layout.width):
        return True
    is_even = len(parted) * 10 >= split.seeds * 9
    return sum(_looks_parted(cells, is_even) for cells in parted) * 2 >= len(parted)


def _looks_parted(cells: list[str], is_even: bool) -> bool:
    """Whether a URL seems to end where the separator stands, though it could go on.

    The weaker signs count only if nearly every row has the separator.
    """
    url, after = cells[:2]
    if after.startswith(("http://", "https://")):
        return "?" not in url
    if "?" in url or "=" in after:
        return " " in after
    if _PAGE_ENDING.search(url):
        return True
    if _PAGE_ENDING.search(after):
        return False
    is_cell = _CELL_START.match(after) or all(map(_NUMBER_OR_EMPTY.fullmatch, cells[1:]))
    return " " in after or not after or (is_even and bool(is_cell))
