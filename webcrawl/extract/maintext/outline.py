"""A page flattened into blocks of text, and the regions of the tree that group them.

This walk is most of the cost of extraction, so blocks and regions are plain tuples.
"""

from contextlib import suppress
from itertools import islice

from turbohtml import Element, Text

from webcrawl.extract.maintext.hints import NAME_HINTS, TAG_HINTS
from webcrawl.extract.maintext.inline import BREAK, code_text, formula_text, joined

Block = tuple[str, int, str, str]  # text, characters in links, tag, list or quote prefix
Region = tuple[int, int, int]  # first block, one past the last, hints

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
CELL_GAP = "\t"
_MAX_BLOCKS, _MAX_BRANCHES = 100_000, 300_000  # the rest of a larger page is not read
_MAX_DEPTH = 560  # past the parser's own limit, and within Python's stack
_MAX_INDENT = 24
_MAX_COLSPAN, _MAX_COLUMNS = 20, 500
_LONGEST_SPLIT_CELL = 400
_LONGEST_BUTTON = 24
_UNSEEN = "".join(map(chr, range(33))) + "\x7f\xa0\u200b\u200c\u200d\u2060\ufeff"
_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "\u200b", "\uf0c1"))

_BLOCK, _NESTED, _LINK, _BREAK, _CODE, _ROW, _BUTTON, _FORMULA, _SET_ASIDE = range(9)
_BLOCK_TAGS = (
    "address article aside body caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form header hgroup hr legend main menu nav noscript ol p section summary table "
    "tbody td tfoot th thead ul"
)
_ROLES = dict.fromkeys([*_BLOCK_TAGS.split(), *HEADINGS], _BLOCK) | {
    "li": _NESTED,
    "blockquote": _NESTED,
    "a": _LINK,
    "br": _BREAK,
    "pre": _CODE,
    "xmp": _CODE,
    "tr": _ROW,
    "button": _BUTTON,
    "math": _FORMULA,
}


class Outline:
    """Blocks in reading order; regions with inner ones before those around them."""

    def __init__(self, root: Element, skipped: frozenset[str], quote_mark: str = "") -> None:
        self.blocks: list[Block] = []
        self.regions: list[Region] = []
        self.skipped_any = self.is_partial = False
        self._roles = _ROLES | dict.fromkeys(skipped, _SET_ASIDE)
        self._quote_mark = quote_mark
        self._parts: list[str] = []
        self._linked = self._branches = 0
        self._link_end = ""  # to part a link from one straight before it
        self._prefix = self._indent = ""
        try:
            self._walk(root, "div", False, 0)
        except _Full:
            self.is_partial = True
        with suppress(_Full):
            self._end_block("div")

    def _walk(self, parent: Element, within: str, in_link: bool, depth: int) -> None:
        parts, blocks, roles = self._parts, self.blocks, self._roles
        self._branches += 1
        if self._branches > _MAX_BRANCHES:
            raise _Full
        if depth > _MAX_DEPTH:
            parts.append(" ".join(parent.strings))
            return
        number = 0
        for node in parent:
            if type(node) is Text:
                text = node.data
                if parts or not text.isspace():
                    parts.append(text)
                    if in_link:
                        self._linked += len(text.strip())
                continue
            if type(node) is not Element:
                continue
            tag = node.tag
            role = roles.get(tag)
            if role is None:
                if len(node):
                    self._walk(node, within, in_link, depth + 1)
            elif role <= _NESTED:
                if parts:
                    self._end_block(within)
                start = len(blocks)
                if role == _NESTED:
                    indent = self._indent
                    number += 1
                    self._nest(tag, parent, number)
                if len(node) == 1 and type(only := node[0]) is Text and not in_link:
                    parts.append(only.data)
                else:
                    self._walk(node, tag, in_link, depth + 1)
                if parts:
                    self._end_block(tag)
                if role == _NESTED:
                    self._prefix = self._indent = indent
                end = len(blocks)
                if end > start:
                    hints = TAG_HINTS.get(tag, 0)
                    if names := node.attr("class"):
                        hints |= NAME_HINTS[names]
                    if (name := node.attr("id")) and not _is_slug(name, tag, names):
                        hints |= NAME_HINTS[name]
                    if hints or end - start > 1:
                        self.regions.append((start, end, hints))
            elif role == _LINK:
                if parts and parts[-1] is self._link_end:
                    parts.append(" ")
                start = len(parts)
                if len(node) == 1 and type(only := node[0]) is Text and node.attr("href"):
                    parts.append(text := only.data)
                    self._linked += len(text.strip())
                else:
                    self._walk(node, within, in_link or node.attr("href") is not None, depth + 1)
                if len(parts) == start + 1 and parts[-1] in _PERMALINK_SIGNS:
                    parts.pop()
                elif len(parts) > start:
                    self._link_end = parts[-1]
            elif role == _BREAK:
                if parts:
                    parts.append(BREAK)
            elif role == _ROW:
                self._read_row(node, in_link, depth + 2)
            elif role == _CODE:
                self._end_block(within)
                parts.append(code_text(node))
                self._end_block("pre")
            elif role == _FORMULA:
                parts.append(formula_text(node))
            elif role == _SET_ASIDE:
                self.skipped_any = True
                if parts and tag != "noscript":  # a block parts the words around it
                    parts.append(BREAK)
            elif within in HEADINGS or _is_caption(node):
                self._walk(node, within, in_link, depth + 1)

    def _nest(self, tag: str, parent: Element, number: int) -> None:
        if len(self._indent) > _MAX_INDENT:
            return
        if tag == "blockquote":
            self._prefix += self._quote_mark
            self._indent += self._quote_mark
            return
        marker = "- "
        if parent.tag == "ol":
            marker = f"{_number(parent, 'start') + number - 1}. "
        self._prefix = self._indent + marker
        self._indent += " " * len(marker)

    def _end_block(self, tag: str) -> None:
        parts = self._parts
        text = parts[0] if len(parts) == 1 else joined(parts)
        parts.clear()
        if tag != "pre":
            text = text.strip()
        if text.strip(_UNSEEN):
            self.blocks.append((text, self._linked, tag, self._prefix))
            self._prefix = self._indent
            if len(self.blocks) >= _MAX_BLOCKS:
                raise _Full
        self._linked = 0

    def _read_row(self, row: Element, in_link: bool, depth: int) -> None:
        """A row of data becomes one block. A row that lays out the page keeps its cells' blocks."""
        self._end_block("div")
        blocks = self.blocks
        start, regions = len(blocks), len(self.regions)
        cells: list[str] = []
        is_data = True
        for cell in row:
            if type(cell) is not Element or self._roles.get(cell.tag) != _BLOCK:
                continue
            first = len(blocks)
            self._walk(cell, "td", in_link, depth)
            self._end_block("td")
            inner = blocks[first:]
            if len(inner) > 1:
                names = f"{cell.attr('class', '')} {cell.attr('id', '')}"
                self.regions.append((first, len(blocks), NAME_HINTS[names]))
            if is_data := is_data and len(cells) < _MAX_COLUMNS and _is_datum(inner):
                cells.append(" ".join([block[0] for block in inner]).replace("\n", " "))
                cells += [""] * (min(_number(cell, "colspan"), _MAX_COLSPAN) - 1)
        if is_data and len(blocks) > start and len(cells) > 1:
            linked = sum([block[1] for block in blocks[start:]])
            blocks[start:] = [(CELL_GAP.join(cells), linked, "tr", blocks[start][3])]
            del self.regions[regions:]


class _Full(Exception):
    """The page has more than is read."""


def _is_datum(blocks: list[Block]) -> bool:
    if len(blocks) > 4:
        return False
    for text, _, tag, _ in blocks:
        is_split = len(blocks) > 1 or "\n" in text
        if tag in ("pre", "tr") or (is_split and len(text) > _LONGEST_SPLIT_CELL):
            return False
    return True


def _is_slug(name: str, tag: str, classes: str | None) -> bool:
    """Whether an id repeats a heading, as `cookie-objects` does, and so tells only the topic."""
    is_section = classes == "section" or (tag == "section" and not classes)
    return tag in HEADINGS or tag == "dt" or (is_section and "-" in name)


def _is_caption(button: Element) -> bool:
    """Whether a button names something, as the question of a folded answer does."""
    label = "".join(islice(button.strings, 20)).strip()
    return len(label) > _LONGEST_BUTTON or label.endswith(("?", "？"))


def _number(element: Element, attribute: str) -> int:
    value = element.attr(attribute) or ""
    return int(value) if value.isdecimal() and len(value) < 10 else 1
