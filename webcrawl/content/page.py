"""Everything that we take from a page, in one parse."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webcrawl.content.facts import Facts, declared_facts
from webcrawl.content.html import parse_html, tree_of
from webcrawl.content.language import identify_language
from webcrawl.content.links import page_links, page_metas
from webcrawl.content.maintext import MainText, TextStyle, main_text_in, outline_of
from webcrawl.content.media import HTML_TYPES
from webcrawl.content.quality import quality_signals
from webcrawl.content.similarity import sketch

READABLE_TYPES = HTML_TYPES | {"text/plain", "text/markdown"}


class Needs(NamedTuple):
    text: bool = True
    links: bool = True
    images: bool = False  # as links
    assets: bool = False
    style: TextStyle = TextStyle()


@dataclass(slots=True)
class Page:
    """Holds only what JSON can, since it may come back from another process."""

    links: list[str] = field(default_factory=list)
    assets: list[str] = field(default_factory=list)
    refresh: str | None = None
    metas: list[tuple[str, str]] = field(default_factory=list)
    was_read_for_text: bool = False
    is_partial: bool = False  # it passed a limit, and only its start was read
    text: str = ""
    about: dict[str, Any] = field(default_factory=dict)  # the document's fields that describe it
    signature: str = ""  # hexadecimal; empty if the text is too short to compare
    bands: list[int] = field(default_factory=list)


Steps = Generator[None, None, Page]


def read_page(
    url: str, body: bytes, content_type: str | None, media_type: str, needs: Needs
) -> Page:
    return all_at_once(reading_steps(url, body, content_type, media_type, needs))


def all_at_once(steps: Steps) -> Page:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            page: Page = end.value
            return page


def reading_steps(
    url: str, body: bytes, content_type: str | None, media_type: str, needs: Needs
) -> Steps:
    """Pauses between stages: pages that take each in turn find its code in the CPU's cache."""
    page = Page(was_read_for_text=needs.text)
    if media_type not in HTML_TYPES:
        if needs.text and media_type in READABLE_TYPES:
            _describe(page, MainText(_plain_text(body, content_type), 0.0), Facts())
        return page
    document, page.is_partial = tree_of(body, content_type)
    page.metas = page_metas(document)
    if needs.links:
        found = page_links(document, url, images=needs.images, assets=needs.assets)
        page.links, page.assets, page.refresh = found.links, found.assets, found.refresh
    if needs.text:
        facts = declared_facts(document, url)
        outline = outline_of(document, needs.style)  # last: it changes the tree
        page.is_partial |= outline is not None and outline.is_partial
        del document  # a tree is too large to keep while others wait
        yield
        main = main_text_in(outline, needs.style)
        del outline
        yield
        _describe(page, main, facts)
    return page


def _plain_text(body: bytes, content_type: str | None) -> str:
    """Decoded as a browser would, which for text is as for HTML."""
    encoding = parse_html(body[:65536].replace(b"<", b" "), content_type).encoding or "utf-8"
    try:
        text = body.decode(f"whatwg-{encoding}", errors="replace")
    except LookupError:
        text = body.decode(errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\0", "").strip()


def _describe(page: Page, main: MainText, facts: Facts) -> None:
    if not main.text:
        return
    language, confidence = identify_language(main.text)
    quality = quality_signals(main.text, main.link_density)
    page.text = main.text
    page.about = {
        "title": facts.title,
        "language": language,
        "language_confidence": confidence,
        "canonical_url": facts.canonical_url,
        "published": facts.published,
        "license": facts.license,
        "words": quality.words,
        "link_density": quality.link_density,
        "repeated_lines": quality.repeated_lines,
        "quality": quality.score,
    }
    if found := sketch(main.text):
        page.signature, page.bands = found.signature.hex(), list(found.bands)
