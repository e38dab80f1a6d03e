"""The URLs that a page or a style sheet leads to."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from turbohtml import Document, Element

from webcrawl.content.charsets import UTF_8, encoding_named
from webcrawl.content.references import css_references, refresh_reference, srcset_references
from webcrawl.policy.byte_order import evident_encoding
from webcrawl.policy.urls import resolve, resolver

MAX_LINKS = 100_000  # of links, and of assets; the largest real indexes have some 20,000
MAX_LINK_CHARS = 32 * 1024 * 1024  # in all: a long base would multiply many short references

_LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_LINK_TAGS = (*_LINK_ATTRIBUTES, "meta")
_IMAGE_TAGS = ("img", "source")
_ASSET_ATTRIBUTES = {
    **dict.fromkeys(["script", "input"], ("src",)),
    **dict.fromkeys(["body", "table", "td", "th"], ("background",)),
    **dict.fromkeys(["image", "use"], ("href", "xlink:href")),
    "video": ("poster",),
}
_ASSET_SELECTOR = "img,source,link,style,script,input,video,image,use,[background],[style]"
_ASSET_RELATIONS = frozenset(
    {"apple-touch-icon", "apple-touch-icon-precomposed", "icon", "manifest", "mask-icon"}
    | {"modulepreload", "preload", "stylesheet"}
)
_CSS_CHARSET = re.compile(rb'@charset "([ !#-~]{1,40})";')

Resolver = Callable[[str], str | None]


class PageLinks(NamedTuple):
    links: list[str]
    assets: list[str]
    refresh: str | None  # where a meta refresh leads; it is among the links too


def page_links(document: Document, url: str, *, images: bool, assets: bool) -> PageLinks:
    """The page's URLs: resolved, unique and in document order."""
    encoding = document.encoding or UTF_8
    resolve_here = resolver(_base(document, url, encoding), encoding)
    references: list[str | None] = []
    refresh = None
    for element in document.iter_elements(_LINK_TAGS + _IMAGE_TAGS if images else _LINK_TAGS):
        tag = element.tag
        if attribute := _LINK_ATTRIBUTES.get(tag):
            references.append(element.attr(attribute))
        elif tag != "meta":
            references += _image_references(element)
        elif refresh is None and (refresh := _refresh(element)):
            references.append(refresh)
    targets = _urls([refresh], resolve_here, url)
    return PageLinks(
        _urls(references, resolve_here, url),
        _urls(_asset_references(document), resolve_here, url) if assets else [],
        targets[0] if targets and targets[0] != url else None,
    )


def css_links(body: bytes, url: str) -> list[str]:
    """The URLs in a style sheet's `url()` and `@import`."""
    encoding = evident_encoding(body)
    if not encoding and (charset := _CSS_CHARSET.match(body)):
        name = encoding_named(charset[1].decode())
        encoding = f"whatwg-{name}" if name and not name.startswith("UTF") else None
    return _urls(css_references(body.decode(encoding or "utf-8", "replace")), resolver(url), url)


def page_metas(document: Document) -> list[tuple[str, str]]:
    """The lower-cased name and the content of each `<meta name>`."""
    return [
        (name.strip().lower(), meta.attr("content") or "")
        for meta in document.iter_elements("meta")
        if (name := meta.attr("name"))
    ]


def _urls(references: Iterable[str | None], resolve_here: Resolver, page: str) -> list[str]:
    # A web page must not lead the crawl to an FTP server.
    allows_ftp = page.startswith("ftp:")
    urls: dict[str, None] = {}
    room = MAX_LINK_CHARS
    for reference in islice(dict.fromkeys(references), 2 * MAX_LINKS):
        if reference and (url := resolve_here(reference)) and (allows_ftp or url[0] != "f"):
            urls[url] = None
            room -= len(url)
            if room < 0:
                break
    return list(islice(urls, MAX_LINKS))


def _base(document: Document, url: str, encoding: str) -> str:
    for base in document.iter_elements("base"):
        href = base.attr("href")
        if href is not None:
            return url if base.closest("template") else resolve(href, url, encoding) or url
    return url


def _refresh(meta: Element) -> str | None:
    if (meta.attr("http-equiv") or "").strip().lower() != "refresh":
        return None
    # One in `noscript` leads to a page that says to turn scripts on.
    if meta.closest("noscript,template"):
        return None
    return refresh_reference(meta.attr("content") or "")


def _image_references(element: Element) -> list[str | None]:
    """A `source` has `srcset` in a picture; its `src` is a film or a sound."""
    source = element.attr("src") if element.tag == "img" else None
    return [source, *srcset_references(element.attr("srcset") or "")]


def _asset_references(document: Document) -> Iterator[str | None]:
    for element in document.select(_ASSET_SELECTOR):
        tag = element.tag
        if tag in _IMAGE_TAGS:
            yield from _image_references(element)
        elif tag == "style":
            yield from css_references(element.text)
        elif tag != "link":
            written = map(element.attr, _ASSET_ATTRIBUTES.get(tag, ()))
            yield from (reference for reference in written if reference and reference[0] != "#")
        elif not _ASSET_RELATIONS.isdisjoint((element.attr("rel") or "").lower().split()):
            yield element.attr("href")
            yield from srcset_references(element.attr("imagesrcset") or "")
        if style := element.attr("style"):
            yield from css_references(style)
