"""Running text from a PDF's lines: without running heads, and in paragraphs of whole words."""

import re
from collections import Counter, defaultdict
from itertools import chain, pairwise
from statistics import median

from webcrawl.extract.pdf.lines import HYPHEN, Line

Pages = list[list[Line]]

_MARGIN = 0.2  # of a page's height
_HEAD_LINES, _HEAD_START = 3, 24
_NUMBER = re.compile(r"\d+|\b[ivxl]+\b")
_FOLIO = re.compile(r"^\d{1,5}\b|\b\d{1,5}$")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?:page )?#(?: ?(?:/|of) ?#)?[-–— ]*", re.IGNORECASE)
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*){HYPHEN}(?=(\w*))")
_WORD = re.compile(r"\w+(?:-\w+)?")
_ITEM = re.compile(r"[•◦▪▶●■‣*–-] |\(?\w{1,2}[.)] ")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]")


def without_running_heads(pages: Pages) -> Pages:
    """Heads and feet stand apart at one height, and repeat but for their numbers."""
    sizes = [line.size for page in pages for line in page]
    largest = 1.25 * median(sizes) if sizes else 0  # larger type is a title, as on a slide
    for side in (1, -1, 1, -1):  # twice, as a page number may stand beyond a foot
        by_height: dict[int, dict[int, list[Line]]] = defaultdict(dict)
        for number, page in enumerate(pages):
            if (edge := _edge(page, side)) and edge[0].size <= largest:
                by_height[round(edge[0].top / 3)][number] = edge
        for edges in by_height.values():
            texts = {number: " ".join(line.text for line in edge) for number, edge in edges.items()}
            for number in _heads(texts, pages):
                pages[number] = [line for line in pages[number] if line not in edges[number]]
    return pages


def _edge(page: list[Line], side: int) -> list[Line]:
    """The few lines at the top or the foot of a page, if a gap parts them from the rest."""
    inward = sorted(page, key=lambda line: -side * line.top)[: _HEAD_LINES + 1]
    for count, (line, following) in enumerate(pairwise([*inward, None]), 1):
        if line is None or count > _HEAD_LINES or side * _height(line) < 0.5 - _MARGIN:
            break
        if following is None or abs(line.top - following.top) > 1.6 * line.size:
            return inward[:count]
    return []


def _height(line: Line) -> float:
    """From -0.5 at the foot of its page to 0.5 at the top."""
    return line.top / max(line.page_height, 1) - 0.5


def _heads(texts: dict[int, str], pages: Pages) -> list[int]:
    """Of the texts at one height, by page. If most repeat, the rest are heads too."""
    forms = {number: _NUMBER.sub("#", text) for number, text in texts.items()}
    # A head may end with the section's title, or have a number that keeps step with the pages.
    marks = {
        number: {forms[number][:_HEAD_START], *(int(n) - number for n in _FOLIO.findall(text))}
        for number, text in texts.items()
    }
    times, same_text = Counter(chain(*marks.values())), Counter(texts.values())
    least = 2 if len(pages) < 6 else 3
    repeating = sum(max(map(times.__getitem__, found)) >= least for found in marks.values())

    def is_head(number: int) -> bool:
        has_body = any(abs(_height(line)) < 0.5 - _MARGIN for line in pages[number])
        is_known = has_body or len(pages[number]) > _HEAD_LINES or same_text[texts[number]] > 1
        return (is_known and repeating > len(texts) / 2) or bool(
            _PAGE_NUMBER.fullmatch(forms[number])
        )

    return list(filter(is_head, texts))


def running_text(pages: Pages) -> str:
    pieces: list[str] = []
    for page in filter(None, pages):
        drops = [a.bottom - b.top for a, b in pairwise(page) if a.bottom - b.top > a.size / 2]
        pitch = sorted(drops)[len(drops) // 4] if drops else 0.0
        if pieces:
            pieces.append(_between_columns(pieces[-1], page[0].text))
        pieces.append(page[0].text)
        for place, (above, line) in enumerate(pairwise(page)):
            near = page[max(place - 4, 0) : place + 5]
            margin = max(
                other.right for other in near if other.left <= above.right or other is above
            )
            pieces += _between(above, line, pitch, margin), line.text
    return _with_whole_words("".join(pieces))


def _between(above: Line, line: Line, pitch: float, margin: float) -> str:
    """A line wraps where the next word would not have fitted before the margin."""
    drop, size = above.bottom - line.top, above.size
    if abs(drop) < 0.7 * size and line.left > above.right:  # PDFium breaks at some raised type
        is_power = drop < -1.5 and line.size < 0.9 * size and line.left - above.right < size
        return "^" if is_power else " "
    if drop < 0:
        return _between_columns(above.text, line.text)
    if drop > max(1.3 * pitch, 1.3 * size):
        return "\n\n"
    next_word = min(len(line.text.partition(" ")[0]), 20) + 2
    is_full = len(above.text) > 25 and margin - above.right < 0.5 * size * next_word
    if not is_full or _ITEM.match(line.text) or " . . " in above.text:
        return "\n"
    return "" if _UNSPACED.match(above.text[-1]) and _UNSPACED.match(line.text) else " "


def _between_columns(before: str, after: str) -> str:
    if after[0].islower() and before[-1] == "-" and before[-2:-1].isalpha():
        return HYPHEN
    return " " if after[0].islower() and (before[-1].isalpha() or before[-1] == ",") else "\n\n"


def _with_whole_words(text: str) -> str:
    """A hyphen at a line's end goes, unless the document spells the word with it elsewhere."""
    if HYPHEN not in text:
        return text
    text = text.replace(f"-{HYPHEN}", HYPHEN)
    spellings = Counter(_WORD.findall(text.lower()))

    def mended(found: re.Match[str]) -> str:
        start, rest = found[1], found[2]
        is_compound = spellings[f"{start}-{rest}".lower()] > spellings[f"{start}{rest}".lower()]
        is_one_word = (start[-1:].islower() and rest[:1].islower()) or (start + rest).isupper()
        return start if is_one_word and not is_compound else f"{start}-"

    return _BROKEN_WORD.sub(mended, text).replace(HYPHEN, "")
