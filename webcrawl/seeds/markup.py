"""The absolute links of a sitemap, a feed, an outline, bookmarks or a page."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TextIO
from xml.parsers import expat

from turbohtml import Tokenizer, TokenType

from webcrawl.extract.sitemap_xml import xml_entries
from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.seeds.address import Seed
from webcrawl.seeds.lines import Line, read_pieces
from webcrawl.seeds.listing import BadLine, Listing, Refused, seed_or_bad_line
from webcrawl.seeds.quoting import shown

_ABSOLUTE = re.compile(r"(?:https?|ftp)://", re.IGNORECASE)
_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<([A-Za-z][\w:.-]*+)", re.DOTALL)
_SITEMAP_ROOT = r"(?:[\w.-]++:)?(?:urlset|sitemapindex|rss|feed|rdf)\b"
_SITEMAP_END = re.compile(rf"</{_SITEMAP_ROOT}\s*+>(?!.*<{_SITEMAP_ROOT})", re.I | re.DOTALL)
# The first of these attributes that holds a link is the element's seed: a site before its feed.
_XML_LINKS = {"outline": ("htmlurl", "url", "xmlurl"), "bookmark": ("href",)}


def check_markup(text: TextIO) -> Listing[TextIO]:
    head = next(read_pieces(text))
    root = next((tag[1].lower() for tag in _FIRST_TAG.finditer(head) if tag[1]), "")
    links: Callable[[TextIO], Iterator[Line]]
    if looks_like_sitemap(head[head.find("<") :].encode("ascii", "replace")):
        links = _sitemap_links
    elif root in ("opml", "xbel"):
        links = _xml_links
    elif root != "html" and head.lstrip().startswith("<?xml"):
        raise Refused(f"is XML of a kind that is not read (<{shown(root)}>); save it as CSV")
    else:
        links = _html_links
    absolute = Counter(bool(_ABSOLUTE.match(link)) for _, link in links(text))
    if not absolute[True]:
        raise Refused("has no usable seed: it is markup with no absolute link")
    return Listing(absolute.total(), lambda text: map(_result, links(text)))


def _result(line: Line) -> Seed | BadLine:
    number, link = line
    if _ABSOLUTE.match(link):
        return seed_or_bad_line(number, link)
    return BadLine(number, shown(link), "not an absolute http, https or ftp URL")


def _sitemap_links(text: TextIO) -> Iterator[Line]:
    """Numbered by entry. The sitemap parser forgives a missing end, so that is checked here."""
    last = ["", ""]

    def pieces() -> Iterator[str]:
        for piece in read_pieces(text):
            last[:] = last[1], piece
            yield piece

    yield from enumerate((entry.location for entry in xml_entries(pieces())), 1)
    if not _SITEMAP_END.search("".join(last)):
        raise Refused("is a sitemap or feed that is cut short")


def _xml_links(text: TextIO) -> Iterator[Line]:
    parser, found = expat.ParserCreate(), list[Line]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        values = {name.lower(): value.strip() for name, value in attributes.items()}
        links = (values.get(name, "") for name in _XML_LINKS.get(tag.lower(), ()))
        if link := next(filter(_ABSOLUTE.match, links), None):
            found.append((parser.CurrentLineNumber, link))

    parser.StartElementHandler = start
    try:
        for index, piece in enumerate(read_pieces(text)):
            parser.Parse(piece if index else piece.lstrip())
            yield from found
            found.clear()
        parser.Parse("", True)
        yield from found
    except expat.ExpatError as error:
        raise Refused(f"is malformed or cut XML: {error}") from None


def _html_links(text: TextIO) -> Iterator[Line]:
    tokenizer, unclosed = Tokenizer(), Counter[str | None]()
    ends_in_tag = False
    for piece in read_pieces(text):
        if "<" in piece or ">" in piece:
            ends_in_tag = piece.rfind("<") > piece.rfind(">")
        for token in tokenizer.feed(piece):
            if token.type is TokenType.START_TAG:
                if token.tag in ("html", "dl"):
                    unclosed[token.tag] += 1
                elif token.tag in ("a", "area"):
                    link = (token.attr("href") or "").strip()
                    if _ABSOLUTE.match(link):
                        yield token.line, re.sub("[\t\n]", "", link)  # as a browser does
            elif token.type is TokenType.END_TAG and token.tag in unclosed:
                unclosed[token.tag] -= 1
    outermost = "html" if "html" in unclosed else "dl"  # bookmarks have no <html>
    if ends_in_tag or unclosed[outermost] > 0:
        missing = ">" if ends_in_tag else f"</{outermost}>"
        raise Refused(f"is HTML that is cut short: its last {missing} is missing")
