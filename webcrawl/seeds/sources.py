"""Tell the files from the URLs and domains in the `seeds` option."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from webcrawl.model import CrawlError
from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.quoting import shown

_MAX_WORDS_IN_PATH = 12
_MAX_SHOWN_PATH_CHARS = 400
_PATH_LIKE = re.compile(r"[^:@]*(?:[/\\][^:@]*+|\.[A-Za-z]\w*+)")
_COMMA_BEFORE_URL = re.compile(r"[,;](?=https?://|\Z)")


class Word(NamedTuple):
    """A part of the `seeds` option that names no file, and so may be a URL or domain."""

    number: int  # the word's place in the option, from 1
    text: str


def split_sources(value: str) -> list[Path | Word]:
    """The files that exist, and every other word, in order."""
    whole = _existing(value) or _existing(value.strip())
    if whole and not _is_named_after_a_site(whole, value.strip()):
        return [whole]
    spans = [word.span() for word in re.finditer(r"\S+", value)]
    sources: list[Path | Word] = []
    index = 0
    while index < len(spans):
        path, length = _leading_path(value, spans[index : index + _MAX_WORDS_IN_PATH])
        if path:
            sources.append(path)
        else:
            start, end = spans[index]
            sources.extend(Word(index + 1, text) for text in _split_at_commas(value[start:end]))
        index += length
    return sources


def refuse_missing_files(value: str, sources: list[Path | Word]) -> None:
    """A mistyped file name stops the crawl: as one bad line among good ones it would be missed."""
    others = [s.text for s in sources if isinstance(s, Word) and not _is_seed(s.text)]
    missing = [text for text in others if not {":", "@"} & set(text) and _PATH_LIKE.fullmatch(text)]
    is_one_path = len(others) == len(sources) and not {":", "@"} & set(value)
    if is_one_path and (missing or (len(others) == 1 and others[0][0].isalpha())):
        missing = [value.strip()]  # perhaps with spaces
    if missing:
        name = shown(missing[0], _MAX_SHOWN_PATH_CHARS)
        raise CrawlError(f"seed file not found: {name} (if it is a host, put http:// before it)")


def describe(path: Path, kind: str) -> str:
    return f"{kind} {shown(str(path), _MAX_SHOWN_PATH_CHARS)}"


def _leading_path(value: str, spans: list[tuple[int, int]]) -> tuple[Path | None, int]:
    """The path that the first few words spell, and how many words were used."""
    start, end = spans[0]
    for length in range(len(spans), 1, -1):
        if path := _existing(value[start : spans[length - 1][1]]):
            return path, length
    path = _existing(value[start:end])
    return None if path and _is_named_after_a_site(path, value[start:end]) else path, 1


def _is_named_after_a_site(path: Path, text: str) -> bool:
    """Such a folder is usually the output of crawling it."""
    return not os.path.isfile(path) and _is_seed(text)  # noqa: PTH113 (`Path.is_file` may raise)


def _existing(text: str) -> Path | None:
    if not text or "://" in text:
        return None
    try:
        path = Path(text).expanduser()
        path.stat()
    except PermissionError:
        return None if _is_seed(text) else Path(text)  # opening it will name the cause
    except (OSError, ValueError, RuntimeError):
        return None
    return path


def _split_at_commas(word: str) -> list[str]:
    """`a.org,b.org` is two seeds, though a comma inside a URL is part of it."""
    if "?" in word:
        return [word]
    parts = _COMMA_BEFORE_URL.split(word) if _is_seed(word) else re.split("[,;]", word)
    parts = [part for part in parts if part]
    return parts if parts and all(map(_is_seed, parts)) else [word]


def _is_seed(text: str) -> bool:
    return isinstance(parse_seed(text), Seed)
