"""Which pages `render=auto` sends to the browser: empty shells, which scripts fill in."""

import turbohtml

from webcrawl.extract.html import parse_html
from webcrawl.extract.signs import MOUNT_POINTS, SCRIPT_TYPE, UNSHOWN

_BARE_CHARS = 150  # of a whole page, less spaces: a heading, a small menu and "Loading"
_PLACEHOLDER_CHARS = 40
_FRAME_CHARS = 2500  # of the menus and footer around an empty mount point


def looks_like_shell(body: bytes, content_type: str | None) -> bool:
    """Whether it has a script, and either next to no text or an empty place for an application."""
    document = parse_html(body, content_type)
    types = (script.attr("type") or "" for script in document.select("script"))
    if not any(SCRIPT_TYPE.fullmatch(kind[:100]) for kind in types):
        return False
    chars = _strip_and_count(document)
    if chars < _BARE_CHARS or chars > _FRAME_CHARS:
        return chars < _BARE_CHARS
    return any(_chars(place) < _PLACEHOLDER_CHARS for place in document.select(MOUNT_POINTS)[:20])


def shown_chars(body: bytes, content_type: str | None) -> int:
    return _strip_and_count(parse_html(body, content_type))


def _strip_and_count(document: turbohtml.Document) -> int:
    for element in reversed(document.select(UNSHOWN)):
        element.decompose()
    return _chars(document)


def _chars(node: turbohtml.Document | turbohtml.Element) -> int:
    return sum(map(len, node.text.split()))
