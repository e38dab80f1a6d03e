"""Sitemaps in every form that sites serve: XML, indexes, RSS, Atom and lists of URLs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import chain
from typing import NamedTuple

from webcrawl.extract.sitemap_text import MAX_SITEMAP_BYTES, SitemapTooLarge, text_pieces
from webcrawl.extract.sitemap_xml import WrittenEntry, xml_entries

__all__ = ["MAX_SITEMAP_BYTES", "Entry", "SitemapTooLarge", "looks_like_sitemap", "read_sitemap"]

MAX_SITEMAP_ENTRIES = 500_000  # the protocol allows 50,000
MAX_SITEMAP_TOKENS = 5_000_000  # tags and entities, or lines: bounds the time that junk can take
MAX_LOCATION_CHARS = 8192  # the protocol allows 2,048; a longer entry is skipped

_MAX_DATE_CHARS = 64
_SNIFFED_BYTES = 256 * 1024
_SNIFFED_CHARS = 16 * 1024
_SNIFFED_LINES = 20
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_START_TAG = re.compile(r"<(?:[\w.-]++:)?([A-Za-z][\w.-]*+)[\s/>]")
_ROOTS = frozenset({"urlset", "sitemapindex", "rss", "feed"})
_WARNING_TAGS = frozenset({"br", "b"})  # PHP prints its warnings above the document
_RSS_1_NAMESPACE = "purl.org/rss/1.0"
_URL_LINE = re.compile(r"(?:(?:https?|ftp):)?//[^\s/<>][^\t<>]*", re.IGNORECASE)
_YEAR_OR_MONTH = re.compile(r"\d{4}(?:-\d\d)?")


class Entry(NamedTuple):
    """A URL that a sitemap lists."""

    location: str  # as written, with entities decoded
    lastmod: float | None  # Unix time
    is_sitemap: bool  # an index's child


def read_sitemap(body: bytes) -> Iterator[Entry]:
    """The entries in order. Past a limit, raises SitemapTooLarge after those before it."""
    pieces = text_pieces(body)
    head = next((piece for piece in pieces if piece.strip()), "")
    pieces = chain([head], pieces)
    if head.lstrip().startswith("<") or _has_sitemap_root(head):
        written = xml_entries(_counted(pieces, "<&"))
    else:
        written = _listed_entries(_counted(pieces, "\r\n"))
    count = 0
    for location, date, is_sitemap in written:
        if 0 < len(location) <= MAX_LOCATION_CHARS:
            count += 1
            if count > MAX_SITEMAP_ENTRIES:
                raise SitemapTooLarge(f"the sitemap has more than {MAX_SITEMAP_ENTRIES:,} entries")
            yield Entry(location, _unix_time(date) if date else None, is_sitemap)


def looks_like_sitemap(body: bytes) -> bool:
    """Whether the first bytes are those of a sitemap, a feed or a list of URLs."""
    head = ""
    with suppress(SitemapTooLarge):
        for piece in text_pieces(body, _SNIFFED_BYTES):
            if len(head := head + piece) >= _SNIFFED_CHARS:
                break
    return _has_sitemap_root(head) or (not head.lstrip().startswith("<") and _is_url_list(head))


def _has_sitemap_root(head: str) -> bool:
    for tag in _START_TAG.finditer(_COMMENT.sub("", head) if "<!--" in head else head):
        name = tag[1].lower()
        if name not in _WARNING_TAGS:
            return name in _ROOTS or (name == "rdf" and _RSS_1_NAMESPACE in head)
    return False


def _is_url_list(head: str) -> bool:
    lines = [line for line in map(str.strip, head.splitlines()) if line and line[0] != "#"]
    sample = lines[:_SNIFFED_LINES]
    # A scheme is needed here: a script's comments start with `//` too.
    urls = [line for line in sample if line[0] != "/" and _URL_LINE.fullmatch(line)]
    return sum(" " not in url for url in urls) * 2 > len(sample)


def _listed_entries(pieces: Iterator[str]) -> Iterator[WrittenEntry]:
    unfinished = ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).replace("\r", "\n").split("\n")
        unfinished = unfinished[: 2 * MAX_LOCATION_CHARS]  # still too long to be kept
        for line in map(str.strip, lines):
            if _URL_LINE.fullmatch(line):
                yield WrittenEntry(line, "", False)


def _counted(pieces: Iterator[str], token_starts: str) -> Iterator[str]:
    tokens = 0
    for piece in pieces:
        tokens += sum(map(piece.count, token_starts))
        if tokens > MAX_SITEMAP_TOKENS:
            raise SitemapTooLarge(f"the sitemap has more than {MAX_SITEMAP_TOKENS:,} tags or lines")
        yield piece


def _unix_time(text: str) -> float | None:
    """A W3C or RFC 822 date. One without a zone is taken as UTC."""
    text = text.strip()
    if len(text) > _MAX_DATE_CHARS:
        return None
    if _YEAR_OR_MONTH.fullmatch(text):
        text = f"{text}-01-01"[:10]
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            moment = parse(text)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError, IndexError):
            continue
    return None
