"""A MathML formula as one line of text."""

import re

from turbohtml import Element

_TOKENS = frozenset(("mi", "mn", "mo", "mtext", "ms"))
_UNSHOWN = frozenset(("annotation", "annotation-xml", "mphantom", "none", "mprescripts"))
# Each part stands in brackets, unless it is one number or one name.
_LAYOUTS = {
    "mfrac": " {}/{} ",
    "msup": "{}^{} ",
    "msub": "{}_{} ",
    "msubsup": "{}_{}^{} ",
    "mover": "{}^{} ",
    "munder": "{}_{} ",
    "munderover": "{}_{}^{} ",
    "mroot": "{}^(1/{}) ",
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", ", "mmultiscripts": " "}
_SIMPLE = re.compile(r"[\d.]+|[^\W\d_]+|.|\([^()]*\)")
_TIDY = re.compile(
    r"[\u2061-\u2064]| +(?=[),; +=<>−-])|(?<=\() +"
)  # the first are invisible operators
_STYLED_TEX = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_MAX_DEPTH = 40


def tex_source(math: Element) -> str:
    """Empty unless the page gives it."""
    source = math.select_one("annotation[encoding*=tex i]:not([encoding^=text i])")
    tex = ((math.attr("alttext") or "") if source is None else source.text).strip()
    return styled[1] if (styled := _STYLED_TEX.fullmatch(tex)) else tex


def linear_text(math: Element) -> str:
    """As one would type it: `1/2`, `x^(n+1)`, `√(2)`."""
    return _TIDY.sub("", _linear(math, 0)).strip()


def _linear(element: Element, depth: int) -> str:
    tag = element.tag
    children = [node for node in element if type(node) is Element and node.tag not in _UNSHOWN]
    if tag in _TOKENS or not children or depth > _MAX_DEPTH:
        return " " if tag == "mspace" else " ".join(element.stripped_strings)
    parts = [_linear(child, depth + 1) for child in children]
    if tag == "mfrac" and (element.attr("linethickness") or "").rstrip("emptx") == "0":
        return f"({' choose '.join(parts)})"
    if (layout := _LAYOUTS.get(tag)) and layout.count("{}") == len(parts):
        stripped = map(str.strip, parts)
        return layout.format(*(p if _SIMPLE.fullmatch(p) else f"({p})" for p in stripped))
    text = _SEPARATORS.get(tag, "").join(parts)
    if tag == "mfenced":
        return f"{element.attr('open', '(')}{text}{element.attr('close', ')')}"
    return {"msqrt": f"√({text})", "mtable": f"[{text}]"}.get(tag, text)
