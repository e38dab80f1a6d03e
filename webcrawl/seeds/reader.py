"""The seeds that the `seeds` option names, streamed from its words and files."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO

from webcrawl.model import CrawlError
from webcrawl.seeds.address import Seed
from webcrawl.seeds.formats import check_content
from webcrawl.seeds.listing import BadLine, Listing, Refused, seed_or_bad_line
from webcrawl.seeds.rows import cell_text
from webcrawl.seeds.sources import Word, describe, refuse_missing_files, split_sources
from webcrawl.seeds.wrappers import head_of, unwrapped

__all__ = [
    "BadLine",
    "Seed",
    "count_entries",
    "naming",
    "read_seeds",
    "read_url_list",
    "seed_files",
]

_CHECKS_KEPT = 4096
_SITEMAP_INDEX = re.compile(rb"<(?:\w+:)?sitemapindex[\s>]", re.IGNORECASE)
_STEP = 256  # results between two looks at whether the file has changed

_Stamp = tuple[int, int]  # size, and time of the last change


def seed_files(value: str) -> list[Path]:
    """The existing files that the option names."""
    return [source for source in split_sources(value) if isinstance(source, Path)]


def read_seeds(value: str) -> Iterator[Seed | BadLine]:
    """Seeds and bad lines in order.

    The call checks each file to its end, and raises CrawlError if a source is unusable. So does
    the iterator if a file changes.
    """
    sources = split_sources(value)
    refuse_missing_files(value, sources)
    if not sources:
        raise CrawlError("no seeds: give URLs, domains or a seed file")
    words = {
        word: seed_or_bad_line(word.number, cell_text(word.text))
        for word in sources
        if isinstance(word, Word)
    }
    bad_words = [word for word in words.values() if isinstance(word, BadLine)]
    if len(bad_words) == len(sources):
        raise CrawlError(f"no usable seed: {bad_words[0].text}: {bad_words[0].problem}")
    return chain.from_iterable(
        [
            _read_file(source, *_checked(source)) if isinstance(source, Path) else [words[source]]
            for source in sources
        ]
    )


def read_url_list(path: Path, kind: str = "URL list") -> Iterator[Seed | BadLine]:
    """A file of pages, in any form that a seed file can have. Raises as `read_seeds` does."""
    checked = _checked(path, kind)
    with naming(path, kind), unwrapped(path) as stream:
        if _SITEMAP_INDEX.search(head_of(stream)):
            raise Refused("is a sitemap index; give the sitemaps that it names")
    return _read_file(path, *checked, kind)


def count_entries(path: Path) -> int:
    """About how many seeds and bad lines the file gives. Raises CrawlError if it is unusable."""
    return _checked(path)[1].entries


def _checked(path: Path, kind: str = "seed file") -> tuple[_Stamp, Listing[IO[bytes]]]:
    with naming(path, kind):
        stamp = _stamp(path)
        return stamp, _check(path.absolute(), stamp)


@lru_cache(_CHECKS_KEPT)
def _check(path: Path, _: _Stamp) -> Listing[IO[bytes]]:
    with unwrapped(path) as stream:
        return check_content(stream)


def _read_file(
    path: Path, stamp: _Stamp, listing: Listing[IO[bytes]], kind: str = "seed file"
) -> Iterator[Seed | BadLine]:
    with naming(path, kind), unwrapped(path) as stream:
        results = listing.read(stream)
        while True:
            step = list(islice(results, _STEP))
            if _stamp(path) != stamp:  # before the step is given: it may end in half a URL
                raise Refused("changed while it was read")
            if not step:
                return
            yield from step


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError as error:
        raise Refused(f"can't be read: {str(error.strerror).lower()}") from None
    if stat.S_ISDIR(status.st_mode):
        raise Refused("is a directory; name a file in it")
    if not stat.S_ISREG(status.st_mode):
        raise Refused("is a pipe or device; save the seeds in a file")
    return status.st_size, status.st_mtime_ns


@contextmanager
def naming(path: Path, kind: str = "seed file") -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise CrawlError(f"{describe(path, kind)} {refusal}") from None
