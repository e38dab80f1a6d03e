"""From the bytes of a robots.txt to its records."""

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_ROBOTS_DOWNLOAD = 16_000_000  # only the start is parsed
MAX_ROBOTS_BYTES = 512 * 1024

_FIELDS = {
    spelling: field
    for field, spellings in {
        # A CDN that puts its own rules first leaves the site's BOM in the middle of the file.
        "user-agent": ["useragent", "user agent", "user_agent", "\ufeffuser-agent"],
        "allow": [],
        "disallow": ["desallow", "disalow", "dissallow", "dissalow", "diasllow", "disallaw"],
        "crawl-delay": ["crawldelay", "crawl delay", "crawl_delay"],
        "sitemap": ["sitemaps", "site-map"],
        "content-signal": [],
        "content-usage": [],
    }.items()
    for spelling in [field, *spellings]
}
# Without the colon the value must be one word, so that prose is not taken for a record.
_RECORD = re.compile(
    rf"({'|'.join(_FIELDS)})(?:[ \t\xa0]*+:(.*)|[ \t]++(\S++))", re.IGNORECASE | re.ASCII
)
# A UTF-8 BOM that is doubly encoded or cut short, or NULs that would pass for UTF-16.
_DEBRIS = re.compile(
    rb"\A(?:\xc3\xaf\xc2\xbb\xc2\xbf|\xef\xbb\xbf?|\xef(?=[A-Z#])|\0++(?=[ -~]{2}))"
)
_UNDECODED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_INLINE_TAG = re.compile(r"</?(?:a|b|code|em|font|i|span|strong|tt|u)\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>\n]*+>|<[a-zA-Z][^<>]*+>")
_ENTITY = re.compile(r"&#?\w{1,32};")


class Record(NamedTuple):
    """One line of a robots.txt."""

    field: str  # lower-cased and correctly spelt
    value: str
    line: str  # as written, less its comment


def robots_text(body: bytes) -> str:
    """The file as text with LF line ends, free of NULs and surrogates."""
    start = _DEBRIS.sub(b"", body[:MAX_ROBOTS_BYTES])
    text = start.decode(json.detect_encoding(start), "backslashreplace")  # UTF-8, -16 or -32
    # Rules compare octets, so bytes in a legacy encoding stand for their percent-escapes.
    text = _UNDECODED_BYTE.sub(lambda byte: f"%{byte[1].upper()}", text)
    text = text.lstrip("\ufeff").replace("\0", "")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(body) > MAX_ROBOTS_BYTES:
        text = text[: text.rfind("\n") + 1]  # a cut rule would match more than its author meant
    return _records_in_html(text) if text.lstrip().startswith("<") else text


def records(text: str) -> Iterator[Record]:
    """The lines whose field we know."""
    for written in text.replace("\r", "\n").split("\n"):
        line = written.partition("#")[0].strip()
        if match := _RECORD.fullmatch(line):
            yield Record(_FIELDS[match[1].lower()], (match[2] or match[3] or "").strip(), line)


def _records_in_html(page: str) -> str:
    text = _TAG.sub("\n", _INLINE_TAG.sub("", page))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return "".join(f"{record.line}\n" for record in records(text))
