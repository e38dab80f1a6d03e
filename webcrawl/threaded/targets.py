"""What can be crawled: URLs, and the plain names of a made-up graph, which share one host."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_digest

from webcrawl.policy.urls import host_of, resolve, url_key

NAMES_HOST = "(names)"

_MEANT_AS_URL = re.compile(r"\s*(?:https?|ftp):", re.IGNORECASE)


class Target(NamedTuple):
    url: str
    host: str
    key: int


def target_of(reference: str, page: Target | None = None) -> Target | None:
    """Where a seed, or a link on `page`, leads. None if nowhere."""
    if page and page.host != NAMES_HOST:
        url = resolve(reference, page.url)
        if url and url.startswith("ftp:") and not page.url.startswith("ftp:"):
            return None  # a web page must not lead the crawl to an FTP server
    elif _MEANT_AS_URL.match(reference):
        url = resolve(reference)
    elif reference:
        digest = xxh3_64_digest(reference.encode(errors="surrogatepass"))
        return Target(reference, NAMES_HOST, int.from_bytes(digest, signed=True))
    else:
        return None
    return Target(url, host_of(url), url_key(url)) if url else None
