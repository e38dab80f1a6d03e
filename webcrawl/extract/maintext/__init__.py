"""A page's main text, without its chrome.

The tree is flattened into blocks (`visible`, `outline`), each block is described (`features`)
and rated (`network`), and the chosen ones (`selection`) are written out (`render`).
"""

from dataclasses import dataclass, replace

import turbohtml
from turbohtml import Document, Element

from webcrawl.extract.declarations import Declarations
from webcrawl.extract.maintext import render
from webcrawl.extract.maintext.claims import Claims
from webcrawl.extract.maintext.features import Layout
from webcrawl.extract.maintext.network import rate_blocks, trained_networks
from webcrawl.extract.maintext.outline import HEADINGS, Block, Outline
from webcrawl.extract.maintext.selection import choose
from webcrawl.extract.maintext.visible import visible_outline

_SHORTEST_DECLARED, _MOST_DECLARED_TAGS = 200, 20_000


@dataclass(frozen=True, slots=True)
class TextStyle:
    """How main text is written: with images' alt text or not, and as Markdown too or not."""

    alt_text: bool = False
    markdown: bool = False


@dataclass(frozen=True, slots=True)
class MainText:
    """A page's main text, and the share of that text that is in links."""

    text: str
    link_density: float
    is_partial: bool = False  # the page passed the limit on blocks
    markdown: str = ""  # on request
    opens_with_heading: bool = False


def main_text(
    document: Document, style: TextStyle = TextStyle(), declared: Declarations | None = None
) -> MainText:
    """The text is empty only for a page that shows none. The document is changed."""
    if (body := document.find("body")) is None:
        return MainText("", 0.0)
    claims = Claims.of(declared or Declarations(document))
    outline = _outline(body, style)
    blocks, link_density = outline.blocks, 0.0
    if blocks:
        if style.markdown:  # the same blocks are to be chosen for either form
            outline.blocks = render.without_styles(blocks)
        layout = Layout(outline, claims)
        chosen = choose(layout, rate_blocks(layout, trained_networks()))
        blocks, link_density = [blocks[index] for index in chosen], layout.link_density(chosen)
    shown = _written(blocks, link_density, style)
    if len(claims.article_body) > 2 * len(shown.text) + _SHORTEST_DECLARED:
        title = [block for block in blocks if block[2] == "h1"][:1]
        article = _written(title + _declared_blocks(claims.article_body, style), 0.0, style)
        shown = article if len(article.text) > 2 * len(shown.text) else shown
    return replace(shown, is_partial=True) if outline.is_partial else shown


def _outline(body: Element, style: TextStyle) -> Outline:
    if style.alt_text:
        render.show_alt_text(body)
    if style.markdown:
        render.mark_inline_styles(body)
    return visible_outline(body)


def _declared_blocks(article: str, style: TextStyle) -> list[Block]:
    """JSON-LD's `articleBody` is all that some pages have of their article until scripts run."""
    if "</" not in article or article.count("<") > _MOST_DECLARED_TAGS:
        article = "<p>" + article.replace("<", "&lt;").replace("\n", "<p>")
    body = turbohtml.parse(article, allow_declarative_shadow_roots=False).find("body")
    return [] if body is None else _outline(body, style).blocks


def _written(blocks: list[Block], link_density: float, style: TextStyle) -> MainText:
    markdown = render.as_markdown(blocks) if style.markdown else ""
    opens_with_heading = bool(blocks) and blocks[0][2] in HEADINGS
    return MainText(render.as_plain_text(blocks), link_density, False, markdown, opens_with_heading)
