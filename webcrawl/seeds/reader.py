"""The seeds that the `seeds` option names, streamed from its words and files."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from webcrawl.model import CrawlError
from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.layout import LAST_COLUMN, Layout, choose_layout, is_heading
from webcrawl.seeds.lines import MAX_LINE_CHARS, DamagedFile, Line, read_lines
from webcrawl.seeds.quoting import shown
from webcrawl.seeds.rows import SPACES, WHOLE_LINE, cell_text, read_rows, without_comment
from webcrawl.seeds.sources import Word, describe, refuse_missing_files, split_sources

__all__ = ["BadLine", "Seed", "count_entries", "read_seeds", "seed_files"]

_SAMPLE_LINES = 1000
_SAMPLE_CHARS = 256 * 1024
_MAX_TITLE_ROWS = 10
_MEANT_AS_SEED = re.compile(r"\S*(?::/|//|@)|[^\s.]*+\.[^\s]++\Z")


class BadLine(NamedTuple):
    """A line or word that gave no seed, to be reported to the user."""

    number: int  # of the line in its file, or of the word in the option
    text: str  # safe to show
    problem: str


def seed_files(value: str) -> list[Path]:
    """The existing files that the option names."""
    return [source for source in split_sources(value) if isinstance(source, Path)]


def read_seeds(value: str) -> Iterator[Seed | BadLine]:
    """Seeds and bad lines in order. The call itself raises CrawlError if a source is unusable."""
    sources = split_sources(value)
    refuse_missing_files(value, sources)
    if not sources:
        raise CrawlError("no seeds: give URLs, domains or a seed file")
    words = {source: _read_word(source) for source in sources if isinstance(source, Word)}
    bad_words = [word for word in words.values() if isinstance(word, BadLine)]
    if len(bad_words) == len(sources):
        raise CrawlError(f"no usable seed: {bad_words[0].text}: {bad_words[0].problem}")
    return chain.from_iterable(
        [
            _read_file(source, _inspect(source)) if isinstance(source, Path) else [words[source]]
            for source in sources
        ]
    )


def _read_word(word: Word) -> Seed | BadLine:
    seed = parse_seed(cell_text(word.text))
    return seed if isinstance(seed, Seed) else BadLine(word.number, shown(word.text), seed)


def _inspect(path: Path) -> Layout:
    """The file's layout, from the first sample of it that holds a seed."""
    layout = None
    with closing(read_lines(path)) as lines:
        while not layout and (sample := _next_sample(lines)):
            layout = choose_layout(sample)
    if not layout:
        raise CrawlError(f"{describe(path)} has no usable seed: {_why_no_seed(path)}")
    if layout.rival is not None:
        left, right = sorted((layout.column, layout.rival))
        first, second = (right + 1, "the last") if left == LAST_COLUMN else (left + 1, right + 1)
        raise CrawlError(
            f"{describe(path)} has two columns of URLs ({first} and {second}); "
            "keep one, with one seed on each line"
        )
    return layout


def _next_sample(lines: Iterator[Line]) -> list[Line]:
    sample, size = [], 0
    with suppress(DamagedFile):  # reported in its place when the file is read
        for line in islice(lines, _SAMPLE_LINES):
            sample.append(line)
            size += len(line[1])
            if size > _SAMPLE_CHARS:
                break
    return sample


def _why_no_seed(path: Path) -> str:
    for result in _read_file(path, Layout(WHOLE_LINE)):
        if isinstance(result, BadLine):
            return f"line {result.number}: {result.problem}"
    return "no line holds a URL or domain"


def _read_file(path: Path, layout: Layout) -> Iterator[Seed | BadLine]:
    title_rows_left = _MAX_TITLE_ROWS
    heading = None
    try:
        for number, cells in read_rows(read_lines(path), layout.separator):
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
    except DamagedFile as damage:
        number, problem = damage.args
        yield BadLine(number, "", f"the file {problem}")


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


def count_entries(path: Path) -> int:
    """About how many seeds and bad lines the file gives."""
    with suppress(DamagedFile):
        return sum(1 for _, text in read_lines(path) if text.strip())
    return 0
