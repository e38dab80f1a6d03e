"""Parse one word, or one cell of a seed file, as a seed.

With a scheme, anything that a browser could open is a seed. Without one the text must be plainly
a host, since the same files hold names, ranks and e-mail addresses.
"""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from ada_url import URL

from webcrawl.policy.url_resolution import MAX_URL_CHARS, resolve_by_standard
from webcrawl.policy.url_routes import route_in

NOT_A_SEED = "not a URL or domain"

_SCHEMES = ("http", "https", "ftp")
_PRIVATE_SUFFIXES = frozenset(
    {"corp", "example", "home", "internal", "intranet", "invalid", "lan", "local"}
    | {"localdomain", "localhost", "private", "svc", "test"}
)
_MAX_HOST_CHARS = 253
_LOWEST_BARE_PORT = 80  # `wiki:8080` is a server, `total:12` is not

# Most seeds are already as the URL standard would write them, and skip the parser.
_PLAIN = re.compile(
    r"(https?://)?((?:(?!xn--)[a-z0-9][a-z0-9-]{0,62}+\.)++([a-z]{2,63}+))"
    r"((?:/(?!\.)[\w.~-]*+)*+)",
    re.ASCII,
)
_SCHEME = re.compile(r"(https?|ftp):|([a-z][a-z0-9+.-]*+)://", re.IGNORECASE | re.ASCII)
_BARE = re.compile(
    r"(?:(?P<user>[^\s/?#:@]++):[^\s/?#]*@)?(?P<host>\[[^\]]*+\]|[^\s/?#:@\\%]++)"
    r"(?::(?P<port>[0-9]{1,5}))?(?:[/?#].*)?"
)
_ADDRESS_LABELS = frozenset({"contact", "e-mail", "email", "mail", "mailto", "sip", "smtp", "xmpp"})
_EMAIL = re.compile(r"(?:[\w-]++:)?[^\s/:@]++@[^\s/@]++")
_INITIALS_AND_NAME = re.compile(r"(?:(?:[A-Z]|Dr|Mrs?|Ms|St)\.)++(?!Com|Net|Org)[A-Z][a-z]++\.?")
_HREF = re.compile(r"(\w+://)(?:([^/@]*)@)?((\[[^\]]*\]|[^/:]*)[^#]*)")
_SECOND_URL = re.compile(r"\s(?:https?|ftp)://", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ufffd]")


class Seed(NamedTuple):
    """A URL that a crawl starts from."""

    url: str  # absolute, less credentials and any fragment but a hash route
    bare: bool  # written with no scheme, so https is a guess
    credentials: str | None  # "user:password"


def parse_seed(text: str) -> Seed | str:
    """The seed, or what is wrong with the text."""
    if len(text) > MAX_URL_CHARS:
        return f"longer than {MAX_URL_CHARS:,} characters"
    plain = _PLAIN.fullmatch(text) if len(text) <= _MAX_HOST_CHARS else None
    if plain and (plain[1] or plain[3] in _known_suffixes()):
        scheme, host, _, path = plain.groups()
        return Seed(f"{scheme or 'https://'}{host}{path or '/'}", not scheme, None)
    if _CONTROL.search(text):
        return "holds a control character, or bytes that are not UTF-8"
    if " " in text and _SECOND_URL.search(text) and _SCHEME.match(text):
        return "more than one URL; put each on its own line"
    if written := _SCHEME.match(text):
        if written[2] and written[2].lower() not in _SCHEMES:
            return "only http, https and ftp URLs can be crawled"
        return _parse_url(text, bare=False) or "not a valid URL"
    return _parse_bare(text)


def _parse_url(text: str, *, bare: bool) -> Seed | None:
    try:
        parts = _HREF.match(URL(text).href)
    except ValueError:
        return None
    if not parts:
        return None
    scheme, userinfo, rest, host = parts.groups()
    if host in _SCHEMES or host.startswith("-") or not resolve_by_standard(scheme + rest):
        return None
    user, _, password = (userinfo or "").partition(":")
    url = scheme + rest + (route_in(text) if scheme != "ftp://" else "")
    return Seed(url, bare, f"{unquote(user)}:{unquote(password)}" if userinfo else None)


def _parse_bare(text: str) -> Seed | str:
    written = _BARE.fullmatch(text)
    if not written or (written["user"] or "").lower() in _ADDRESS_LABELS:
        return "an e-mail address, not a site" if _EMAIL.fullmatch(text) else NOT_A_SEED
    if _INITIALS_AND_NAME.fullmatch(text):
        return NOT_A_SEED
    seed = _parse_url(f"https://{text}", bare=True)
    if not seed:
        return NOT_A_SEED
    if written["host"].startswith("["):
        return seed
    host = seed.url.split("/", 3)[2].partition(":")[0].removesuffix(".")
    name, _, suffix = host.rpartition(".")
    if suffix.isdigit():  # the standard reads `1` and `1.5` as addresses too
        return seed if host == written["host"] else NOT_A_SEED
    if host == "localhost" or (name and suffix in _known_suffixes()):
        return seed
    if int(written["port"] or 0) >= _LOWEST_BARE_PORT and written["host"].islower():
        return seed
    if name and written["host"].islower():
        return "not under a known top-level domain; if it is a host, put http:// before it"
    return NOT_A_SEED


@cache
def _known_suffixes() -> frozenset[str]:
    from tldextract import TLDExtract  # slow to import, and only a bare domain needs it

    bundled = TLDExtract(suffix_list_urls=(), cache_dir=None).tlds
    labels = {suffix.rpartition(".")[2] for suffix in bundled}
    return _PRIVATE_SUFFIXES | {
        label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels
    }
