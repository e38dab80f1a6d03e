"""Enqueuing a page's links, each with what the page says about it."""

import re
from collections.abc import Iterator

from webcrawl.extract.page import Page
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Mark, UrlMeta
from webcrawl.options import Options
from webcrawl.policy.actions import action_in, is_verb, may_act
from webcrawl.policy.priority import host_quality
from webcrawl.policy.url_parts import UrlParts, is_numbered_page_of, listing_stem
from webcrawl.policy.urls import host_of, site_of
from webcrawl.processing.page import ParsedPage

_FOLDER_PAGES, _LINKS_SEEN = 4, 500
_LETTERS = re.compile("[A-Za-z0-9]+")


def mark_as_nofollow(content: Page) -> None:
    """For a page's own `nofollow`. A meta refresh is a redirect, so that doesn't stop it."""
    for url in content.links:
        if url != content.refresh:
            content.marks[url] = content.marks.get(url, Mark.NONE) | Mark.PAGE_NOFOLLOW


def followed(content: Page) -> Iterator[str]:
    marks = content.marks
    return (
        url for url in content.links if url not in marks or Mark.PAGE_NOFOLLOW not in marks[url]
    )


def marks_for(
    record: UrlRecord, content: Page, all_links: list[str] | None = None
) -> dict[str, Mark]:
    """The marks in the markup, and those that show when a link's URL is held against the page's."""
    marks, own = content.marks, UrlParts.of(record.url)
    stem, all_links = listing_stem(own), all_links or content.links
    name = max(_LETTERS.findall(" ".join(own.names)), key=len, default="")  # spelt alike in any URL
    for url in [url for url in content.links if url.startswith(own.origin)]:
        if url.startswith(stem) and is_numbered_page_of(url, record.url):
            marks[url] = marks.get(url, Mark.NONE) | Mark.NEXT_PAGE
        elif name in url and may_act(url) and _is_about(UrlParts.of(url), own, all_links):
            marks[url] = marks.get(url, Mark.NONE) | Mark.ABOUT_PAGE
    return marks


def enqueue_links(
    url_filter: UrlFilter, page: ParsedPage, barren_pattern: str | None, options: Options
) -> None:
    """A listing's other pages are no deeper than itself, as long as it leads to new pages."""
    record, content = page.record, page.content
    marks = marks_for(record, content, page.all_links)
    shared = UrlMeta(barren_parent=barren_pattern)
    paging = {url for url in marks.keys() & content.links if Mark.NEXT_PAGE in marks[url]}
    if page.is_nofollow_filter:  # so its next pages are views too
        marks |= {url: marks[url] & ~Mark.NEXT_PAGE | Mark.NOFOLLOW for url in paging}
        paging = set()
    elif page.match or page.is_left_out:
        shared.variant_parent = record.url
    links = content.links
    quality = host_quality(page.request.host.stats)
    if paging and record.depth and (options.max_depth is None or record.depth < options.max_depth):
        others = [url for url in links if url not in paging]
        if any(_is_real_link(url, marks.get(url, Mark.NONE), record) for url in others):
            next_pages, links = [url for url in links if url in paging], others
            url_filter.enqueue_links(
                record, next_pages, shared=shared, marks=marks, depth=record.depth
            )
    url_filter.enqueue_links(record, links, shared=shared, marks=marks, quality=quality)
    url_filter.enqueue_links(record, content.assets, Kind.ASSET)


def _is_about(link: UrlParts, page: UrlParts, links: list[str]) -> bool:
    """A folder's `/notes/edit` is one of its pages, and `/notes/tea/edit` is about `/notes/tea`."""
    if not link.is_about(page) or len(link.words - page.words) > 1:
        return False
    if link.segments[:-1] != page.segments:
        return True
    folder = f"{page.origin}{page.path.rstrip('/')}/"
    below = (url.removeprefix(folder) for url in links[:_LINKS_SEEN] if url.startswith(folder))
    pages = sum(not is_verb(name) for rest in below if (name := rest.partition("?")[0]))
    return pages < (1 if len(page.segments) == 1 else _FOLDER_PAGES)


def _is_real_link(url: str, marks: Mark, page: UrlRecord) -> bool:
    """Not a button, nor this listing in another order."""
    if site_of(host_of(url)) != site_of(page.host) or action_in(url, marks):
        return False
    link, own = UrlParts.of(url), UrlParts.of(page.url)
    return link.path != own.path or not set(own.parameters) <= set(link.parameters)
