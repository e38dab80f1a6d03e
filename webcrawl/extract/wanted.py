"""Which responses are worth reading to the end, how large they may be, and what they are for."""

import re
from enum import Enum, auto

from webcrawl.extract.compression import peek
from webcrawl.extract.media import (
    FTP_LISTING,
    HTML_TYPES,
    PDF,
    declared_type,
    is_reliable,
    media_type,
)
from webcrawl.extract.page import EXTRACTORS
from webcrawl.extract.sitemaps import MAX_SITEMAP_BYTES, looks_like_sitemap
from webcrawl.model.http import Exchange
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.options import Options

_ASSET_TYPE = re.compile(
    r"image/|font/|audio/|video/|text/css|text/vtt|.*(?:javascript|ecmascript|font)"
)
_SITEMAP_NAME = re.compile(r"/[^?]*(?:sitemap|\.xml|\.gz)", re.IGNORECASE)
_ENOUGH_TO_TELL = 256


class Use(Enum):
    """What the crawl keeps of a response."""

    PAGE = auto()  # archived and counted
    ASSET = auto()  # archived
    LINKS = auto()  # only read


def size_limit(record: UrlRecord, options: Options) -> int:
    may_be_sitemap = record.kind is Kind.SITEMAP or (
        record.seed_url and _SITEMAP_NAME.match(record.url, record.url.find("/", 8))
    )
    return max(options.max_size, MAX_SITEMAP_BYTES) if may_be_sitemap else options.max_size


def is_asset_type(found_type: str, options: Options) -> bool:
    """A page may link to a file that another embeds, and a URL is fetched only once."""
    return options.assets and bool(_ASSET_TYPE.match(found_type))


def is_wanted(found_type: str, options: Options) -> bool:
    return (
        found_type in HTML_TYPES
        or found_type == FTP_LISTING
        or options.accepts(found_type)
        or is_asset_type(found_type, options)
    )


def use_of(record: UrlRecord, found_type: str, options: Options) -> Use:
    if record.kind is Kind.ASSET:
        return Use.ASSET
    if options.accepts(found_type) and found_type != FTP_LISTING:
        return Use.PAGE
    return Use.ASSET if is_asset_type(found_type, options) else Use.LINKS


def is_only_archived(record: UrlRecord, head: Exchange, first_bytes: bytes) -> bool:
    """Whether the crawl will read nothing of a very large body, as with a film or a PDF."""
    if record.kind is Kind.SITEMAP or record.is_spider_request or head.status >= 300:
        return False
    start = peek(first_bytes, head.content_encoding)
    found_type = media_type(head.content_type, start)
    return found_type == PDF or not (found_type in EXTRACTORS or looks_like_sitemap(start))


def wants_body(
    record: UrlRecord, options: Options, head: Exchange, first_bytes: bytes | None
) -> bool:
    """Asked at the headers, and again at the first bytes."""
    if record.kind is not Kind.PAGE or record.is_spider_request or not 200 <= head.status < 300:
        return True
    declared = declared_type(head.content_type)
    may_be_sitemap = record.seed_url is not None
    if first_bytes is None:
        if not is_reliable(declared) or (may_be_sitemap and "gzip" in declared):
            return True
        return is_wanted(declared, options)
    start = peek(first_bytes, head.content_encoding)
    if len(start) < _ENOUGH_TO_TELL:
        return True
    found_type = media_type(head.content_type, start)
    if is_wanted(found_type, options):
        return True
    return may_be_sitemap and (found_type.endswith(("xml", "gzip")) or looks_like_sitemap(start))
