"""Extraction: a pure function from a response's bytes to a `Page`.

`EXTRACTORS` chooses the function by media type. None reads a file or the network, so the same bytes
give the same page on every run and in any process, unless a PDF passes its limit on time. A new
format is a new row in that table.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from turbohtml import Document

from webcrawl.extract.declarations import Declarations
from webcrawl.extract.facts import Facts, declared_facts, one_line
from webcrawl.extract.ftp_listing import listing_links
from webcrawl.extract.html import plain_text, tree_of
from webcrawl.extract.language import identify_language
from webcrawl.extract.links import (
    canonical_in,
    css_links,
    embedded_pdfs,
    page_links,
    page_metas,
    web_urls,
)
from webcrawl.extract.maintext import MainText, TextStyle, main_text
from webcrawl.extract.media import FTP_LISTING, HTML_TYPES, PDF
from webcrawl.extract.pool import memory_limit
from webcrawl.extract.quality import count_words, quality_signals
from webcrawl.extract.signs import is_short, signs_of
from webcrawl.extract.similarity import sample_of, shingles_of, short_text_bands, sketch_of
from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import Reason
from webcrawl.model.signs import Signs
from webcrawl.model.url_meta import Mark
from webcrawl.policy.judging import NOTICE_WORDS, SHORT_WORDS
from webcrawl.policy.urls import resolve

_MENU_LINKS = 10
_PDF_MEMORY = 2 << 30


class Needs(NamedTuple):
    """The parts of a page that the caller will use. The others are not computed."""

    text: bool = True
    links: bool = True
    images: bool = False  # as links
    pdfs: bool = False  # those that are embedded, as links
    assets: bool = False
    routes: bool = False  # links keep their hash routes
    style: TextStyle = TextStyle()
    signs: int = 0  # are gathered if the text has at most this many words
    description: bool = True  # of HTML's text: its facts, language, quality and fingerprints


@dataclass(slots=True)
class Page:
    """What a body holds: its links, its main text, and that text's description and MinHash."""

    links: list[str] = field(default_factory=list)
    assets: list[str] = field(default_factory=list)
    refresh: str | None = None
    marks: dict[str, Mark] = field(default_factory=dict)  # of some of the links
    canonical: str | None = None
    metas: list[tuple[str, str]] = field(default_factory=list)
    was_read_for_text: bool = False
    is_partial: bool = False  # the body passed a limit, and only its start was read
    text: str = ""  # plain, which is what pages are compared and rated by
    markdown: str = ""  # the same text, if that style was asked for
    without_text: Reason = Reason.NO_TEXT  # why, if it has none
    about: dict[str, Any] = field(default_factory=dict)  # the document's fields that describe it
    signature: str = ""  # hexadecimal; empty if the text is too short for one
    bands: list[int] = field(default_factory=list)
    sample: str = ""  # of its shingles, to compare it with its twins
    signs: Signs | None = None

    @property
    def fields(self) -> dict[str, Any]:
        """The fields of its document that extraction decides."""
        return {"text": self.markdown or self.text, **self.about}

    @property
    def is_listing(self) -> bool:
        """Whether most of its main text is links."""
        return bool(self.about.get("link_density", 0) > 0.5)


def extract(url: str, body: bytes, content_type: str | None, media_type: str, needs: Needs) -> Page:
    """`content_type` is the header as sent, and `media_type` what the body proved to be."""
    Hook.EXTRACTING.reach(body)
    extractor = EXTRACTORS.get(media_type)
    page = extractor(url, body, content_type, needs) if extractor else Page()
    if page.text:
        page.about["media_type"] = media_type
    return page


def _from_html(url: str, body: bytes, content_type: str | None, needs: Needs) -> Page:
    document, is_partial = tree_of(body, content_type)
    page = Page(metas=page_metas(document), was_read_for_text=needs.text, is_partial=is_partial)
    page.canonical = canonical_in(document, url)
    if needs.links:
        found = page_links(
            document, url, images=needs.images, assets=needs.assets, routes=needs.routes
        )
        page.links, page.assets, page.refresh, page.marks = found
        if others := [*page.marks, *(embedded_pdfs(document, url) if needs.pdfs else ())]:
            page.links = list(dict.fromkeys([*page.links, *others]))
    if needs.text and not needs.description:
        page.text = main_text(document).text
        page.about = {"words": count_words(page.text)}
    elif needs.text:
        declared = Declarations(document)
        facts = declared_facts(declared, url)
        main = main_text(document, needs.style, declared)  # last, because it changes the tree
        page.is_partial |= main.is_partial
        _describe(page, main, facts)
    if needs.signs and _is_short(page, body, document, needs):
        fresh = tree_of(body, content_type).document  # few pages are short, and those parse fast
        page.signs = signs_of(fresh, url, page.text if needs.text else None)
    return page


def _is_short(page: Page, body: bytes, document: Document, needs: Needs) -> bool:
    most_words = needs.signs
    if page.is_partial:
        return False
    if most_words <= SHORT_WORDS and (len(page.links) > _MENU_LINKS or b"<script" not in body):
        most_words = NOTICE_WORDS  # only a challenge is longer, and it has scripts but no menus
    if page.was_read_for_text:
        return bool(page.about.get("words", 0) <= most_words)
    # Menus count as text in an error page, whose links are not read.
    return is_short(document, most_words, menus_count=not needs.links)


def _from_text(url: str, body: bytes, content_type: str | None, needs: Needs) -> Page:
    page = Page(was_read_for_text=needs.text)
    if needs.text:
        _describe(page, MainText(plain_text(body, content_type), 0.0), Facts())
    return page


def _from_pdf(url: str, body: bytes, content_type: str | None, needs: Needs) -> Page:
    from webcrawl.extract.pdf import read_pdf  # slow to import

    with memory_limit(_PDF_MEMORY):
        pdf = read_pdf(body, wants_text=needs.text)
    page = Page(was_read_for_text=needs.text, is_partial=pdf.is_partial)
    page.without_text = pdf.trouble or Reason.NO_TEXT
    if needs.links:
        page.links = web_urls(url, pdf.links)
    _describe(page, MainText(pdf.text, 0.0), Facts(one_line(pdf.title)))
    return page


def _from_css(url: str, body: bytes, content_type: str | None, needs: Needs) -> Page:
    return Page(assets=css_links(body, url) if needs.assets else [])


def _from_ftp_listing(url: str, body: bytes, content_type: str | None, needs: Needs) -> Page:
    return Page(links=[link for name in listing_links(body) if (link := resolve(name, url))])


EXTRACTORS: dict[str, Callable[[str, bytes, str | None, Needs], Page]] = {
    **dict.fromkeys(HTML_TYPES, _from_html),
    "text/plain": _from_text,
    "text/markdown": _from_text,
    PDF: _from_pdf,
    "text/css": _from_css,
    FTP_LISTING: _from_ftp_listing,
}


def _describe(page: Page, main: MainText, facts: Facts) -> None:
    if not main.text:
        return
    language, confidence, script = identify_language(main.text)
    shingles = shingles_of(main.text)
    quality = quality_signals(main.text, main.link_density, shingles)
    page.text, page.markdown = main.text, main.markdown
    page.about = {
        "title": facts.title,
        "language": language,
        "language_confidence": confidence,
        "script": script,
        "canonical_url": facts.canonical_url,
        "published": facts.published,
        "license": facts.license,
        "words": quality.words,
        "link_density": quality.link_density,
        "repeated_lines": quality.repeated_lines,
        "quality": quality.score,
    }
    page.sample = sample_of(shingles, facts.title)
    if found := sketch_of(shingles):
        page.signature, page.bands = found.signature.hex(), list(found.bands)
    elif not page.is_listing:
        opens = main.opens_with_heading
        page.bands = short_text_bands(main.text, facts.title, opens_with_heading=opens)
