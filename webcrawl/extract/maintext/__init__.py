"""A page's main text, without its chrome.

The tree is flattened into blocks (`visible`, `outline`), each block is described (`features`)
and rated (`network`), and the chosen ones (`selection`) are written out (`render`).
"""

from dataclasses import dataclass

from turbohtml import Document

from webcrawl.extract.maintext import render
from webcrawl.extract.maintext.features import Layout
from webcrawl.extract.maintext.network import rate_blocks, trained_networks
from webcrawl.extract.maintext.outline import Outline
from webcrawl.extract.maintext.selection import choose
from webcrawl.extract.maintext.visible import visible_outline


@dataclass(frozen=True, slots=True)
class TextStyle:
    """How main text is written: with images' alt text or not, as Markdown or plain."""

    alt_text: bool = False
    markdown: bool = False


@dataclass(frozen=True, slots=True)
class MainText:
    """A page's main text, and the share of that text that is in links."""

    text: str
    link_density: float


def main_text(document: Document, style: TextStyle = TextStyle()) -> MainText:
    """The text is empty only for a page that shows none. The document is changed."""
    return main_text_in(outline_of(document, style), style)


def outline_of(document: Document, style: TextStyle) -> Outline | None:
    body = document.find("body")
    if body is None:
        return None
    if style.alt_text:
        render.show_alt_text(body)
    if style.markdown:
        render.mark_inline_styles(body)
    return visible_outline(body, "> " if style.markdown else "")


def main_text_in(outline: Outline | None, style: TextStyle) -> MainText:
    if outline is None or not outline.blocks:
        return MainText("", 0.0)
    layout = Layout(outline)
    chosen = choose(layout, rate_blocks(layout, trained_networks()))
    write = render.as_markdown if style.markdown else render.as_plain_text
    return MainText(write([outline.blocks[index] for index in chosen]), layout.link_density(chosen))
