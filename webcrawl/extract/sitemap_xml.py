"""The entries of XML sitemaps and feeds.

Real sitemaps are often ill-formed, so this module scans for the few elements that matter instead of
parsing. No DTD is read, so there are no declared entities to expand.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple

_MAX_ELEMENT_CHARS = 64 * 1024  # a tag with its text; a longer one is no URL or date

_RECORDS = frozenset({"url", "sitemap", "item", "entry"})
_DATES = frozenset({"lastmod", "updated", "modified"})
_FIRST_DATES = frozenset({"pubdate", "published", "date"})
# Elements whose locations and links are not the record's own.
_ASIDES = frozenset({"image", "video", "source", "content", "summary", "description", "author"})
_NAMES = _RECORDS | _DATES | _FIRST_DATES | _ASIDES | {"sitemapindex", "loc", "link", "guid"}
_ELEMENT = re.compile(
    rf"<(/?)((?:[\w.-]++:)?)({'|'.join(sorted(_NAMES))})((?:[\s/][^<>]*+)?)>([^<]*+)",
    re.IGNORECASE | re.ASCII,
)
_ATTRIBUTE = re.compile(r"""\s(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
# The semicolon is required: `&copy=1` in a query is a parameter.
_ENTITY = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|(\w{1,32}));")
_COMMENT, _CDATA = "<!--", "<![CDATA["
_SECTION_ENDS = {_COMMENT: "-->", _CDATA: "]]>"}
_SECTION_START = re.compile("|".join(map(re.escape, _SECTION_ENDS)))


class WrittenEntry(NamedTuple):
    """A sitemap's entry as written, before its length is checked and its date parsed."""

    location: str
    date: str
    is_sitemap: bool


def xml_entries(pieces: Iterator[str]) -> Iterator[WrittenEntry]:
    """One entry for each record, whose location may be empty, and one for each translation."""
    in_index = False
    record = record_prefix = aside = location = permalink = date = ""

    def entry() -> WrittenEntry:
        url = _ENTITY.sub(_character, location or permalink)
        return WrittenEntry(url, date, in_index or record == "sitemap")

    for piece in _whole_elements(_without_sections(pieces)):
        for closing, prefix, name, attributes, text in _ELEMENT.findall(piece):
            name = name.lower()
            if closing:
                if name == record and prefix == record_prefix:
                    yield entry()
                    record = aside = location = permalink = date = ""
                elif name == aside:
                    aside = ""
            elif aside:
                continue
            elif name == "loc":
                if prefix and prefix != record_prefix:
                    continue
                if location and not record:  # a bare run of <loc> elements
                    yield entry()
                    location = date = ""
                location = location or text.strip()
            elif name in _RECORDS:
                if record and (name != record or prefix != record_prefix):
                    continue
                if location or permalink:  # the last record was never closed
                    yield entry()
                record = "" if attributes.endswith("/") else name
                record_prefix, location, permalink, date = prefix, "", "", ""
            elif name in _DATES:
                date = text
            elif name in _FIRST_DATES:
                date = date or text
            elif name in _ASIDES:
                aside = "" if attributes.endswith("/") else name
            elif name == "sitemapindex":
                in_index = True
            elif name == "link" and record == "url":
                values = _attribute_values(attributes)
                if values.get("hreflang") and (href := values.get("href", "").strip()):
                    yield WrittenEntry(_ENTITY.sub(_character, href), "", False)
            elif record in ("item", "entry") and prefix == record_prefix:
                if name == "link":
                    location = location or _link_target(attributes, text)
                elif _is_permalink(attributes, text):
                    permalink = text.strip()
        if not piece and (location or permalink):  # the end, in the middle of a record
            yield entry()


def _link_target(attributes: str, text: str) -> str:
    values = _attribute_values(attributes)
    if "href" not in values:
        return text.strip()
    return values["href"].strip() if values.get("rel", "alternate") == "alternate" else ""


def _is_permalink(attributes: str, text: str) -> bool:
    denied = _attribute_values(attributes).get("ispermalink", "").lower() == "false"
    return not denied and text.lstrip().startswith(("http://", "https://"))


def _attribute_values(attributes: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(attributes)
    return {name.lower(): double or single for name, double, single in found}


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])


def _without_sections(pieces: Iterator[str]) -> Iterator[str]:
    """The same document with comments dropped and CDATA turned into escaped text."""
    section = held = ""
    for piece in pieces:
        text, position, kept = held + piece, 0, []
        while True:
            if section:
                end = text.find(_SECTION_ENDS[section], position)
                stop = end if end >= 0 else max(position, len(text) - 2)
                if section == _CDATA:
                    kept.append(text[position:stop].replace("&", "&amp;").replace("<", "&lt;"))
                if end < 0:
                    break
                section, position = "", end + len(_SECTION_ENDS[section])
            elif start := _SECTION_START.search(text, position):
                kept.append(text[position : start.start()])
                section, position = start[0], start.end()
            else:
                last_tag = text.rfind("<", position)
                may_start = last_tag >= 0 and (
                    _CDATA.startswith(text[last_tag:]) or _COMMENT.startswith(text[last_tag:])
                )
                stop = last_tag if may_start else len(text)
                kept.append(text[position:stop])
                break
        held = text[stop:]  # perhaps half of a marker
        yield "".join(kept)


def _whole_elements(pieces: Iterator[str]) -> Iterator[str]:
    """Pieces that part no tag from its text, then an empty one.

    Text that no tag follows is dropped: a truncated file must not give half a URL.
    """
    held = ""
    for piece in pieces:
        text = held + piece
        last_tag = text.rfind("<")
        if last_tag > 0:
            yield text[:last_tag]
        held = text[last_tag:] if last_tag >= 0 else ""
        if len(held) > _MAX_ELEMENT_CHARS:
            held = ""
    yield ""
