"""What an element's `class` and `style` attributes do to its text on a desktop screen.

Style sheets are not read, so only classes that mean the same on nearly every site count.
"""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from itertools import compress, repeat
from typing import TypeVar, cast

from turbohtml import Element

T = TypeVar("T")


class Effect(IntEnum):
    """Of an attribute's several effects, the first counts."""

    DECORATION = auto()  # never text: an icon's name, a line number, a label for screen readers
    HIDDEN = auto()
    STRUCK = auto()
    PREFORMATTED = auto()
    KEEPS_LINES = auto()
    PARTS_CHILDREN = auto()  # a flex or grid container
    OWN_LINE = auto()


_CLASSES = {
    Effect.DECORATION: "sr-only visually-hidden visuallyhidden visually-hidden-focusable "
    "screen-reader-text screen-reader-only element-invisible show-for-sr linenos lineno "
    "material-icons material-icons-outlined material-icons-round material-symbols-outlined "
    "material-symbols-rounded material-symbols-sharp MathJax_Preview mw-editsection",
    Effect.HIDDEN: "hidden d-none hide is-hidden invisible",
    Effect.STRUCK: "line-through text-decoration-line-through strikethrough",
    Effect.PREFORMATTED: "whitespace-pre",
    Effect.KEEPS_LINES: "whitespace-pre-wrap whitespace-pre-line",
    Effect.PARTS_CHILDREN: "flex d-flex inline-flex d-inline-flex grid d-grid",
    Effect.OWN_LINE: "block d-block",
}
_EFFECT_OF_CLASS = {name: effect for effect, names in _CLASSES.items() for name in names.split()}
_HIDING_CLASSES = frozenset(_CLASSES[Effect.HIDDEN].split())
_DISPLAYS = "hidden none visible block flex grid table contents inline inline-block inline-flex"
# Tailwind's and Bootstrap's classes for a screen of some width or more. The widest one decides.
_SHOWS_FROM_WIDTH = {
    form.format(width, display): (rank, display not in ("hidden", "none"))
    for rank, width in enumerate(("sm", "md", "lg", "xl"))
    for display in [*_DISPLAYS.split(), "table-cell", "table-row"]
    for form in ("{}:{}", "{}:!{}", "d-{}-{}")
}
_TELLING_CLASSES = frozenset([*_EFFECT_OF_CLASS, *_SHOWS_FROM_WIDTH])
_DECLARATIONS = {
    Effect.HIDDEN: "display:none|visibility:(?:hidden|collapse)",
    Effect.STRUCK: "text-decoration(?:-line)?:[^;]*line-through",
    Effect.PREFORMATTED: "white-space:pre(?!-)",
    Effect.KEEPS_LINES: "white-space:(?:pre-|break-spaces)",
    Effect.PARTS_CHILDREN: "display:(?:inline-)?(?:flex|grid|table-row)",
    Effect.OWN_LINE: "display:(?:block|list-item|table)",
}
_DECLARED = re.compile(";(?:{})".format("|".join(f"({rule})" for rule in _DECLARATIONS.values())))
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 300, 40_000


class ByAttribute(dict[str, T]):
    """A cache of a function of an attribute's value. A dict answers without a Python call."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, value: str) -> T:
        result = self._function(value)
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if len(value) <= _LONGEST_REMEMBERED:
            self[value] = result
        return result


def _effect_of_classes(classes: str) -> Effect | None:
    if not (names := _TELLING_CLASSES.intersection(classes.split())):
        return None
    if rules := names & _SHOWS_FROM_WIDTH.keys():
        _, is_shown = max(map(_SHOWS_FROM_WIDTH.__getitem__, rules))
        names -= _HIDING_CLASSES
        if not is_shown:
            return Effect.HIDDEN
    return min(filter(None, map(_EFFECT_OF_CLASS.get, names)), default=None)


def _effect_of_style(style: str) -> Effect | None:
    found = [
        rule.lastindex or 1 for rule in _DECLARED.finditer(";" + "".join(style.lower().split()))
    ]
    return list(_DECLARATIONS)[min(found) - 1] if found else None


_EFFECT_OF_CLASSES, _EFFECT_OF_STYLE = (
    ByAttribute(_effect_of_classes),
    ByAttribute(_effect_of_style),
)


def styled_elements(body: Element, where: str) -> Iterator[tuple[Element, Effect]]:
    """Those that match the selector `where`, and whose class or style has an effect."""
    for attribute, effect_of in (("class", _EFFECT_OF_CLASSES), ("style", _EFFECT_OF_STYLE)):
        elements = body.select(f"[{attribute}]:not(:empty){where}")
        values = cast(Iterator[str], map(Element.attr, elements, repeat(attribute), repeat("")))
        effects = list(map(effect_of.__getitem__, values))
        yield from zip(compress(elements, effects), filter(None, effects), strict=True)
