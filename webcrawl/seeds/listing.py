"""What the reader of each format gives: seeds and bad lines, or the reason for a refusal."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.quoting import shown

_MAX_NAMES = 5

Content = TypeVar("Content")


class BadLine(NamedTuple):
    """A line or word that gave no seed, to be reported to the user."""

    number: int  # of the line, row or entry in its file, or of the word in the option
    text: str  # safe to show
    problem: str


class Listing(NamedTuple, Generic[Content]):
    """A file that was checked to its end, and the way to read it when it is opened again."""

    entries: int  # about as many as `read` gives
    read: Callable[[Content], Iterator[Seed | BadLine]]


class Refused(Exception):
    """A file is not understood. The message goes on from the file's name."""


def seed_or_bad_line(number: int, text: str) -> Seed | BadLine:
    seed = parse_seed(text)
    return seed if isinstance(seed, Seed) else BadLine(number, shown(text), seed)


def named(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    names = list(names)
    return ", ".join(map(shown, names[:_MAX_NAMES])) + (", ..." if names[_MAX_NAMES:] else "")
