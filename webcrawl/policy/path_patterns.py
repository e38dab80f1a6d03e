"""The path patterns of robots.txt, which Content-Usage and TDMRep use too."""

from collections.abc import Iterable
from functools import lru_cache
from string import punctuation
from urllib.parse import quote, unquote_to_bytes

from protego import Protego

from webcrawl.policy.urls import without_route


class PathPatterns:
    """Tells whether any of some patterns matches a URL. None matches /robots.txt itself."""

    def __init__(self, patterns: Iterable[str]) -> None:
        # Escaped, because Protego ends a line at a form feed or U+2028 too.
        escaped = (quote(pattern, safe=punctuation, errors="replace") for pattern in patterns)
        lines = "".join(f"Disallow: {pattern.replace('#', '%23')}\n" for pattern in escaped)
        self._protego = Protego.parse(f"User-agent: *\n{lines}")

    def match(self, url: str) -> bool:
        return not self._protego.can_fetch(without_route(url), "*")


def matches(pattern: str, url: str) -> bool:
    return pattern in ("/", "/*", "*") or _compiled(pattern).match(url)


@lru_cache(2048)
def _compiled(pattern: str) -> PathPatterns:
    return PathPatterns([pattern])


def specificity(pattern: str) -> int:
    """A pattern's length in octets, the same however it is escaped."""
    if pattern.isascii() and "%" not in pattern and " " not in pattern:
        return len(pattern)
    return len(quote(unquote_to_bytes(pattern.encode(errors="replace")), safe=punctuation))
