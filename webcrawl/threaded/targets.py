"""What can be crawled: URLs, and the plain names of a made-up graph, which share one host."""

import re
from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_digest

from webcrawl.policy.urls import host_of, resolve, url_key

NAMES_HOST = "(names)"

_MAX_CACHED_CHARS = 500
_MEANT_AS_URL = re.compile(r"\s*(?:https?|ftp):", re.IGNORECASE)


class Target(NamedTuple):
    """A URL or plain name, with the host and key that identify it."""

    url: str
    host: str
    key: int


def target_of(reference: str, page: Target | None = None) -> Target | None:
    """Where a seed, or a link on `page`, leads. None if nowhere."""
    if page is None or page.host == NAMES_HOST or reference.startswith(("http://", "https://")):
        url = reference
    else:
        url = resolve(reference, page.url) or ""
        if url.startswith("ftp:") and not page.url.startswith("ftp:"):
            return None  # a web page must not lead the crawl to an FTP server
    return _cached(url) if len(url) <= _MAX_CACHED_CHARS else _standing_alone(url)


def _standing_alone(reference: str) -> Target | None:
    if _MEANT_AS_URL.match(reference):
        url = resolve(reference)
        return Target(url, host_of(url), url_key(url)) if url else None
    if not reference:
        return None
    digest = xxh3_64_digest(reference.encode(errors="surrogatepass"))
    return Target(reference, NAMES_HOST, int.from_bytes(digest, signed=True))


_cached = lru_cache(8192)(_standing_alone)  # most of a page's links were on the pages before it
