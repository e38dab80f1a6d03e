"""Write the chosen blocks of a page out as plain text or Markdown."""

import re
from collections.abc import Iterable

from turbohtml import Element, Text

from webcrawl.extract.maintext.inline import (
    AFTER_LANGUAGE,
    CODE,
    EMPHASIS,
    END,
    INDEX,
    NOTE,
    POWER,
    STRONG,
    STRUCK,
)
from webcrawl.extract.maintext.outline import CELL_GAP, FIRST_ROW, HEADINGS, QUOTE_MARK, ROWS, Block

_MARKS = {"b": STRONG, "strong": STRONG, "i": EMPHASIS, "em": EMPHASIS}
_MARKS |= dict.fromkeys(("code", "kbd", "samp", "tt"), CODE)
_NO_STYLES = str.maketrans("", "", STRONG + EMPHASIS + CODE)
_MOST_MARKED = 20_000
_CONTROLS = bytes([*range(9), *range(11, 32), 127])

_STRUCK_TEXT = re.compile(f"(?:{STRUCK}[^{STRUCK}]*{STRUCK} ?)+")
_INNERMOST = re.compile(f"([{POWER}{INDEX}{NOTE}])([^{POWER}{INDEX}{NOTE}{END}]*){END}")
_FRACTION = re.compile(rf"(\d?){POWER}(\d+){END}[/⁄]{INDEX}(\d+){END}")
_DEEPEST_POWER = 4
_ORDINAL = re.compile("st|nd|rd|th|[eè]re?s?|re|i?[eè]mes?|nde|me|lle|TM|SM|MD|[ªº]", re.IGNORECASE)
_ONE_TERM = re.compile(r"[-−–+]?(?:[\d.]+|[^\W\d_]+)|\d[-−+]|\([^()]*\)")
_PRICE = re.compile(r"[$€£] ?[\d,]+\Z")

_TEX = re.compile(
    r"(\$\$[^$`]{1,2000}\$\$|\$(?! )[^$`\n]{1,500}(?<! )\$(?!\d)|\\\([^`]{1,500}?\\\)"
    r"|\\\[[^`]{1,2000}?\\\]|\\begin\{[^`]{1,2000}?\\end\{[\w*]+\})"
)
_MARKUP_IN_TEX = re.compile(r"<(?=[A-Za-z/!?])|\](?=[(\[:])")  # TeX ignores a space after these
_SPECIAL = re.compile(r"[\\`*\[\]<]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|~(?=~)")
_LINE_OPENER = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[#>+=-]|~(?!~[^~])))", re.MULTILINE)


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
            core = core.strip(STRONG + EMPHASIS) if mark == CODE else core
            if core and core[0] != mark and CODE not in core:
                before, _, after = inner.data.partition(inner.data.strip())
                inner.data = f"{before}{mark}{core}{mark}{after}"


def without_styles(blocks: Iterable[Block]) -> list[Block]:
    return [(text.translate(_NO_STYLES), *rest) for text, *rest in blocks]  # type: ignore[misc]


def as_plain_text(blocks: Iterable[Block]) -> str:
    parts: list[str] = []
    previous = ""
    for text, _, tag, prefix in blocks:
        if not (text := _plain(text)):
            continue
        prefix = prefix and prefix.replace(QUOTE_MARK, "")
        run = "list" if prefix else tag
        goes_on = run == previous == "list" or (run == "tr" and previous in ROWS)
        parts += "\n" if goes_on else "\n\n", _prefixed(text, prefix) if prefix else text
        previous = run
    return _printable("".join(parts[1:]))


def as_markdown(blocks: Iterable[Block]) -> str:
    runs: list[list[Block]] = []  # a table, the items of a list, or one other block
    for block in blocks:
        tag, previous = block[2], runs[-1][-1][2] if runs else ""
        if tag == previous == "li" or (tag == "tr" and previous in ROWS):
            runs[-1].append(block)
        else:
            runs.append([block])
    return _printable("\n\n".join(map(_markdown_run, runs)))


def _printable(text: str) -> str:
    """Without control characters or lone surrogates, which harm terminals and encoders."""
    data = text.replace("\xa0", " ").replace("\xad", "").encode(errors="replace")
    if any(map(data.__contains__, _CONTROLS)):  # rare, and faster to find than to delete
        data = data.translate(None, _CONTROLS)
    return data.decode().rstrip()


def _plain(text: str) -> str:
    """Plain text can't show that words are struck out, so it leaves them out."""
    if STRUCK in text:
        text = _STRUCK_TEXT.sub(_gap_for_struck, text).rstrip(" ")
    return _with_scripts(text.rpartition(AFTER_LANGUAGE)[2])


def _gap_for_struck(found: re.Match[str]) -> str:
    before = found.string[found.start() - 1 : found.start()]
    return " " if found[0].endswith(" ") and before.strip() else ""


def _with_scripts(text: str) -> str:
    """Powers as `10^6`, indices as `x_1`, and notes as `[4]`."""
    for _ in range(_DEEPEST_POWER):
        if END not in text:
            break
        text = _FRACTION.sub(lambda found: "{} {}/{}".format(*found.groups()).lstrip(), text)
        text = _INNERMOST.sub(_script, text)
    return text


def _script(found: re.Match[str]) -> str:
    kind, written = found[1], found[2].translate(_NO_STYLES)
    before = found.string[max(found.start() - 16, 0) : found.start()].rstrip(STRONG + EMPHASIS)
    last, after = before[-1:], found.string[found.end() : found.end() + 1]
    script = written.strip()
    if not any(map(str.isalnum, script)) or (kind == POWER and _ORDINAL.fullmatch(script)):
        return written
    is_bracketed = script[0] == "[" or script[-1] == "]"
    if kind == NOTE or (kind == POWER and (is_bracketed or (last and last in '.,;:!?"”»'))):
        script = " " * bool(last.strip()) + (script if is_bracketed else f"[{script.strip('()')}]")
    elif kind == POWER and len(script) == 2 and script.isdecimal() and _PRICE.search(before):
        script = f".{script}"
    elif len(script) > 40:  # small print
        script = " " * bool(last.strip()) + script
    else:
        sign = "^" if kind == POWER else "_"
        script = sign + (script if _ONE_TERM.fullmatch(script) else f"({script})")
    goes_on = after.isalnum() and (kind != INDEX or after.isdigit() == script[-1].isdigit())
    return script + " " * (goes_on or (written[-1].isspace() and bool(after.strip())))


def _markdown_run(run: list[Block]) -> str:
    _, _, tag, prefix = run[0]
    if tag in ROWS:
        return _prefixed(_table([row[0] for row in run], has_header=tag == FIRST_ROW), prefix)
    return "\n".join([_prefixed(_markdown(text, tag), prefix) for text, _, _, prefix in run])


def _markdown(text: str, tag: str) -> str:
    if tag == "pre":
        language, code = text.rpartition(AFTER_LANGUAGE)[0], _plain(text)
        fence = _fence(_printable(code), 3)
        return f"{fence}{language if language.strip('+#').isalnum() else ''}\n{code}\n{fence}"
    if tag in HEADINGS:
        return f"{'#' * int(tag[1])} {_inline(text)}".replace("\n", " ")
    return _LINE_OPENER.sub(r"\1\\", _inline(text)).replace("\n", "  \n")


def _inline(text: str) -> str:
    pieces = _with_scripts(text).split(CODE)
    for index, piece in enumerate(pieces):
        if index % 2 and index < len(pieces) - 1:
            fence, pad = _fence(piece, 1), " " * ("`" in piece)
            pieces[index] = f"{fence}{pad}{piece}{pad}{fence}".replace("\n", " ")
        else:
            escaped = _escaped(piece).replace(STRUCK * 2, "").replace(STRUCK, "~~")
            pieces[index] = escaped.replace(STRONG, "**").replace(EMPHASIS, "*")
    return "".join(pieces)


def _escaped(text: str) -> str:
    """TeX stays as written."""
    return "".join(
        _MARKUP_IN_TEX.sub(r"\g<0> ", piece) if index % 2 else _SPECIAL.sub(r"\\\g<0>", piece)
        for index, piece in enumerate(_TEX.split(text))
    )


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _table(rows: list[str], *, has_header: bool) -> str:
    cells = [
        [cell and _inline(cell).replace("|", r"\|") for cell in row.split(CELL_GAP)] for row in rows
    ]
    width = max(map(len, cells))
    header = cells.pop(0) if has_header else []
    cells[:0] = [header + [""] * (width - len(header)), ["---"] * width]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _prefixed(text: str, prefix: str) -> str:
    if "\n" in text:
        text = text.replace("\n", "\n" + re.sub("[^>]", " ", prefix))
    return prefix + text
