"""Which pages `render=auto` sends to the browser: empty shells, and lists that scripts extend."""

from typing import Literal

import turbohtml

from webcrawl.extract.html import parse_html
from webcrawl.extract.signs import MOUNT_POINTS, SCRIPT_TYPE, UNSHOWN
from webcrawl.render.more import offers_more

_BARE_CHARS = 150  # of a whole page, less spaces: a heading, a small menu and "Loading"
_PLACEHOLDER_CHARS = 40
_FRAME_CHARS = 2500  # of the menus and footer around an empty mount point


def scripted_kind(body: bytes, content_type: str | None) -> Literal["shell", "list"] | None:
    """A shell has next to no text, or an empty mount point. A list has a "load more"."""
    document = parse_html(body, content_type)
    types = (script.attr("type") or "" for script in document.select("script"))
    if not any(SCRIPT_TYPE.fullmatch(kind[:100]) for kind in types):
        return None
    is_list = offers_more(document)
    return "shell" if _is_shell(document) else "list" if is_list else None


def _is_shell(document: turbohtml.Document) -> bool:
    chars = _strip_and_count(document)
    if chars < _BARE_CHARS or chars > _FRAME_CHARS:
        return chars < _BARE_CHARS
    return any(_chars(place) < _PLACEHOLDER_CHARS for place in document.select(MOUNT_POINTS)[:20])


def has_modules(body: bytes, content_type: str | None) -> bool:
    return parse_html(body, content_type).select_one("script[type=module i]") is not None


def shown_chars(body: bytes, content_type: str | None) -> int:
    return _strip_and_count(parse_html(body, content_type))


def _strip_and_count(document: turbohtml.Document) -> int:
    for element in reversed(document.select(UNSHOWN)):
        element.decompose()
    return _chars(document)


def _chars(node: turbohtml.Document | turbohtml.Element) -> int:
    return sum(map(len, node.text.split()))
