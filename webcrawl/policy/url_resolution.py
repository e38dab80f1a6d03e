"""From a reference as written to the URL that is fetched, by the URL standard.

`resolve_by_standard` is the definition. `resolver` joins plain references as strings, which is
several times faster, and hands it all the others.
"""

import codecs
import re
from collections.abc import Callable
from functools import lru_cache
from string import punctuation
from urllib.parse import quote

from ada_url import join_url, normalize_url
from w3lib.encoding import resolve_encoding

MAX_URL_CHARS = 32 * 1024  # servers refuse far shorter ones

_MAX_HOST_CHARS = 253
_MAX_AUTHORITY_CHARS = 768  # as written; IDNA takes quadratic time to refuse a longer one
_LONG_AUTHORITY = re.compile(
    rf"[\0- ]*+(?:[a-zA-Z\s]++:|[/\\]\s*+[/\\])[/\\\s]*+[^/\\?#]{{{_MAX_AUTHORITY_CHARS}}}"
)
_CACHED_ORIGINS = 4096
# The standard lets through hosts that DNS has no place for, such as `a..b` and `a,b`.
_FETCHABLE = re.compile(
    r"((?:https?|ftp)://)(?:[^/@]*+@)?"
    r"(((?:[a-z0-9_-]{1,63}+(?:\.|(?=[:/])))++|\[[0-9a-f:]++\])(?::[1-9][0-9]*+)?/[^#]*+)"
)
_WORD = "A-Za-z0-9_"  # matches faster than `\w`
_SEGMENT = rf"(?!\.|%2[eE])[{_WORD}!$%&'()*+,.:;=@~-]*+"  # needs no escaping, and is no dot segment
_PLAIN = re.compile(
    rf"(?:((?:https?:)?//[{_WORD}.:-]{{1,260}}+)(?=/|\Z)|(?!//|[^/?#:]*+:)((?:\.\./(?!/))*+))"
    rf"({_SEGMENT}(?:/{_SEGMENT})*+)(\?[{_WORD}!$%&()*+,./:;=?@\[\]|~-]*+)?(?:#|\Z)"
)
_NO_PAGES = ("javascript:", "mailto:", "tel:", "data:")
_PADDING = "".join(map(chr, range(0x21)))
_LINE_BREAKS = dict.fromkeys(b"\t\n\r")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HIGH_BYTES_AS_ESCAPES = {byte: f"%{byte:02X}" for byte in range(0x80, 0x100)}
_UNESCAPED_IN_QUERY = punctuation.replace("#", "")
_CODECS = {"iso-8859-8-i": "iso8859-8", "windows-874": "cp874", "x-mac-cyrillic": "mac-cyrillic"}
_UNENCODABLE = "webcrawl.query"


def resolve(reference: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The URL a browser would ask for, or None unless it is http, https or ftp with a usable host.

    `encoding` is that of the page that holds the reference.
    """
    return resolver(base, encoding)(reference)


def resolve_header(value: str, base: str) -> str | None:
    """Resolve a header's value, such as Location, whose bytes were decoded as Latin-1."""
    return resolve(value.translate(_HIGH_BYTES_AS_ESCAPES), base)


@lru_cache(16)
def resolver(base: str | None, encoding: str = "utf-8") -> Callable[[str], str | None]:
    """`resolve` for the many references of one page."""
    page = resolver(None)(base) if base else None
    if base is not None and page is None:
        return lambda reference: resolve_by_standard(reference, base, encoding)
    scheme, _, authority, own_path = page.partition("?")[0].split("/", 3) if page else [""] * 4
    origin = f"{scheme}//{authority}"
    folders = own_path.split("/")[:-1]
    folder = "/".join([origin, *folders, ""])
    plain_chars = _MAX_AUTHORITY_CHARS if len(page or "") < MAX_URL_CHARS // 2 else 0

    def resolve_reference(reference: str) -> str | None:
        plain = _PLAIN.match(reference) if len(reference) < plain_chars else None
        if not plain:
            return resolve_by_standard(reference, base, encoding)
        other_origin, ups, path, query = plain.groups("")
        if other_origin:
            start = _origin(scheme + other_origin if other_origin[0] == "/" else other_origin)
            return start and start + (path or "/") + query
        if not page:
            return None
        if ups:
            return "/".join([origin, *folders[: -len(ups) // 3], path + query])
        if path:
            return (origin if path[0] == "/" else folder) + path + query
        return f"{origin}/{own_path}{query}" if query else page

    return resolve_reference


def resolve_by_standard(
    reference: str, base: str | None = None, encoding: str = "utf-8"
) -> str | None:
    if len(reference) > MAX_URL_CHARS or reference.startswith(_NO_PAGES):
        return None
    if len(reference) > _MAX_AUTHORITY_CHARS and _LONG_AUTHORITY.match(reference):
        return None
    if not reference.isascii():
        reference = _with_encoded_query(_SURROGATE.sub("\ufffd", reference), encoding)
    try:
        url = normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        return None
    parts = _FETCHABLE.match(url)
    if not parts or len(parts[3].removesuffix(".")) > _MAX_HOST_CHARS:
        return None
    url = parts[1] + parts[2]
    return url if len(url) <= MAX_URL_CHARS else None


@lru_cache(_CACHED_ORIGINS)
def _origin(written: str) -> str | None:
    url = resolve_by_standard(written)
    return url and url[:-1]


def _with_encoded_query(reference: str, encoding: str) -> str:
    """ada-url knows only UTF-8, but a page's queries go out in the page's own encoding."""
    codec = _CODECS.get(encoding.lower()) or resolve_encoding(encoding)
    if not codec or codec.startswith("utf"):
        return reference
    written, _, _ = reference.strip(_PADDING).translate(_LINE_BREAKS).partition("#")
    before, mark, query = written.partition("?")
    if query.isascii():
        return reference
    return before + mark + quote(query.encode(codec, _UNENCODABLE), _UNESCAPED_IN_QUERY)


def _as_character_references(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    characters = error.object[error.start : error.end]
    return "".join(f"%26%23{ord(character)}%3B" for character in characters), error.end


codecs.register_error(_UNENCODABLE, _as_character_references)
