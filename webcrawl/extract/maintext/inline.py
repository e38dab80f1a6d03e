"""Assemble the text within one block of a page: a paragraph or a code listing."""

import re

from turbohtml import Element, Node, Text

# Inline markup travels through the outline as control characters, which no output keeps.
BREAK = "\x00"  # the parser lets no NUL into text
STRONG, EMPHASIS, CODE, STRUCK = "\x01\x02\x03\x04"  # each stands on both sides
POWER, INDEX, NOTE, END = "\x0e\x0f\x10\x11"  # END closes the other three
AFTER_LANGUAGE = "\x05"  # a listing may start with its language's name

_SPACES = re.compile("   *")
_BLANK_LINES = re.compile("\n\n\n+")
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#]{1,20})"
)
_NO_LANGUAGE = ("default", "none", "text", "plaintext", "plain", "undefined")


def joined(parts: list[str]) -> str:
    """Pieces of text, each with its white space collapsed, as a browser shows them together."""
    text = "".join(parts)
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if BREAK in text:
        text = "\n".join(map(str.strip, text.split(BREAK)))
        if "\n\n\n" in text:
            text = _BLANK_LINES.sub("\n\n", text)
    return text


def code_text(pre: Element) -> str:
    """Preformatted text with its indentation, whether newlines or elements end its lines."""
    pre.remove("button,noscript,.line-number")
    for line_break in pre.find_all("br"):
        line_break.append(Text("\n"))
    for line in reversed(pre.find_all(["div", "p", "li", "tr", "x-line"], limit=20_000)):
        ends = (_last_within(line), line.next_sibling)
        if not any(isinstance(end, Text) and "\n" in end.data for end in ends):
            line.append(Text("\n"))
    code = pre.text.rstrip().lstrip("\n")
    return f"{name}{AFTER_LANGUAGE}{code}" if code and (name := _language_of(pre)) else code


def _language_of(pre: Element) -> str:
    """Highlighters name it on the listing, just inside it or on a wrapper."""
    wrapper = pre.parent
    for element in (pre.find("code"), pre, wrapper, wrapper and wrapper.parent):
        if isinstance(element, Element):
            declared = element.attr("data-language") or element.attr("data-lang")
            names = f"lang-{declared}" if declared else element.attr("class") or ""
            if (found := _LANGUAGE.search(names)) and found[1].lower() not in _NO_LANGUAGE:
                return found[1].lower()
    return ""


def _last_within(node: Node) -> Node:
    for _ in range(3):  # deep enough for a highlighter's spans
        if isinstance(node, Element) and len(node):
            node = node[-1]
    return node
