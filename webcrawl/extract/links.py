"""The URLs that a page or a style sheet leads to."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from turbohtml import Document, Element

from webcrawl.extract.assets import IMAGE_TAGS, asset_references, image_references, lazy_references
from webcrawl.extract.file_encoding import encoding_of, pieces_of
from webcrawl.extract.references import css_references
from webcrawl.model.url_meta import Mark
from webcrawl.policy.redirects import is_quick_refresh, refresh_reference
from webcrawl.policy.urls import resolve, resolver, with_route, without_route

MAX_LINKS = 100_000  # of links, and of assets; the largest real indexes have some 20,000

# A small page can stand for much text: its base is copied into every URL, and the parser copies an
# unclosed element, with its attributes, into every later paragraph.
_MAX_COPIED_CHARS = 32 * 1024 * 1024
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_LINK_TAGS = (*_LINK_ATTRIBUTES, "meta")
_MARKED_SELECTORS = (  # each for one tag, which the library has an index of
    "link:is([rel*=next i],[rel*=prev i],[hreflang])",
    "a:is([rel*=nofollow i],[rel*=next i],[rel*=prev i],[hreflang],[accesskey],[role=button],"
    "[data-method],[data-turbo-method],[data-confirm],[class*=btn],[class*=button],[class*=icon-])",
)
_BUTTON_CLASS = re.compile(r"btn|button|icon-")
_MOST_MARKED = 5000
_LONGEST_MARKED = 4096
_Resolve = Callable[[str], str | None]


class PageLinks(NamedTuple):
    """The URLs in a page: links to follow, and assets such as its images and scripts."""

    links: list[str]
    assets: list[str]
    refresh: str | None  # where a meta refresh leads, which is among the links too
    marks: dict[str, Mark]  # of some links, and of the pages that only `link` elements name


def page_links(
    document: Document, url: str, *, images: bool, assets: bool, routes: bool = False
) -> PageLinks:
    """The page's URLs: resolved, unique and in document order."""
    encoding = document.encoding or "UTF-8"
    base = _base(document, url, encoding)
    resolve_one = resolver(base, encoding)
    resolved = partial(_urls, url, base, resolve_one)

    def resolve_route(reference: str) -> str | None:
        return with_route(resolve_one(reference), reference)

    resolve_link = resolve_route if routes else resolve_one
    references: list[str | None] = []
    refresh, room = None, _MAX_COPIED_CHARS
    for element in document.iter_elements(_LINK_TAGS + IMAGE_TAGS if images else _LINK_TAGS):
        tag = element.tag
        if tag in _LINK_ATTRIBUTES:
            reference = element.attr(_LINK_ATTRIBUTES[tag]) or ""
            references.append(reference)
            if tag == "iframe":
                references += lazy_references(element)
            if (room := room - len(reference)) < 0:
                break
        elif tag != "meta":
            references += image_references(element)
        elif refresh is None and (refresh := _refresh(element)):
            references.append(refresh)
    targets = resolved([refresh]) if refresh else []
    return PageLinks(
        _urls(url, base, resolve_link, references),
        resolved(asset_references(document, _MAX_COPIED_CHARS // 8)) if assets else [],
        targets[0] if targets and targets[0] != without_route(url) else None,
        _marks(document, references, resolve_link) if len(base) < _LONGEST_MARKED else {},
    )


def resolved_in(document: Document, url: str, references: Iterable[str | None]) -> list[str]:
    encoding = document.encoding or "UTF-8"
    base = _base(document, url, encoding)
    return _urls(url, base, resolver(base, encoding), references)


def canonical_in(document: Document, url: str) -> str | None:
    link = document.select_one("link[rel~=canonical i][href]")
    found = [] if link is None else resolved_in(document, url, [link.attr("href")])
    return found[0] if found and len(found[0]) <= _LONGEST_MARKED else None


def refresh_in(document: Document) -> str | None:
    """The reference in the first quick meta refresh."""
    metas = document.select("meta[http-equiv]")
    quick = (meta for meta in metas if is_quick_refresh(meta.attr("content") or ""))
    return next(filter(None, map(_refresh, quick)), None)


def css_links(body: bytes, url: str) -> list[str]:
    """The URLs in a style sheet's `url()` and `@import`."""
    css = body.decode(encoding_of(pieces_of(body)), "replace")
    return web_urls(url, css_references(css))


def web_urls(url: str, references: Iterable[str | None]) -> list[str]:
    """The references in a file that is not HTML, resolved."""
    return _urls(url, url, resolver(url), references)


def embedded_pdfs(document: Document, url: str) -> list[str]:
    embeds = document.select(
        ":is(embed,object):is([src*='.pdf' i],[data*='.pdf' i],[type$='/pdf'])"
    )
    return resolved_in(document, url, [each.attr("src") or each.attr("data") for each in embeds])


def page_metas(document: Document) -> list[tuple[str, str]]:
    """The lower-cased name and the content of each `<meta name>`."""
    return [
        (name.strip().lower(), meta.attr("content") or "")
        for meta in document.select("meta")
        if (name := meta.attr("name"))
    ]


def _urls(
    page: str, base: str, resolve_one: _Resolve, references: Iterable[str | None]
) -> list[str]:
    most = min(2 * MAX_LINKS, _MAX_COPIED_CHARS // len(base))
    written = islice(filter(None, dict.fromkeys(islice(references, 4 * MAX_LINKS))), most)
    urls = dict.fromkeys(map(resolve_one, written))
    allows_ftp = page.startswith("ftp:")  # a web page must not lead the crawl to an FTP server
    return [url for url in urls if url and (allows_ftp or url[0] == "h")][:MAX_LINKS]


def _marks(
    document: Document, references: list[str | None], resolve_one: _Resolve
) -> dict[str, Mark]:
    """`nofollow` holds if every link spelt that way has it, and says nothing if all links do."""
    written: dict[str, Mark] = {}
    nofollows: Counter[str] = Counter()
    for element in islice(chain(*map(document.select, _MARKED_SELECTORS)), _MOST_MARKED):
        reference, relations = element.attr("href"), (element.attr("rel") or "").lower().split()
        if not reference or len(reference) > _LONGEST_MARKED:
            continue
        if "nofollow" in relations and element.tag == "a":
            nofollows[reference] += 1
        mark = _mark_of(element, relations)
        if mark and written.setdefault(reference, mark) is not mark:
            written[reference] |= mark
    if nofollows:
        every = Counter(filter(None, references))
        if every.total() > nofollows.total():
            for reference in (r for r, times in nofollows.items() if times >= every[r]):
                written[reference] = written.get(reference, Mark.NONE) | Mark.NOFOLLOW
    marks: dict[str, Mark] = {}
    for reference, mark in written.items():
        if (url := resolve_one(reference)) and url[0] == "h":
            marks[url] = marks[url] | mark if url in marks else mark
    return marks


def _mark_of(element: Element, relations: list[str]) -> Mark:
    if "next" in relations or "prev" in relations:
        return Mark.NEXT_PAGE
    if element.tag == "link":
        is_translation = "alternate" in relations and element.attr("hreflang")
        is_page = "html" in (element.attr("type") or "html")
        return Mark.TRANSLATION if is_translation and is_page else Mark.NONE
    if element.attr("hreflang"):
        return Mark.TRANSLATION
    if (element.attr("data-method") or element.attr("data-turbo-method") or "get").lower() != "get":
        return Mark.SUBMITS
    is_button = element.attr("accesskey") or element.attr("data-confirm") or element.attr("role")
    is_styled = _BUTTON_CLASS.search(element.attr("class") or "")
    return Mark.BUTTON if is_button or is_styled else Mark.NONE


def _base(document: Document, url: str, encoding: str) -> str:
    for base in document.select("base"):
        href = base.attr("href")
        if href is not None:
            return url if base.closest("template") else resolve(href, url, encoding) or url
    return url


def _refresh(meta: Element) -> str | None:
    if (meta.attr("http-equiv") or "").strip().lower() != "refresh":
        return None
    # A refresh in `noscript` leads to a page that says to turn scripts on.
    if meta.closest("noscript,template"):
        return None
    return refresh_reference(meta.attr("content") or "")
