"""Numbers and text from the web, made fit for a terminal."""

from collections.abc import Container, Sequence


def printable(text: str) -> str:
    """Control characters are shown as escapes, so that they can't steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} s"


def next_try_in(seconds: float) -> str:
    return f"next try in {span(seconds)}" if seconds >= 1 else "next try now"


def size(number: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if number >= length:
            return f"{number / length:.1f} {unit}"
    return f"{number:.0f} B"


def printable_lines(text: str) -> str:
    """As `printable`, but line breaks and tabs stay."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def columns(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """Indented lines, with the columns named in `right` aligned right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = (
        [
            cell.rjust(width) if place in right else cell.ljust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        for row in rows
    )
    return [("  " + "  ".join(cells)).rstrip() for cells in aligned]


def with_detail(phrase: str, detail: str) -> str:
    return f"{phrase} ({detail})" if detail else phrase
