"""From the bytes of a page to its tree.

The encoding is found in the HTML standard's order: byte order mark, Content-Type, meta tag, XML
declaration, detection. One step differs: a declaration that the bytes disprove is passed over,
where a browser would show garbled text.
"""

import re
from collections.abc import Iterator

import turbohtml

from webcrawl.content.charsets import (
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

_MAX_LABEL_CHARS = 40
_XML_DECLARATION = re.compile(rb"""<\?xml[^<>]{0,100}?encoding\s*=\s*["']([\w .:-]{1,40})""")
_JAPANESE_ESCAPE = b"\x1b$B"


def parse_html(body: bytes, content_type: str | None) -> turbohtml.Document:
    """The page's tree. Its `encoding` is the one that was used."""
    if marked := evident_encoding(body):
        if marked != "utf-8":
            body = body.decode(marked, "replace").encode()
        return _parse(body, UTF_8)
    evidence = utf8_evidence(body)
    sent = charset_in(content_type)
    if sent and _is_credible(sent, evidence):
        return _parse(body, sent)
    # Markup reads the same in every encoding that is left, so any will do to find the meta tags.
    document = _parse(body, UTF_8)
    if evidence is Evidence.STRONG:
        return document
    declared = (name for name in _declared(document, body) if name and _is_credible(name, evidence))
    encoding = next(declared, None) or _undeclared(body, evidence)
    return document if encoding == UTF_8 else _parse(body, encoding)


def _parse(body: bytes, encoding: str) -> turbohtml.Document:
    # A shadow root would hide its links and text from every walk of the tree.
    return turbohtml.parse(
        body, encoding=encoding, positions=False, allow_declarative_shadow_roots=False
    )


def _is_credible(encoding: str, evidence: Evidence) -> bool:
    if encoding.startswith("UTF-16"):
        return False  # markup in UTF-16 is evident from its zeros
    if encoding == UTF_8:
        return evidence is not Evidence.AGAINST
    if encoding == WINDOWS_1252:  # what servers say when nobody has told them
        return evidence in (Evidence.ASCII, Evidence.AGAINST)
    return evidence is not Evidence.STRONG


def _declared(document: turbohtml.Document, body: bytes) -> Iterator[str | None]:
    for meta in document.iter_elements("meta"):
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
