"""Write the chosen blocks of a page out as plain text or Markdown."""

import re
from collections.abc import Iterable
from itertools import groupby

from turbohtml import Element, Text

from webcrawl.extract.maintext.outline import CELL_GAP, HEADINGS, Block

# Inline markup travels through the outline as control characters, which no output keeps.
_STRONG, _EMPHASIS, _CODE = "\x01", "\x02", "\x03"
_MARKS = {"b": _STRONG, "strong": _STRONG, "i": _EMPHASIS, "em": _EMPHASIS, "code": _CODE}
_MOST_MARKED = 20_000
_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")
_LINE_OPENER = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>+=~-]))", re.MULTILINE)


def show_alt_text(body: Element) -> None:
    for image in body.select("img[alt]"):
        image.append(Text(f" {image.attr('alt') or ''} "))


def mark_inline_styles(body: Element) -> None:
    for element in body.find_all([*_MARKS], limit=_MOST_MARKED):
        inner: object = element
        for _ in range(3):
            if isinstance(inner, Element) and len(inner) == 1:
                inner = inner[0]
        if isinstance(inner, Text) and (core := inner.data.strip()) and not element.closest("pre"):
            mark = _MARKS[element.tag]
            core = core.strip(_STRONG + _EMPHASIS) if mark == _CODE else core
            if core and core[0] != mark and _CODE not in core:
                before, _, after = inner.data.partition(inner.data.strip())
                inner.data = f"{before}{mark}{core}{mark}{after}"


def as_plain_text(blocks: Iterable[Block]) -> str:
    parts = []
    previous = ""
    for text, _, tag, prefix in blocks:
        prefix = prefix.replace("> ", "")
        run = "list" if prefix else tag
        parts.append("\n" if run == previous and run in ("list", "tr") else "\n\n")
        parts.append(_prefixed(text, prefix) if prefix else text)
        previous = run
    return _printable("".join(parts[1:]))


def as_markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for tag, run in groupby(blocks, key=lambda block: block[2]):
        if tag == "tr":
            rows = list(run)
            parts.append(_prefixed(_table([row[0] for row in rows]), rows[0][3]))
        else:
            texts = [_prefixed(_markdown(text, tag), prefix) for text, _, _, prefix in run]
            parts.append(("\n" if tag == "li" else "\n\n").join(texts))
    return _printable("\n\n".join(parts))


def _markdown(text: str, tag: str) -> str:
    if tag == "pre":
        fence = _fence(text, 3)
        return f"{fence}\n{text}\n{fence}"
    if tag in HEADINGS:
        return f"{'#' * int(tag[1])} {_inline(text)}".replace("\n", " ")
    return _LINE_OPENER.sub(r"\1\\", _inline(text)).replace("\n", "  \n")


def _inline(text: str) -> str:
    pieces = text.split(_CODE)
    for index, piece in enumerate(pieces):
        if index % 2 and index < len(pieces) - 1:
            fence, pad = _fence(piece, 1), " " * ("`" in piece)
            pieces[index] = f"{fence}{pad}{piece}{pad}{fence}".replace("\n", " ")
        else:
            escaped = _SPECIAL.sub(r"\\\g<0>", piece)
            pieces[index] = escaped.replace(_STRONG, "**").replace(_EMPHASIS, "*")
    return "".join(pieces)


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _table(rows: list[str]) -> str:
    cells = [[_inline(cell).replace("|", r"\|") for cell in row.split(CELL_GAP)] for row in rows]
    width = max(map(len, cells))
    cells[0] += [""] * (width - len(cells[0]))
    cells.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _prefixed(text: str, prefix: str) -> str:
    if "\n" in text:
        text = text.replace("\n", "\n" + re.sub("[^>]", " ", prefix))
    return prefix + text


def _printable(text: str) -> str:
    """Without control characters or lone surrogates, which harm terminals and encoders."""
    data = text.replace("\xa0", " ").replace("\xad", "").encode(errors="replace")
    if any(map(data.__contains__, _CONTROLS)):  # rare, and faster to find than to delete
        data = data.translate(None, _CONTROLS)
    return data.decode().rstrip()
