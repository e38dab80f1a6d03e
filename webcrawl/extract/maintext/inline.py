"""Assemble the text within one block of a page: a paragraph, a code listing or a formula."""

import re

from turbohtml import Element, Node, Text

BREAK = "\x00"  # the parser lets no NUL into text
_SPACES = re.compile("   *")
_BLANK_LINES = re.compile("\n\n\n+")


def joined(parts: list[str]) -> str:
    """Pieces of text, each with its white space collapsed, as a browser shows them together."""
    text = "".join(parts)
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if BREAK in text:
        text = _BLANK_LINES.sub("\n\n", "\n".join([line.strip() for line in text.split(BREAK)]))
    return text


def code_text(pre: Element) -> str:
    """Preformatted text with its indentation, whether newlines or elements end its lines."""
    pre.remove("button,.linenos,.lineno,.line-number")
    for line_break in pre.find_all("br"):
        line_break.append(Text("\n"))
    for line in reversed(pre.find_all(["div", "p", "li", "tr"], limit=20_000)):
        ends = (_last_within(line), line.next_sibling)
        if not any(isinstance(end, Text) and "\n" in end.data for end in ends):
            line.append(Text("\n"))
    return pre.text.rstrip().lstrip("\n")


def _last_within(node: Node) -> Node:
    for _ in range(3):  # deep enough for a highlighter's spans
        if isinstance(node, Element) and len(node):
            node = node[-1]
    return node


def formula_text(math: Element) -> str:
    """MathML's TeX source where the page gives it, since bare symbols lose their layout."""
    source = math.find("annotation")
    return " ".join((math.attr("alttext") or (math if source is None else source).text).split())
