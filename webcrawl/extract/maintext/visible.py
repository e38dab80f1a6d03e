"""The part of a page that a reader sees, as an outline."""

from turbohtml import Element
from turbohtml.clean import collapse_whitespace_node

from webcrawl.extract.maintext.outline import Outline

_NEVER_TEXT = (
    "script,style,template,svg,iframe,select,textarea,datalist,video,audio,canvas,noembed,"
    "noframes,title,rt,rp"
)
# Labels for screen readers, and the line numbers beside code.
_ASIDES = ".sr-only,.visually-hidden,.screen-reader-text,td.linenos,td.gutter"
_INVISIBLE = '[hidden],[aria-hidden=true],[style*="display:none"],[style*="display: none"]'
_CHROME_ROLES = ("navigation", "contentinfo", "dialog", "alertdialog", "menu", "menubar", "search")
_TAG_OF_ROLE = {"main": "main", "complementary": "aside", "banner": "header"}
_TAG_OF_ROLE |= dict.fromkeys(_CHROME_ROLES, "nav")
_HIDDEN = "noscript"
_CHROME = frozenset(("nav", "footer", "dialog", _HIDDEN))
_SHORTEST_PROSE = 60
_LITTLE, _PLENTY = 250, 850


def visible_outline(body: Element, quote_mark: str = "") -> Outline:
    """Leaves out declared chrome and hidden elements, unless the page's content is in them."""
    collapse_whitespace_node(body.remove(f"{_NEVER_TEXT},{_ASIDES}"))
    _retag(body)
    outline = Outline(body, _CHROME, quote_mark)
    if not outline.skipped_any or _has_prose(outline, _LITTLE):
        return outline
    # Content for readers without scripts, an unclosed <nav>, or a page that scripts unveil.
    everything = Outline(body, frozenset(), quote_mark)
    if _has_prose(everything, _PLENTY) and not _stands_alone(outline):
        return everything
    return outline if outline.blocks else Outline(body, frozenset((_HIDDEN,)), quote_mark)


def _retag(body: Element) -> None:
    """Give elements the tag that their attributes amount to, so that the walk reads only tags."""
    for element in body.select("[role]"):
        tag = _TAG_OF_ROLE.get(element.attr("role") or "")
        if tag == "nav" or (tag and element.tag == "div"):
            element.tag = tag
    for note in body.select("aside[role=note],aside[class*=footnote]"):
        note.tag = "div"
    for element in body.select(_INVISIBLE):
        if not _is_only_folded(element):
            element.tag = _HIDDEN


def _is_only_folded(element: Element) -> bool:
    first = next(iter(element), None)
    return (
        element.attr("role") in ("tabpanel", "region")
        or element.attr("hidden") == "until-found"
        or (element.attr("id") or "").startswith("S:")  # React streams content in these
        or (isinstance(first, Element) and first.tag == "math")  # drawn as an image instead
    )


def _has_prose(outline: Outline, length: int) -> bool:
    for text, linked, _, _ in outline.blocks:
        if len(text) - linked > _SHORTEST_PROSE:
            length -= len(text) - linked
            if length <= 0:
                return True
    return False


def _stands_alone(outline: Outline) -> bool:
    """A title with a paragraph is a short page, however wordy its footer."""
    return {"h1", "p"} <= {tag for text, linked, tag, _ in outline.blocks if not linked}
