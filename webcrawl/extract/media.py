"""Find a body's media type, from its first bytes and its Content-Type header."""

import re

from w3lib.encoding import http_content_type_encoding, read_bom, to_unicode

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
PDF = "application/pdf"
FTP_LISTING = "text/x-ftp-listing"
SNIFFED_BYTES = 1024

_HTML, _TEXT, _BINARY = "text/html", "text/plain", "application/octet-stream"
_TYPE = re.compile(r"""[\s"']*+([\w!#$%&*+.^`|~-]{1,127}+/[\w!#$%&*+.^`|~-]{1,127}+)""", re.ASCII)
_QUOTED = re.compile(r'=\s*+"[^"]*+"')
_SAYS_NOTHING = frozenset(
    {"", "*/*", _BINARY, "application/unknown", "binary/octet-stream", "unknown/unknown"}
)
_RELIABLE = re.compile(
    r"(?:image|video|audio|font|model)/|application/(?:"
    r"(?:x-)?(?:pdf|zip|gzip|bzip2|xz|zstd|tar|7z-compressed|rar-compressed|zip-compressed)\Z"
    r"|(?:x-)?font-|vnd\.(?:ms-|openxmlformats-|oasis\.|android\.|rar\Z)"
    r"|(?:msword|ogg|wasm|epub\+zip|java-archive|postscript|x-iso9660-image|x-msdownload)\Z)"
)
_SIGNATURES = {
    PDF: rb"(?:\xef\xbb\xbf)?\s*+%PDF-",
    "application/postscript": rb"%!PS-Adobe-",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"\0...ftypavi[fs]",
    "image/heic": rb"\0...ftyphei[cx]",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/x-icon": rb"\0\0[\x01\x02]\0[^\0]\0",
    "font/woff": rb"wOFF",
    "font/woff2": rb"wOF2",
    "font/otf": rb"OTTO\0",
    "font/ttf": rb"\0\x01\0\0\0",
    "audio/mpeg": rb"ID3[\x02-\x04]",
    "audio/flac": rb"fLaC[\0\x80]",
    "audio/wav": rb"RIFF....WAVE",
    "application/ogg": rb"OggS\0",
    "video/mp4": rb"\0...ftyp",
    "video/webm": rb"\x1a\x45\xdf\xa3",
    "video/x-msvideo": rb"RIFF....AVI ",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/zstd": rb"\x28\xb5\x2f\xfd",
    "application/zip": rb"PK\x03\x04",
    "application/x-7z-compressed": rb"7z\xbc\xaf\x27\x1c",
    "application/vnd.rar": rb"Rar!\x1a\x07",
    "application/wasm": rb"\0asm",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % magic for magic in _SIGNATURES.values()), re.DOTALL)
_SIGNED_TYPES = list(_SIGNATURES)
# Many formats are built on containers, so the content type knows more than the signature does.
_CONTAINERS = frozenset(
    {"application/gzip", "application/ogg", "application/postscript", "application/zip"}
    | {"image/tiff", "video/mp4", "video/webm"}
)
_PROLOGUE = r"(?:\s++|<\?[^>]*+>|<!--.*?-->)*+"
_ROOT = re.compile(rf"{_PROLOGUE}<(!doctype\s++)?([a-z][\w:.-]*+)(?:[\s/>]|\Z)", re.I | re.S)
_PAGE_ROOTS = frozenset({"html", "head", "body"})
_FRAGMENT_ROOTS = frozenset(
    {"a", "article", "b", "base", "br", "center", "div", "font", "form", "frameset", "h1", "h2"}
    | {"h3", "header", "iframe", "img", "link", "main", "meta", "nav", "p", "pre", "script"}
    | {"section", "span", "style", "table", "title", "ul"}
)
_FEED_ROOTS = {
    "rss": "application/rss+xml",
    "feed": "application/atom+xml",
    "urlset": "application/xml",
    "sitemapindex": "application/xml",
}
_JSON = re.compile(r'\s*+(?:\[\s*+)*+\{\s*+"[^"\n]*+"\s*+:')
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")


def declared_type(content_type: str | None) -> str:
    """The lower-case type without parameters, or "". Of several, browsers take the last."""
    value = content_type or ""
    parts = _QUOTED.sub("", value).split(",") if "," in value else [value]
    for part in reversed(parts):
        if (written := _TYPE.match(part)) and written[1] != "*/*":
            return written[1].lower()
    return ""


def is_reliable(content_type: str | None) -> bool:
    """Whether the content type is one that servers don't put on pages by mistake."""
    return _RELIABLE.match(declared_type(content_type)) is not None


def media_type(content_type: str | None, first_bytes: bytes) -> str:
    """The real type of a body, given its start with any content encoding removed."""
    declared, head = declared_type(content_type), first_bytes[:SNIFFED_BYTES]
    if signature := _SIGNATURE.match(head):
        signed = _SIGNED_TYPES[(signature.lastindex or 1) - 1]
        knows_more = declared not in _SAYS_NOTHING | HTML_TYPES and not declared.startswith("text/")
        return declared if signed in _CONTAINERS and knows_more else signed
    encoding = read_bom(head)[0] or http_content_type_encoding(content_type) or "latin-1"
    text = to_unicode(head, encoding).lstrip("\ufeff\0")
    if marked_up := _markup_type(declared, text):
        return marked_up
    if declared not in _SAYS_NOTHING and declared not in HTML_TYPES:
        return declared
    if _JSON.match(text):
        return "application/json"
    controls = len(_CONTROL.findall(text))
    if declared in HTML_TYPES:  # a stray control character doesn't spoil a page
        return _BINARY if controls > 8 and controls * 20 > len(text) else declared
    return _BINARY if controls or declared or not text else _TEXT


def _markup_type(declared: str, text: str) -> str | None:
    """The type that the first element shows, if that outweighs the declared type."""
    root = _ROOT.match(text)
    name = root[2].lower() if root else ""
    is_open = declared in _SAYS_NOTHING or declared in HTML_TYPES or declared == _TEXT
    is_xml = text.startswith("<?xml") or declared.endswith("xml")
    if name in _PAGE_ROOTS:
        return declared if declared in HTML_TYPES else _HTML
    if name in _FEED_ROOTS and is_open:
        return _FEED_ROOTS[name]
    if declared in HTML_TYPES:
        return declared if root else None
    if name == "svg" and is_open:
        return "image/svg+xml"
    if is_xml:
        return "application/xml" if is_open else None
    # No JSON starts with a tag, but Markdown and templates do.
    may_be_page = is_open or declared.endswith("json")
    is_long_comment = not root and text.lstrip().startswith("<!--")
    return _HTML if may_be_page and (name in _FRAGMENT_ROOTS or is_long_comment) else None
