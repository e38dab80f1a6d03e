"""From the bytes of a page to its tree.

The encoding is found in the HTML standard's order: byte order mark, Content-Type, meta tag, XML
declaration, detection. One step differs: a declaration that the bytes disprove is passed over,
where a browser would show garbled text.
"""

import re
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import turbohtml

from webcrawl.extract.charsets import (
    UTF_8,
    WINDOWS_1252,
    Evidence,
    charset_in,
    detected_encoding,
    encoding_named,
    utf8_evidence,
)
from webcrawl.policy.byte_order import evident_encoding

MAX_NESTING = 512  # turbohtml's, like Chromium's: deeper elements become siblings
MAX_TAGS = 1_000_000  # bounds the tree's memory
MAX_PARSE_SECONDS = 1.5  # of CPU, several times what 10 MB of ordinary markup takes

_MAX_LABEL_CHARS = 40
_MAX_METAS = 1000
_HARMLESS_TAGS = 20_000
_SHORTEST_TAG_BYTES = 3
_HEAVY_BYTES, _BYTES_PER_TAG = 4_000_000, 40  # a tag takes as long as so much text
_SLICE_BYTES = 32 * 1024
_SHADOW_ROOT = re.compile(rb"(?=shadowrootmode\s*+=)", re.IGNORECASE)
_TEMPLATE = re.compile(rb"<template", re.IGNORECASE)
_XML_DECLARATION = re.compile(rb"""<\?xml[^<>]{0,100}?encoding\s*=\s*["']([\w .:-]{1,40})""")
_REFRESH = "meta[http-equiv=refresh i]"
_JAPANESE_ESCAPE = b"\x1b$B"


class Tree(NamedTuple):
    document: turbohtml.Document  # its `encoding` is the one that was used
    is_partial: bool = False  # it ends where the page passed a limit


def parse_html(body: bytes, content_type: str | None) -> turbohtml.Document:
    return tree_of(body, content_type).document


def tree_of(body: bytes, content_type: str | None) -> Tree:
    if marked := evident_encoding(body):
        if marked.startswith("utf-32"):  # which the Encoding standard leaves out
            return _parse(body.decode(marked, "replace").encode(), UTF_8)
        return _parse(body, encoding_named(marked) or UTF_8)
    evidence = utf8_evidence(body)
    sent = charset_in(content_type)
    if sent and _is_credible(sent, evidence):
        return _parse(body, sent)
    # Markup reads the same in every encoding that is left, so any will do to find the meta tags.
    tree = _parse(body, UTF_8)
    if evidence is Evidence.STRONG:
        return tree
    declared = filter(None, _declared(tree.document, body))
    credible = (name for name in declared if _is_credible(name, evidence))
    encoding = next(credible, None) or _undeclared(body, evidence)
    return tree if encoding == UTF_8 else _parse(body, encoding)


def plain_text(body: bytes, content_type: str | None) -> str:
    """Decoded as a browser would, which for text is as for HTML."""
    encoding = parse_html(body[:65536].replace(b"<", b" "), content_type).encoding or "utf-8"
    try:
        text = body.decode(f"whatwg-{encoding}", errors="replace")
    except LookupError:
        text = body.decode(errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\0", "").strip()


def is_heavy(body: bytes) -> bool:
    """Whether reading it would keep other pages waiting. Most large pages are mostly script."""
    room = _HEAVY_BYTES - len(body)
    return len(body) * _BYTES_PER_TAG > room and _count_tags(body) * _BYTES_PER_TAG > room


def _count_tags(body: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<")))


def _parse(body: bytes, encoding: str) -> Tree:
    if len(body) > _HARMLESS_TAGS * _SHORTEST_TAG_BYTES and _count_tags(body) > _HARMLESS_TAGS:
        return _parse_within_limits(body, encoding)
    # A shadow root would hide its links and text from every walk of the tree.
    document = turbohtml.parse(
        body, encoding=encoding, positions=False, allow_declarative_shadow_roots=False
    )
    _drop_refresh_meant_for_noscript(document, body, encoding)
    return Tree(document)


def _drop_refresh_meant_for_noscript(
    document: turbohtml.Document, body: bytes, encoding: str
) -> None:
    """In the head, an image or text closes `noscript` early, and what follows falls out of it."""
    refreshes = document.select(_REFRESH)
    if refreshes and document.select_one("head > noscript"):
        scripted = turbohtml.parse(
            body,
            encoding=encoding,
            positions=False,
            scripting=True,
            allow_declarative_shadow_roots=False,
        )
        obeyed = {meta.attr("content") for meta in scripted.select(_REFRESH)}
        for meta in refreshes:
            if meta.attr("content") not in obeyed:
                meta.decompose()


def _parse_within_limits(body: bytes, encoding: str) -> Tree:
    """Some misnested markup makes each tag cost hundreds of steps, or a copy of many elements."""
    # This parser has no switch for shadow roots, and one at the nesting limit crashes it.
    body = _SHADOW_ROOT.sub(b"data-", body) if _TEMPLATE.search(body) else body
    parser = turbohtml.IncrementalParser(encoding=encoding, positions=False)
    deadline, tags = time.thread_time() + MAX_PARSE_SECONDS, 0
    for start in range(0, len(body), _SLICE_BYTES):
        if start and (tags > MAX_TAGS or time.thread_time() > deadline):
            return Tree(parser.close(), is_partial=True)
        parser.feed(body[start : start + _SLICE_BYTES])
        tags += body.count(b"<", start, start + _SLICE_BYTES)
    return Tree(parser.close())


def _is_credible(encoding: str, evidence: Evidence) -> bool:
    if encoding.startswith("UTF-16"):
        return False  # markup in UTF-16 is evident from its zeros
    if encoding == UTF_8:
        return evidence is not Evidence.AGAINST
    if encoding == WINDOWS_1252:  # what servers say when nobody has told them
        return evidence in (Evidence.ASCII, Evidence.AGAINST)
    return evidence is not Evidence.STRONG


def _declared(document: turbohtml.Document, body: bytes) -> Iterator[str | None]:
    for meta in islice(document.iter_elements("meta"), _MAX_METAS):
        if label := meta.attr("charset"):
            yield encoding_named(label[:_MAX_LABEL_CHARS])
        elif (meta.attr("http-equiv") or "").strip().lower() == "content-type":
            yield charset_in(meta.attr("content"))
    if declaration := _XML_DECLARATION.match(body):
        yield encoding_named(declaration[1].decode())


def _undeclared(body: bytes, evidence: Evidence) -> str:
    if evidence is Evidence.AGAINST:
        return detected_encoding(body)
    is_japanese = evidence is Evidence.ASCII and b"\x1b" in body and _JAPANESE_ESCAPE in body
    return "ISO-2022-JP" if is_japanese else UTF_8
