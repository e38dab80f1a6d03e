"""The identity of a URL: one spelling for those that name the same page.

A wrong merge loses a page for good, and a missed one costs a fetch, so doubt keeps URLs apart.
That rules out w3lib's `canonicalize_url`, which merges `%2B` with `+` and reorders repeated names.
Keys and ids are stored: a change to what these functions return needs a new store format.
"""

import re
from hashlib import blake2b
from string import ascii_letters, digits

from xxhash import xxh3_64_intdigest

from webcrawl.policy.url_parameters import is_noise, without_path_session

_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
# An escape just after a stray `%` stays, or decoding it could spell a new one.
_RESPELT = re.compile(r"[%\[\\\]^`{|}](?:(?<!%)|(?<!%%)(?<!%[0-9A-Fa-f]%)[0-9A-Fa-f]{2})")
_MAY_CHANGE = re.compile(r"[?#%;(\[\\\]^`{|}]").search
_PLAIN_QUERY = re.compile(r"(?:[\w.~-]++=[^&;?]*+(?:&(?!\Z)|\Z))++", re.ASCII)
_SIGN_BIT = 1 << 63


def canonical(url: str) -> str:
    """The spelling that identifies a resolved URL. It is never fetched."""
    if _MAY_CHANGE(url) or "./" in url or ".:" in url:
        return respelt(url)
    return url


def url_key(url: str) -> int:
    """The identity as a signed 64-bit integer."""
    return _signed_hash(canonical(url).encode())


def request_key(url: str, method: str, body: bytes) -> int:
    """The identity of one exact request, which is no URL's key."""
    return _signed_hash(f"{method} {url} ".encode() + body)


def scrapy_key(url: str) -> int:
    """The identity by Scrapy's rules, for the add-on. It is `url_key` wherever the two agree."""
    from w3lib.url import canonicalize_url  # slow to import

    return _signed_hash(canonicalize_url(url).encode())


def start_key(key: int, repeats: int = 0) -> int:
    """For a spider's `dont_filter` start request, which doesn't make its URL count as seen."""
    return key_from(key, "start", repeats)


def key_from(*parts: object) -> int:
    """A key for a request that its URL alone doesn't identify."""
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


def document_id(url: str) -> str:
    """The identity as 32 hex digits, wide enough to join the output of many crawls."""
    return blake2b(canonical(url).encode(), digest_size=16).hexdigest()


def respelt(url: str) -> str:
    """`canonical` without its short cut."""
    url, mark, route = url.partition("#")
    scheme, _, rest = url.partition("//")
    authority, _, rest = rest.partition("/")
    path, _, query = _RESPELT.sub(_usual_spelling, rest).partition("?")
    authority = authority.replace(".:", ":").removesuffix(".")
    address = f"{scheme}//{authority}{without_path_session('/' + path)}"
    query = query and _canonical_query(query)
    return (f"{address}?{query}" if query else address) + mark + route


def _signed_hash(data: bytes) -> int:
    key = xxh3_64_intdigest(data)
    return key if key < _SIGN_BIT else key - 2 * _SIGN_BIT


def _usual_spelling(match: re.Match[str]) -> str:
    written = match[0]
    character = chr(int(written[1:], 16)) if written[0] == "%" else written
    return character if character in _UNRESERVED else f"%{ord(character):02X}"


def _canonical_query(query: str) -> str:
    if ";" in query:  # some servers part parameters with it, so what follows one may matter
        groups = ([p for p in group.split(";") if not is_noise(p)] for group in query.split("&"))
        parameters = [";".join(group) for group in groups if group]
    else:
        parameters = [p for p in query.split("&") if not is_noise(p)]
    query = "&".join(parameters)
    if len(parameters) > 1 and _PLAIN_QUERY.fullmatch(query):
        # Some servers ignore a name's case, and the order of one name's values matters.
        return "&".join(sorted(parameters, key=lambda p: p.partition("=")[0].lower()))
    return query
