"""Real pages for the text benchmarks and tests."""

import hashlib
import json
import lzma
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

DATA_VARIABLE = "WEBCRAWL_TEST_DATA"
NO_DATA = f"set {DATA_VARIABLE} to the folder that holds pages.jsonl.xz"


@dataclass(frozen=True)
class Page:
    id: str
    url: str
    type: str
    html: str
    main_text: str

    @property
    def is_held_out(self) -> bool:
        """Nothing is tuned on this quarter of the pages, so that it can judge the rest."""
        return hashlib.sha256(self.id.encode()).digest()[0] % 4 == 1


@dataclass(frozen=True)
class SnippetPage:
    """A page with a few strings that its main text must hold, and a few that it must not."""

    id: str
    url: str
    html: str
    wanted: list[str]
    unwanted: list[str]

    @property
    def is_held_out(self) -> bool:
        return hashlib.sha256(self.id.encode()).digest()[1] % 4 == 1


def pages_file() -> Path | None:
    folder = os.environ.get(DATA_VARIABLE)
    return Path(folder, "pages.jsonl.xz") if folder else None


def labelled_pages(*, with_more: bool = False) -> Iterator[Page]:
    for name in ("pages", "more-pages") if with_more else ("pages",):
        for row in _rows(name):
            yield Page(str(row["id"]), row["url"], row["type"], row["html"], row["main_text"] or "")


def snippet_pages() -> Iterator[SnippetPage]:
    for row in _rows("snippets"):
        wanted, unwanted = ([one_line(s) for s in row[key]] for key in ("with", "without"))
        yield SnippetPage(row["id"], row["url"], row["html"], wanted, unwanted)


def _rows(name: str) -> Iterator[dict]:
    if (path := pages_file()) is None:
        raise SystemExit(NO_DATA)
    with lzma.open(path.with_name(f"{name}.jsonl.xz"), "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def one_line(text: str) -> str:
    return " ".join(text.split())


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def f1(found: str, expected: str) -> float:
    """The data set's own score: F1 between the two bags of words."""
    ours, theirs = Counter(words(found)), Counter(words(expected))
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


def snippet_f1(results: Iterable[tuple[str, SnippetPage]]) -> float:
    """One F1 over the strings of all pages."""
    right = wrong = 0
    for text, page in results:
        text = one_line(text)
        found = sum(snippet in text for snippet in page.wanted)
        right += found
        wrong += len(page.wanted) - found + sum(snippet in text for snippet in page.unwanted)
    return 2 * right / (2 * right + wrong)
