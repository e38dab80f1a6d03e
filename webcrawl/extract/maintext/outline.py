"""A page flattened into blocks of text, and the regions of the tree that group them.

This walk is most of the cost of extraction, so blocks and regions are plain tuples.
"""

import re
from contextlib import suppress
from itertools import islice

from turbohtml import Element, Text

from webcrawl.extract.maintext.inline import BREAK, END, NOTE, code_text, joined
from webcrawl.extract.maintext.numbering import Columns, item_label, item_number

Block = tuple[str, int, str, str]  # text, characters in links, tag, list or quote prefix
Region = tuple[int, int, str, str | None, str | None]  # first block, one past last, tag, class, id

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
FIRST_ROW = "thead"
ROWS = (FIRST_ROW, "tr")
CELL_GAP, QUOTE_MARK = "\t", "> "
WIDGETS = ("img", "input", "button", "hr")
_MAX_BLOCKS, _MAX_BRANCHES = 100_000, 300_000  # the rest of a larger page is not read
_MAX_DEPTH = 560  # past the parser's own limit, and within Python's stack
_MAX_INDENT = 24
_MAX_COLUMNS = 500
_LONGEST_SPLIT_CELL = 400
_LONGEST_BUTTON = 24
_UNSEEN = "".join(map(chr, range(33))) + "\x7f\xa0\u200b\u200c\u200d\u2060\ufeff"
_WORD_JOINT = re.compile(r"(?:[a-z]{4}|.*\d)\|[A-Z][a-z]{2}|[a-z]{4}\|[$€£\d].*")
_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "\u200b", "\uf0c1"))

_BLOCK, _NESTED, _LINK, _WIDGET, _BREAK, _LINE, _CODE, _ROW, _BUTTON, _SET_ASIDE = range(10)
_PLAIN_BLOCKS = (
    "address article aside body caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup legend main menu nav noscript ol p search section summary "
    "table tbody td tfoot th thead ul"
)
BLOCK_TAGS = frozenset([*_PLAIN_BLOCKS.split(), *HEADINGS, "li", "blockquote", "pre", "tr"])
_ROLES = dict.fromkeys(BLOCK_TAGS, _BLOCK) | dict.fromkeys(WIDGETS, _WIDGET)
_ROLES |= dict.fromkeys(("pre", "xmp", "listing", "plaintext"), _CODE)
_ROLES |= {"li": _NESTED, "blockquote": _NESTED, "a": _LINK, "br": _BREAK, "x-line": _LINE}
_ROLES |= {"tr": _ROW, "button": _BUTTON}


class Outline:
    """Blocks in reading order; regions with inner ones before those around them."""

    def __init__(self, root: Element, skipped: frozenset[str]) -> None:
        self.blocks: list[Block] = []
        self.regions: list[Region] = []
        self.widgets: dict[str, list[int]] = {tag: [] for tag in WIDGETS}  # by the next block
        self.skipped_any = self.is_partial = False
        self._roles = _ROLES | dict.fromkeys(skipped, _SET_ASIDE)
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
        number = columns = None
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
                start, children = len(parts), len(node)
                if children == 1 and type(only := node[0]) is Text and not in_link:
                    if start or not only.data.isspace():
                        parts.append(only.data)
                elif children:
                    self._walk(node, within, in_link, depth + 1)
                is_joined = start and tag == "span" and len(parts) > start
                if is_joined and _are_two_words(parts[start - 1], parts[start]):
                    parts[start] = " " + parts[start]
            elif role <= _NESTED:
                if parts:
                    self._end_block(within)
                start = len(blocks)
                if role == _NESTED:
                    indent = self._indent
                    number = self._nest(node, parent, number)
                children = len(node)
                if children == 1 and type(only := node[0]) is Text and not in_link:
                    parts.append(only.data)
                elif children:
                    self._walk(node, tag, in_link, depth + 1)
                if parts:
                    self._end_block(tag)
                if role == _NESTED:
                    self._prefix = self._indent = indent
                if (end := len(blocks)) > start:
                    self.regions.append((start, end, tag, node.attr("class"), node.attr("id")))
            elif role == _LINK:
                if parts and parts[-1] is self._link_end:
                    parts.append(" ")
                start, href = len(parts), node.attr("href")
                if len(node) == 1 and type(only := node[0]) is Text and href:
                    text = only.data
                    if start and href[0] == "#" and text.isdecimal() and _is_fused(parts[-1]):
                        text = f"{NOTE}{text}{END}"  # a style sheet raises it
                    parts.append(text)
                    self._linked += len(text.strip())
                else:
                    self._walk(node, within, in_link or href is not None, depth + 1)
                if len(parts) == start + 1 and parts[-1] in _PERMALINK_SIGNS:
                    parts.pop()
                elif len(parts) > start:
                    self._link_end = parts[-1]
            elif role == _WIDGET:
                if tag == "hr":
                    self._end_block(within)
                self.widgets[tag].append(len(blocks))
                if len(node):  # alt text
                    parts.append(node.text)
            elif role == _BREAK:
                if parts:
                    parts.append(BREAK)
            elif role == _LINE:
                self._end_line()
                self._walk(node, within, in_link, depth + 1)
                self._end_line()
            elif role == _ROW:
                columns = columns or Columns()
                self._read_row(node, columns, in_link, depth + 2)
            elif role == _CODE:
                self._end_block(within)
                parts.append(code_text(node))
                self._end_block("pre")
            elif role == _SET_ASIDE:
                self.skipped_any = True
                if parts and tag != "noscript":  # a block parts the words around it
                    parts.append(BREAK)
            elif within in HEADINGS or _is_caption(node):
                self._walk(node, within, in_link, depth + 1)
            else:
                self.widgets[tag].append(len(blocks))

    def _nest(self, item: Element, parent: Element, number: int | None) -> int | None:
        """Indent what is in a quotation or a list's item. Returns the item's number."""
        if len(self._indent) > _MAX_INDENT:
            return number
        if item.tag == "blockquote":
            self._prefix += QUOTE_MARK
            self._indent += QUOTE_MARK
            return number
        marker = "- "
        if parent.tag == "ol":
            number = item_number(item, parent, number)
            marker = f"{item_label(number, parent.attr('type'))}. "
        self._prefix = self._indent + marker
        self._indent += " " * len(marker)
        return number

    def _end_line(self) -> None:
        parts = self._parts
        while parts and parts[-1].isspace():
            parts.pop()
        if parts and parts[-1] != BREAK:
            parts.append(BREAK)

    def _end_block(self, tag: str) -> None:
        parts = self._parts
        text = parts[0] if len(parts) == 1 and BREAK not in parts[0] else joined(parts)
        parts.clear()
        if tag != "pre":
            text = text.strip()
        if text and (text[0] not in _UNSEEN or text.strip(_UNSEEN)):
            self.blocks.append((text, self._linked, tag, self._prefix))
            self._prefix = self._indent
            if len(self.blocks) >= _MAX_BLOCKS:
                raise _Full
        self._linked = 0

    def _read_row(self, row: Element, columns: Columns, in_link: bool, depth: int) -> None:
        """A row of data becomes one block. A row that lays out the page keeps its cells' blocks."""
        self._end_block("div")
        blocks = self.blocks
        start, regions = len(blocks), len(self.regions)
        cells: list[str] = []
        is_data = True
        for cell in row:
            if type(cell) is not Element or self._roles.get(cell.tag) == _SET_ASIDE:
                continue
            first = len(blocks)
            self._walk(cell, "td", in_link, depth)
            self._end_block("td")
            if inner := blocks[first:]:
                self.regions.append((first, len(blocks), "td", cell.attr("class"), cell.attr("id")))
            if is_data := is_data and len(cells) < _MAX_COLUMNS and _is_datum(inner):
                text = " ".join([block[0] for block in inner]).replace("\n", " ")
                columns.place(cells, cell, text)
        if is_data and len(blocks) > start and len(cells) > 1:
            linked = sum([block[1] for block in blocks[start:]])
            tag = "tr" if columns.rows or _follows_rows(row) else FIRST_ROW
            blocks[start:] = [(CELL_GAP.join(cells), linked, tag, blocks[start][3])]
            del self.regions[regions:]
            for places in self.widgets.values():
                while places and places[-1] > start:
                    places.pop()
        columns.rows += 1


class _Full(Exception):
    """The page has more than is read."""


def _is_datum(blocks: list[Block]) -> bool:
    if len(blocks) > 4:
        return False
    for text, _, tag, _ in blocks:
        is_split = len(blocks) > 1 or "\n" in text
        if tag == "pre" or tag in ROWS or (is_split and len(text) > _LONGEST_SPLIT_CELL):
            return False
    return True


def _follows_rows(row: Element) -> bool:
    """Whether a row that is first in its group has an earlier group in its table."""
    earlier = islice(row.parent.previous_siblings, 4) if row.parent else ()
    return any(
        isinstance(group, Element)
        and (group.tag in ("thead", "tbody") or group.attr("role") == "rowgroup")
        for group in earlier
    )


def _are_two_words(before: str, after: str) -> bool:
    """Whether a style sheet surely parts two elements that the markup runs together."""
    return before[-1:] != " " and bool(_WORD_JOINT.fullmatch(f"{before[-4:]}|{after[:3]}"))


def _is_fused(before: str) -> bool:
    return before[-1:].isalnum() or before.endswith((".", ",", ")"))


def _is_caption(button: Element) -> bool:
    """Whether a button names something, as the question of a folded answer does."""
    label = "".join(islice(button.strings, 20)).strip()
    return len(label) > _LONGEST_BUTTON or label.endswith(("?", "？"))
