"""The seeds of a Markdown list of links."""

import re
from collections.abc import Iterator
from typing import TextIO

from webcrawl.seeds.address import Seed
from webcrawl.seeds.lines import MAX_LINE_CHARS, count_lines, read_lines
from webcrawl.seeds.listing import BadLine, Listing, seed_or_bad_line
from webcrawl.seeds.quoting import shown
from webcrawl.seeds.rows import cell_text, without_comment

_BULLET = r"[ \t]*+(?:[-*+]|\d++[.)])[ \t]++(?:\[[ xX]\] )?"
_LABEL = r"\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]"
_ABSOLUTE = r"(?i:https?|ftp)://"
_LINKED_LINE = re.compile(
    rf"^(?:(?:{_BULLET}[^\[\n]*+|\|[^\[\n]*+|\**){_LABEL}\(|[ \t]*+[-*+] ++)<?{_ABSOLUTE}", re.M
)
_IMAGE = re.compile(rf"!{_LABEL}\([^()]*+\)")
_TARGET = re.compile(
    rf"\]\(\s*+<({_ABSOLUTE}[^<>]*+)>"
    rf"|\]\(\s*+({_ABSOLUTE}(?:[^\s()]|\([^\s()]*+\))*+)(?=\)|\s++[\"')])"
    rf"|^{_LABEL}:\s++({_ABSOLUTE}\S++)"
)
_RELATIVE_LINK = re.compile(rf"{_LABEL}\((?!{_ABSOLUTE})[^()]*+\)")
_ITEM = re.compile(rf"\A({_BULLET})?(\S+?)(?:[,:;]?\s(.*))?\Z")  # a word and its description


def is_markdown(head: str) -> bool:
    """Whether most lines with a URL have it as a link or an item, as a table's cell might too."""
    linked = len(_LINKED_LINE.findall(head))
    return linked > 0 and linked * 2 >= sum("://" in line for line in head.split("\n"))


def check_markdown(text: TextIO) -> Listing[TextIO]:
    return Listing(count_lines(text), _read)


def _read(text: TextIO) -> Iterator[Seed | BadLine]:
    for number, line in read_lines(text):
        if len(line) > MAX_LINE_CHARS:
            yield BadLine(number, "", f"longer than {MAX_LINE_CHARS:,} characters")
        elif targets := _TARGET.findall(line := _IMAGE.sub("", line)):
            for target in targets:
                yield seed_or_bad_line(number, re.sub(r"\\([_()])", r"\1", "".join(target)))
        elif line := _RELATIVE_LINK.sub("", line).strip():
            [(bullet, word, rest)] = _ITEM.findall(without_comment(line))
            result = seed_or_bad_line(number, cell_text(word))
            if (
                isinstance(result, Seed)
                and "://" not in rest
                and (bullet or "/" in word or not rest)
            ):
                yield result
            elif bullet or ("://" in line and line[0] != "#"):  # the rest is headings and prose
                yield BadLine(number, shown(line), "not one link, URL or domain")
