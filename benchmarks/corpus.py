"""Real pages for the text benchmarks and tests."""

import hashlib
import json
import lzma
import os
import re
from collections import Counter
from collections.abc import Iterator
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
    def half(self) -> str:
        """Rules are tuned on one half, so that the other can judge them."""
        return "reported" if hashlib.sha256(self.id.encode()).digest()[0] % 2 else "tuning"


def pages_file() -> Path | None:
    folder = os.environ.get(DATA_VARIABLE)
    return Path(folder, "pages.jsonl.xz") if folder else None


def labelled_pages() -> Iterator[Page]:
    path = pages_file()
    if path is None:
        raise SystemExit(NO_DATA)
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            yield Page(str(row["id"]), row["url"], row["type"], row["html"], row["main_text"] or "")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def f1(found: str, expected: str) -> float:
    """The data set's own score: F1 between the two bags of words."""
    ours, theirs = Counter(words(found)), Counter(words(expected))
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0
