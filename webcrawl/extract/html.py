"""Parse a page's bytes into a tree, within limits that depend on those bytes alone.

turbohtml decodes the page as a browser would. One rule is a crawler's own: a charset that the bytes
disprove is passed over, where a browser would show garbled text.
"""

import re
from contextlib import suppress
from typing import NamedTuple, cast

import numpy as np
import turbohtml
from numpy.typing import NDArray
from turbohtml import Document
from turbohtml.detect import detect

MAX_NESTING = 512  # turbohtml's, like Chromium's: deeper elements become siblings
MAX_TAGS = 1_000_000

_STEP = 20_000  # so few tags are cheap, however they nest
_CHECKPOINTS = (200_000, 500_000)
_DEEP = MAX_NESTING - 2
# The first two bytes of the common tags that need no end tag.
_UNCLOSED = np.array([*b"br hr im in me li td tr th dd dt op p>".split(), b"p "])
_HEAVY_BYTES, _BYTES_PER_TAG = 4_000_000, 40  # a tag takes as long as so much text
_STRIDE = 101  # every so-manyth byte is enough to estimate the tags
_REFRESH = "meta[http-equiv=refresh i]"
_CHARSET = re.compile(r"""charset\s*+=[\s"']*+([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_XML_ENCODING = re.compile(rb"""<\?xml[^<>]{0,100}?encoding\s*=\s*["']([\w.:-]{1,40})""")
_CONVINCING_BYTES = 24  # fewer bytes of a legacy encoding can be valid UTF-8 by chance
_HIGH_BYTES = bytes(range(0x80, 0x100))


class Tree(NamedTuple):
    """A parsed page."""

    document: Document  # `document.encoding` is the encoding that was used
    is_partial: bool = False  # the tree ends where the page passed a limit


def parse_html(body: bytes, content_type: str | None) -> Document:
    return tree_of(body, content_type).document


def tree_of(body: bytes, content_type: str | None) -> Tree:
    """The tree of at most MAX_TAGS tags, and of fewer if misnesting makes each tag costly.

    A large page's start is parsed on trial to find the two costly cases. Unclosed formatting, such
    as `<b>`, is copied into each later paragraph. And while the parser stays at its nesting limit,
    going no deeper, each tag takes longer than the one before.
    """
    if len(body) <= _STEP or _count_tags(body) <= _STEP:
        document = _decode_and_parse(body, content_type)
        _drop_refresh_meant_for_noscript(document, body)
        return Tree(document)
    offsets, depths = _tag_offsets_and_depths(body)
    for tags in range(_STEP, min(len(offsets), MAX_TAGS), _STEP):
        may_be_stuck = _DEEP <= depths[tags] < depths[tags - _STEP] + _STEP // 100
        if may_be_stuck or tags in _CHECKPOINTS:
            document = _decode_and_parse(body[: offsets[tags]], content_type)
            depth = cast(float, document.xpath("count((//*)[last()]/ancestor-or-self::*)"))
            if (may_be_stuck and depth >= _DEEP) or document.xpath(f"count(//*) > {3 * tags}"):
                return Tree(document, is_partial=True)
            depths += int(depth) - depths[tags] if may_be_stuck else 0  # corrects the estimate
            del document  # before the next tree is built
    end = offsets[MAX_TAGS] if len(offsets) > MAX_TAGS else len(body)
    return Tree(_decode_and_parse(body[:end], content_type), is_partial=bool(end < len(body)))


def decoded(body: bytes, document: Document) -> str:
    """The text of a body, in the encoding that the parser chose for `document`."""
    return body.decode(f"whatwg-{document.encoding}").removeprefix("\ufeff")


def plain_text(body: bytes, content_type: str | None) -> str:
    """A text file's text. A browser decodes text as it does a page with no meta tags."""
    document = _decode_and_parse(body.replace(b"<", b" "), content_type)
    return decoded(body, document).replace("\r\n", "\n").replace("\0", "").strip()


def is_heavy(body: bytes) -> bool:
    """Whether reading a body would keep other pages waiting. Most large pages are mostly script."""
    room = _HEAVY_BYTES - len(body)
    return body[::_STRIDE].count(b"<") * _STRIDE * _BYTES_PER_TAG > room


def _count_tags(body: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<")))


def _tag_offsets_and_depths(body: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each tag starts, and a rough count of the elements that are open there."""
    codes = np.frombuffer(body, np.uint8)
    offsets = np.flatnonzero(codes == ord("<"))[: MAX_TAGS + 1]
    is_end = codes.take(offsets + 1, mode="clip") == ord("/")
    names = codes.take((offsets + is_end)[:, None] + [1, 2], mode="clip") | 0x20  # lower case
    nests = (names[:, 0] >= ord("a")) & ~np.isin(names.view("u2")[:, 0], _UNCLOSED.view("u2"))
    return offsets, np.cumsum(np.where(is_end, -1, 1) * nests)


def _parse(body: bytes, charset: str | None, *, scripting: bool = False) -> Document:
    # A shadow root would hide its links and text from every walk of the tree, and one at the
    # nesting limit crashes the parser.
    return turbohtml.parse(
        body,
        encoding=charset,
        detect_encoding=True,
        positions=False,
        scripting=scripting,
        allow_declarative_shadow_roots=False,
    )


def _decode_and_parse(body: bytes, content_type: str | None) -> Document:
    """Parse with the first charset that the bytes don't disprove, or else with a detected one."""
    sent, xml = _CHARSET.search(content_type or ""), _XML_ENCODING.match(body)
    # Given None, the parser looks for a meta tag, then guesses. A byte order mark outweighs all.
    for charset in dict.fromkeys([sent and sent[1], None, xml and xml[1].decode(), "utf-8"]):
        with suppress(LookupError):  # no browser knows the charset
            document = _parse(body, charset)
            is_guess = document.encoding_confidence == "tentative" and document.encoding != "UTF-8"
            if is_guess and (xml or not body[-1:].isascii()):
                continue  # the parser reads no XML declaration, and half a character misleads it
            if not _disproves(body, document.encoding or "", is_guess):
                return document
    # Guess again, with the false meta tags and any half character hidden from the detector.
    return _parse(body, detect(body.replace(b"<", b" ").rstrip(_HIGH_BYTES) or body).encoding)


def _disproves(body: bytes, encoding: str, is_guess: bool) -> bool:
    """Whether the bytes are plainly UTF-8 and the encoding is another, or the reverse."""
    if encoding.startswith("UTF-16"):
        return 0 not in body and not detect(body[:2]).bom  # markup in UTF-16 is half zeros
    if encoding in ("replacement", "x-user-defined"):  # these give no text at all
        return True
    if body.isascii():
        return False
    start, body = body[:3], _without_ascii_stretches(body)
    text = body.decode("utf-8", "replace").removesuffix("\ufffd")  # a body may end in a character
    faults = text.count("\ufffd") - body.count("\ufffd".encode()) if "\ufffd" in text else 0
    if encoding == "UTF-8" and not faults:
        return False
    valid = len(text) - len(text.encode("ascii", "ignore")) - faults
    if encoding == "UTF-8":
        return valid < faults and not detect(start).bom
    if is_guess or encoding == "windows-1252":  # what servers say when nobody has told them
        return valid >= faults
    if faults <= 0:
        return (len(body) - len(text)) * 2 >= _CONVINCING_BYTES
    return valid > 4 * faults + _CONVINCING_BYTES


def _without_ascii_stretches(body: bytes) -> bytes:
    """Most of a page is markup, which proves nothing. What follows a high byte stays."""
    words = np.frombuffer(body, np.uint64, len(body) // 8)
    is_kept = words & 0x8080808080808080 != 0
    is_kept[1:] |= is_kept[:-1]
    return bytes(words[is_kept].data) + body[words.nbytes :]


def _drop_refresh_meant_for_noscript(document: Document, body: bytes) -> None:
    """In the head, an image or text closes `noscript` early, and what follows falls out of it."""
    refreshes = document.select(_REFRESH)
    if refreshes and document.select_one("head > noscript"):
        scripted = _parse(body, document.encoding, scripting=True)
        obeyed = {meta.attr("content") for meta in scripted.select(_REFRESH)}
        for meta in refreshes:
            if meta.attr("content") not in obeyed:
                meta.decompose()
