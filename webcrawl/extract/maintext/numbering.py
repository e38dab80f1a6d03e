"""The numbers that a browser works out: of a list's items, and of a table's columns."""

from string import ascii_lowercase

from turbohtml import Element

_MAX_COLSPAN, _MAX_SPANNED_COLUMN = 20, 40
_ROMAN = dict(
    zip(
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        strict=True,
    )
)


def item_number(item: Element, parent: Element, previous: int | None) -> int:
    step = 1 if parent.attr("reversed") is None else -1
    if previous is not None:
        return _number(item, "value", previous + step)
    first = 1 if step > 0 else sum(type(node) is Element for node in parent)
    return _number(item, "value", _number(parent, "start", first))


def item_label(number: int, style: str | None) -> str:
    """`style` is the list's `type`. The text may refer to "(b)" or "iv"."""
    label = ""
    if style in ("a", "A") and 0 < number <= len(ascii_lowercase):
        label = ascii_lowercase[number - 1]
    elif style in ("i", "I") and 0 < number < 4000:
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            label += letters * count
    return (label.upper() if style in ("A", "I") else label) or str(number)


class Columns:
    """Puts the cells of one group of rows in their columns. A cell that is spanned stays empty."""

    def __init__(self) -> None:
        self.rows = 0
        self._last_row: dict[int, float] = {}  # by column, of a cell that spans rows

    def place(self, row: list[str], cell: Element, text: str) -> None:
        while self._last_row.get(len(row), -1) >= self.rows:
            row.append("")
        first = len(row)
        row += [text, *[""] * (min(_number(cell, "colspan", 1), _MAX_COLSPAN) - 1)]
        if (span := _number(cell, "rowspan", 1)) != 1:
            last = self.rows + span - 1 if span else float("inf")
            self._last_row |= dict.fromkeys(range(first, min(len(row), _MAX_SPANNED_COLUMN)), last)


def _number(element: Element, attribute: str, default: int) -> int:
    if not (value := element.attr(attribute)):
        return default
    value = value.strip()
    return int(value) if value.removeprefix("-").isdecimal() and len(value) < 10 else default
