"""Pages that nearly every site closes to crawlers, and that nobody would miss from a crawl."""

import re

from webcrawl.policy.urls import path_of

_UTILITY = re.compile(
    r"(?:/[a-z]{2}(?:-[a-z]{2})?)?"  # a language
    r"/(?:(?:wp|my)[-_]?)?"
    r"(?:admin(?:istrator)?|account|cart|basket|checkout|wishlist|search|settings|preferences)"
    r"(?:\.\w{3,4})?/?",
    re.IGNORECASE,
)


def is_utility(url: str) -> bool:
    """Only the page itself: what lies below `/account/` may be the site's content."""
    return bool(_UTILITY.fullmatch(path_of(url)))
