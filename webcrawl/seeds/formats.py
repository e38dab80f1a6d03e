"""Tell a seed file's format from its content, and have that format's reader check it.

The readers that need a library are imported only for a file of their kind.
"""

import io
import re
from typing import IO, TextIO

from webcrawl.seeds.lines import read_pieces, text_encoding
from webcrawl.seeds.listing import Listing, Refused
from webcrawl.seeds.markdown import check_markdown, is_markdown
from webcrawl.seeds.table import check_table
from webcrawl.seeds.wrappers import head_of

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # any other ZIP was unwrapped
_PARQUET = b"PAR1\x15"
_NOT_READ = {
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18"): "is a 7z, RAR or LZ4 archive; unpack it",
    (b"mozLz40",): "is a Firefox backup; export the bookmarks as HTML or JSON",
    (b"SQLite format 3",): "is a database; export the URLs as CSV",
    (b"WARC/",): "is a WARC archive; give its CDXJ index",
    (b"%PDF-",): "is a PDF; save it as plain text or CSV",
    (b"{\\rtf",): "is rich text; save it as plain text",
    (b"From: <Saved by", b"MIME-Version:"): "is a MIME archive; save the page as HTML",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SNIFFED_CHARS = 4096
_PREAMBLE = re.compile(r"(?:\s*+(?:[#!@]|//|```).*+)*+\s*+")
_JSON = re.compile(
    r"""\{\s*+(?:["'}]|\w++\s*+:|\Z)
    | \[ (?! !?\[?[^\[\]\n]*+\]\( )  # not a Markdown link
         (?! (?![^\]]*(?:://|\.\w++['"]?,)) [ ]*+[^\s\[\]"'{] [^\[\]"{\n]*+ \] )  # `[::1]`, a title
    | \S++[ ]\d++[ ]\{"  # CDXJ
    | "https?:\\/  # lines of strings with escapes""",
    re.VERBOSE,
)
_DOCUMENT = re.compile(  # a browser or a server may have put a few lines above it
    r'(?:\s*+(?!.*://)[^\n"]*+\n){0,3}?\s*+<(?:\?xml|!doctype|html|urlset|sitemapindex|rss)[\s>]',
    re.I,
)
_TAG = re.compile(r"<(?:[?!]|(?!localhost>)(?:\w++:)?[A-Za-z][\w-]*+(?:\s|/?>))")


def check_content(stream: IO[bytes]) -> Listing[IO[bytes]]:
    head = head_of(stream)
    if head.startswith(_WORKBOOKS):
        from webcrawl.seeds.spreadsheet import check_workbook

        return check_workbook(stream)
    if head.startswith(_PARQUET):
        from webcrawl.seeds.parquet import check_parquet

        return check_parquet(stream)
    for magics, problem in _NOT_READ.items():
        if head.startswith(magics):
            raise Refused(problem)
    encoding = text_encoding(stream)
    entries, read = _check_text(io.TextIOWrapper(stream, encoding, "replace"))
    return Listing(entries, lambda stream: read(io.TextIOWrapper(stream, encoding, "replace")))


def _check_text(text: TextIO) -> Listing[TextIO]:
    head = next(read_pieces(text), "")
    controls = len(_CONTROL.findall(head, 0, _SNIFFED_CHARS))
    if controls > 4 and controls * 20 > len(head[:_SNIFFED_CHARS]):  # a stray one is a bad line
        raise Refused("is binary, not text; save it as plain text or CSV")
    start = _PREAMBLE.sub("", head, count=1)
    if _JSON.match(start):
        from webcrawl.seeds.json_text import check_json

        return check_json(text)
    is_document = _DOCUMENT.match(start)
    if not is_document and is_markdown(head):
        return check_markdown(text)
    if is_document or _TAG.match(start):
        from webcrawl.seeds.markup import check_markup

        return check_markup(text)
    return check_table(text)
