"""A page's main text, without its chrome.

The tree is flattened into blocks (`visible`, `outline`), each block is described (`features`)
and rated (`network`), and the chosen ones (`selection`) are written out (`render`).
"""

from dataclasses import dataclass

from turbohtml import Document

from webcrawl.extract.maintext import render
from webcrawl.extract.maintext.features import Layout
from webcrawl.extract.maintext.network import rate_blocks, trained_networks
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
    is_partial: bool = False  # the page passed the limit on blocks
    markdown: str = ""  # on request


def main_text(document: Document, style: TextStyle = TextStyle()) -> MainText:
    """The text is empty only for a page that shows none. The document is changed."""
    if (body := document.find("body")) is None:
        return MainText("", 0.0)
    if style.alt_text:
        render.show_alt_text(body)
    if style.markdown:
        render.mark_inline_styles(body)
    outline = visible_outline(body, "> " if style.markdown else "")
    if not outline.blocks:
        return MainText("", 0.0, outline.is_partial)
    layout = Layout(outline)
    chosen = choose(layout, rate_blocks(layout, trained_networks()))
    blocks = [outline.blocks[index] for index in chosen]
    text, markdown = (
        render.as_plain_text(blocks),
        render.as_markdown(blocks) if style.markdown else "",
    )
    return MainText(text, layout.link_density(chosen), outline.is_partial, markdown)
