"""Write into a page's text the meaning that only its markup or its scripts would show.

Without this, `10<sup>6</sup>` reads "106", an old price stands beside the new, and formulas vanish.
"""

import re
from contextlib import suppress

from turbohtml import Element, Text

from webcrawl.extract.maintext.inline import END, INDEX, NOTE, POWER, STRUCK
from webcrawl.extract.maintext.mathml import linear_text, tex_source

_TAGS = ("sup", "sub", "del", "s", "strike", "q", "kbd", "bdo", "math", "script", "img")
_TEX_SIGNS = re.compile(r"[\\^_={+(]")
_FORMULA_IMAGE = (
    ".latex,.tex,.math,.equation,.formula,[class*=-formula],[class*=-equation],.math>*,"
    "[src*='latex.'],[src*='tex.cgi']"
)
_NOTE_CLASS = re.compile("note|ref|cit|fn", re.IGNORECASE)
_DELIMITED = re.compile(r"\$.*\$|\\[(\[].*\\[)\]]", re.DOTALL)
_QUOTES = "\"'“‘„«‹「『"


def spell_out(body: Element) -> None:
    for masked in body.select("[data-cfemail]"):
        masked.set_text(_unmasked(masked.attr("data-cfemail") or ""))
        masked.attrs.pop("href", None)
    for element in list(body.iter_elements(_TAGS)):
        match element.tag:
            case "img":
                _show_formula_image(element)
            case "script":
                _show_tex_script(element)
            case "sup":
                _enclose(element, NOTE if _is_note(element) else POWER, END)
            case "sub":
                _enclose(element, INDEX, END)
            case "math" if element.closest("body"):  # one within another has left the tree
                tex, is_display = tex_source(element), element.attr("display") == "block"
                element.set_text(_delimited(tex, is_display) or linear_text(element))
            case "q":
                if next(element.stripped_strings, '"')[0] not in _QUOTES:
                    _enclose(element, "“", "”")
            case "kbd":
                if isinstance(key := element.next_sibling, Element) and key.tag == "kbd":
                    element.insert_after(Text(" "))
            case "bdo" if element.attr("dir") == "rtl" and len(element) == 1:
                if isinstance(backwards := element[0], Text) and backwards.data.isascii():
                    backwards.data = backwards.data[::-1]
            case "del" | "s" | "strike":
                strike(element)


def strike(element: Element) -> None:
    """Each piece of text is marked, as the element may span several blocks."""
    for node in element.descendants if is_outermost(element, "struck") else ():
        if type(node) is Text and (words := node.data.strip()) and words[0] != STRUCK:
            node.data = node.data.replace(words, f"{STRUCK}{words}{STRUCK}")


def is_outermost(element: Element, kind: str) -> bool:
    """Of those asked about with this kind, so that nested ones don't all walk the same text."""
    if element.closest(f"[x-{kind}]"):
        return False
    element.attrs[f"x-{kind}"] = ""
    return True


def _show_formula_image(image: Element) -> None:
    if not (tex := image.attr("alt")):
        return
    may_be_tex = len(tex) <= 3 or _TEX_SIGNS.search(tex) or "tex" in (image.attr("class") or "")
    if may_be_tex and image.matches(_FORMULA_IMAGE):
        image.tag = "span"
        image.set_text(_delimited(tex, is_display=False))


def _show_tex_script(script: Element) -> None:
    """MathJax keeps the source in a script, after the elements in which it draws the formula."""
    kind = script.attr("type") or ""
    if kind.startswith("math/tex"):
        while isinstance(drawn := script.previous_sibling, Element) and "MathJax" in (
            drawn.attr("class") or ""
        ):
            drawn.extract()
        tex = script.text.strip().removeprefix("% <![CDATA[").removesuffix("%]]>")
        script.tag = "span"
        script.set_text(_delimited(tex, "display" in kind))


def _delimited(tex: str, is_display: bool) -> str:
    tex = " ".join(tex.split())
    if not tex or _DELIMITED.fullmatch(tex):
        return tex
    return f" $${tex}$$ " if is_display else f"${tex}$"


def _is_note(sup: Element) -> bool:
    link = sup.find("a") or sup.closest("a[href^='#']")
    if link is not None:
        return "#" in (link.attr("href") or "#") or not link.text.isalpha()
    return bool(_NOTE_CLASS.search(sup.attr("class") or ""))


def _enclose(element: Element, opening: str, closing: str) -> None:
    element.insert(0, Text(opening))
    element.append(Text(closing))


def _unmasked(hexadecimal: str) -> str:
    """Cloudflare masks what looks like an address, `left-pad@1.3.0` too. Byte one is the key."""
    with suppress(ValueError):
        key, *codes = bytes.fromhex(hexadecimal)
        return " ".join(bytes(code ^ key for code in codes).decode().replace("\0", "").split())
    return ""
