"""The part of a page that a reader sees, as an outline."""

import re

from turbohtml import Element, Text
from turbohtml.clean import collapse_whitespace_node

from webcrawl.extract.maintext.inline import BREAK
from webcrawl.extract.maintext.notation import is_outermost, spell_out, strike
from webcrawl.extract.maintext.outline import BLOCK_TAGS, Outline
from webcrawl.extract.maintext.styles import Effect, styled_elements

_NEVER_TEXT = (
    "script,style,template,svg,iframe,select,textarea,datalist,video,audio,canvas,noembed,"
    "noframes,title,rt,rp,meter,progress,object[data],td.gutter"
)
_CHROME_ROLES = ("navigation", "contentinfo", "dialog", "alertdialog", "menu", "menubar", "search")
_TAG_OF_ROLE = {"main": "main", "complementary": "aside", "banner": "header", "row": "tr"}
_TAG_OF_ROLE |= dict.fromkeys(_CHROME_ROLES, "nav")
_TAG_OF_ROLE |= dict.fromkeys(("cell", "gridcell", "columnheader", "rowheader"), "td")
_HIDDEN = "noscript"
_CHROME = frozenset(("nav", "footer", "dialog", _HIDDEN))
_IN_CHROME = "nav *,footer *"
_UNFOLDERS = "[aria-controls],[data-toggle=collapse],[data-bs-toggle=collapse]"
_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href")
_MAY_KEEP_LINES = ":is(div,p,code,span):not(pre *)"
_INDENTED = re.compile(r"\S *\n+(?:  |\t)")
_SHORTEST_PROSE = 60
_LITTLE, _PLENTY = 250, 850


def visible_outline(body: Element) -> Outline:
    """Leaves out declared chrome and hidden elements, unless the page's content is in them."""
    spell_out(body)
    _retag(body.remove(_NEVER_TEXT))
    _apply_styles(body, f":not({_IN_CHROME})")  # the rest is seldom read, and is a third of a page
    collapse_whitespace_node(body)
    outline = Outline(body, _CHROME)
    if not outline.skipped_any or _has_prose(outline, _LITTLE):
        return outline
    # Content for readers without scripts, an unclosed <nav>, or a page that scripts unveil.
    _apply_styles(body, f":is({_IN_CHROME})")
    everything = Outline(body, frozenset())
    if _has_prose(everything, _PLENTY) and not _stands_alone(outline):
        return everything
    return outline if outline.blocks else Outline(body, frozenset((_HIDDEN,)))


def _retag(body: Element) -> None:
    """Give elements the tag that their attributes amount to, so that the walk reads only tags."""
    for element in body.select("[role]"):
        tag = _TAG_OF_ROLE.get(element.attr("role") or "")
        is_generic = element.tag == "div" or (element.tag == "span" and tag == "td")
        if tag and (is_generic or tag == "nav"):
            element.tag = tag
    for note in body.select("aside:is([role=note],[class*=footnote])"):
        note.tag = "div"


def _apply_styles(body: Element, where: str) -> None:
    """`where` is a selector for the elements to look at."""
    hidden = body.select(f"[hidden]{where},[aria-hidden=true]:not(:empty){where}")
    for element, effect in styled_elements(body, where):
        if effect is Effect.HIDDEN:
            hidden.append(element)
        else:
            _apply(effect, element)
    buttons = _buttons_by_panel(body) if hidden else {}
    for element in hidden:
        if (button := buttons.get(element.attr("id") or "")) is not None:
            if button.tag == "button" and not button.closest("h1,h2,h3,h4,h5,h6"):
                button.tag = "summary"
        elif not _is_only_folded(element):
            element.tag = _HIDDEN


def _apply(effect: Effect, element: Element) -> None:
    if effect is Effect.PARTS_CHILDREN:
        _part_children(element)
    elif effect is Effect.OWN_LINE:
        if element.tag not in BLOCK_TAGS and len(element):
            element.wrap(Element("x-line"))
    elif effect is Effect.DECORATION:
        element.clear()
    elif effect is Effect.STRUCK:
        strike(element)
    elif element.matches(_MAY_KEEP_LINES) and is_outermost(element, effect.name.lower()):
        _keep_lines(element, is_code=effect is Effect.PREFORMATTED)


def _part_children(container: Element) -> None:
    """In a listing a space would change the code, and a grid's rows are the lines."""
    children = [
        node for node in container if type(node) is not Element or node.tag not in BLOCK_TAGS
    ]
    if children and container.closest("pre"):
        for child in children if container.tag == "code" else ():
            if type(child) is Element:
                child.wrap(Element("x-line"))
    else:
        for child in children[1:]:
            child.insert_before(Text(" "))


def _keep_lines(element: Element, *, is_code: bool) -> None:
    """Editors and chat programs keep the lines of prose too, so indentation tells it from code."""
    text, is_box = element.text, element.tag in ("div", "code")
    if is_code:
        is_listing = "\n" in text.strip() or (is_box and element.find(["br", "div"]))
    else:
        is_listing = is_box and _INDENTED.search(text) and not element.find("p")
    if is_listing:
        element.tag = "pre"
    elif "\n" in text.strip():
        for node in element.descendants:
            if type(node) is Text and not node.data.isspace():
                node.data = node.data.replace("\n", BREAK)


def _buttons_by_panel(body: Element) -> dict[str, Element]:
    """By the id of the element that each unfolds, unless it pops up a menu or a dialog."""
    return {
        name.removeprefix("#"): button
        for button in body.select(_UNFOLDERS)
        if button.attr("aria-haspopup") in (None, "false")
        for name in next(filter(None, map(button.attr, _TARGETS)), "").split()
    }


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
