"""The small languages that hold URLs inside a page: CSS and `srcset`."""

import re
from collections.abc import Iterator
from itertools import islice

_MAX_CANDIDATES = 100
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
# Comments and other strings are matched too, so that a `url(` inside one is passed over.
_CSS_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z)
    | @namespace[^;]*+
    | (?:@import\s*+|(?<![\w-])url\(\s*+)(?P<quoted>{_STRING})
    | (?<![\w-])url\(\s*+(?P<bare>(?:[^\s"'()\\]++|\\[0-9a-f]{{1,6}}\s?|\\.)*+)(?P<closed>\s*+\))?
    | (?P<image_set>image-set\()
    | (?P<string>{_STRING})
    | (?P<end>[;}}])
    | type\([^()]*+\)
    | \\.""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)
_CSS_MAY_LINK = re.compile(r"url\(|@import|image-set\(", re.IGNORECASE)
_CANDIDATE = re.compile(
    r"[ \t\n\r\f,]*+(?:([^ \t\n\r\f]++)(?:(?<=,)|(?:[^,(]++|\([^)]*+\)?)*+)|\Z)",
)


def css_references(css: str) -> Iterator[str]:
    """What `url()`, `@import` and `image-set()` name."""
    if not _CSS_MAY_LINK.search(css):
        return
    in_image_set = False
    for token in _CSS_TOKEN.finditer(css):
        kind, written = token.lastgroup, ""
        if kind in ("image_set", "end"):
            in_image_set = kind == "image_set"
        elif kind == "closed":
            written = token["bare"]
        elif kind == "quoted" or (kind == "string" and in_image_set):
            string = token[kind]
            written = string[1:-1] if string[-1] == string[0] else ""
        if written and written[0] != "#":  # a fragment alone names a part of the page
            yield _CSS_ESCAPE.sub(_escaped_character, written)


def srcset_references(srcset: str) -> list[str]:
    """Each candidate's URL. One may hold commas, but not end in one."""
    candidates = islice(_CANDIDATE.finditer(srcset), _MAX_CANDIDATES)
    return [candidate[1].rstrip(",") for candidate in candidates if candidate[1]]


def _escaped_character(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF else "\ufffd"
