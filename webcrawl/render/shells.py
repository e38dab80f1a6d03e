"""Which pages `render=auto` sends to the browser: empty shells, on hosts where that pays."""

import re

import turbohtml

from webcrawl.extract.html import parse_html

_BARE_CHARS = 150  # of a whole page, less spaces: a heading, a small menu and "Loading"
_PLACEHOLDER_CHARS = 40
_FRAME_CHARS = 2500  # of the menus and footer around an empty mount point
_SCRIPT_TYPE = re.compile(r"\s*(?:module|.*(?:java|ecma)script.*|text/babel)?\s*", re.IGNORECASE)
_MOUNT_POINTS = (
    "main, [role=main], app-root, [ng-app], [ng-view], [ui-view], [data-reactroot], #root, #app, "
    "#__next, #__nuxt, #___gatsby, #svelte, #q-app, #main, #content, #application"
)
_UNSHOWN = "script, style, noscript, template, svg, title"

_TRIAL_RENDERS = 5  # in vain, before a host where none has paid is left alone
_LAPSE_RENDERS = 25  # in vain in a row, where some have paid
_RETRY_EVERY = 20


def looks_like_shell(body: bytes, content_type: str | None) -> bool:
    """Whether it has a script, and either next to no text or an empty place for an application."""
    document = parse_html(body, content_type)
    types = (script.attr("type") or "" for script in document.select("script"))
    if not any(_SCRIPT_TYPE.fullmatch(kind[:100]) for kind in types):
        return False
    chars = _strip_and_count(document)
    if chars < _BARE_CHARS or chars > _FRAME_CHARS:
        return chars < _BARE_CHARS
    return any(_chars(place) < _PLACEHOLDER_CHARS for place in document.select(_MOUNT_POINTS)[:20])


def shown_chars(body: bytes, content_type: str | None) -> int:
    return _strip_and_count(parse_html(body, content_type))


def _strip_and_count(document: turbohtml.Document) -> int:
    for element in reversed(document.select(_UNSHOWN)):
        element.decompose()
    return _chars(document)


def _chars(node: turbohtml.Document | turbohtml.Element) -> int:
    return sum(map(len, node.text.split()))


class Payoff:
    """What rendering has brought on one host, kept in a dict that is stored with the host."""

    def __init__(self, notes: dict[str, int]) -> None:
        self._notes = notes

    def wants_another(self) -> bool:
        """Ask once for each shell: a host that was given up is tried again now and then."""
        notes = self._notes
        if notes.get("in_vain", 0) < (_LAPSE_RENDERS if notes.get("paid") else _TRIAL_RENDERS):
            return True
        notes["skipped"] = notes.get("skipped", 0) + 1
        return notes["skipped"] % _RETRY_EVERY == 0

    def learn(self, *, has_paid: bool) -> None:
        notes = self._notes
        notes["paid"] = notes.get("paid", 0) + has_paid
        notes["in_vain"] = 0 if has_paid else notes.get("in_vain", 0) + 1
