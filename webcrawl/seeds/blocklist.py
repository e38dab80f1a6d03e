"""The hosts in a blocklist: in the forms that public lists have, or in any form of seed file."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from webcrawl.policy.urls import host_of, path_of
from webcrawl.seeds.address import Seed
from webcrawl.seeds.lines import read_lines, text_encoding
from webcrawl.seeds.listing import BadLine, seed_or_bad_line
from webcrawl.seeds.reader import naming, read_url_list
from webcrawl.seeds.rows import cell_text, without_comment
from webcrawl.seeds.wrappers import unwrapped

_KIND = "blocklist"
_NAME = r"[a-z0-9_-]++(?:\.[a-z0-9_-]++)+"
# One domain, bare or as Adblock or Squid writes it; or the names in a line of a hosts file.
_ENTRY = re.compile(
    rf"\s*(?:(?:\|\||\*?\.)?({_NAME})(?:\.|\^)?|(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+([^#]+?))"
    r"\s*(?:(?<=\s)#.*)?"
)
_NO_ENTRY = re.compile(r"\s*(?:[#!]|\[adblock|$)")
_SAMPLE_LINES = 200


def read_blocklist(path: Path) -> Iterator[str | BadLine]:
    """Raises CrawlError if the file is unusable."""
    with naming(path, _KIND), unwrapped(path) as stream:
        text = io.TextIOWrapper(stream, text_encoding(stream), "replace")

        def entries() -> Iterator[tuple[int, str]]:
            lines = ((number, line.lower()) for number, line in read_lines(text))
            return (line for line in lines if not _NO_ENTRY.match(line[1]))

        sample = [bool(_ENTRY.fullmatch(line)) for _, line in islice(entries(), _SAMPLE_LINES)]
        if sum(sample) > len(sample) / 2:  # this is many times as fast as reading seeds
            for number, line in entries():
                yield from _hosts_in(number, line)
            return
    for number, seed in enumerate(read_url_list(path, _KIND), 1):
        yield _whole_host(number, seed)


def _hosts_in(number: int, line: str) -> list[str | BadLine]:
    if not (entry := _ENTRY.fullmatch(line)):
        return [_whole_host(number, seed_or_bad_line(number, cell_text(without_comment(line))))]
    if entry[1]:
        return [entry[1]]
    return [name for name in entry[2].split() if "." in name and name != "0.0.0.0"]


def _whole_host(number: int, seed: Seed | BadLine) -> str | BadLine:
    if isinstance(seed, BadLine):
        return seed
    if path_of(seed.url) != "/":
        return BadLine(number, seed.url, "a page, and a list blocks only whole hosts")
    return host_of(seed.url)
