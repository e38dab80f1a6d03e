"""The references to what a page embeds, as they are written: images, styles, scripts and media."""

import re
from collections.abc import Iterator

from turbohtml import Document, Element

from webcrawl.extract.references import css_references, srcset_references

IMAGE_TAGS = ("img", "source")

_ATTRIBUTES = {
    **dict.fromkeys(["script", "input", "audio", "source", "track", "embed"], ("src",)),
    **dict.fromkeys(["image", "use"], ("href", "xlink:href")),
    "video": ("src", "poster"),
    "object": ("data",),
}
# A script copies these to `src`, `srcset` or a style when the element comes into view.
_LAZY = (
    "data-src",
    "data-lazy-src",
    "data-original",
    "data-lazy",
    "data-poster",
    "data-bg",
    "data-background",
    "data-background-image",
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset")
_SELECTOR = ",".join(
    ["img", "link", "style", *_ATTRIBUTES]
    + [f"[{name}]" for name in ("background", "style", *_LAZY, *_LAZY_SETS)]
)
_RELATIONS = frozenset(
    {"apple-touch-icon", "apple-touch-icon-precomposed", "icon", "manifest", "mask-icon"}
    | {"modulepreload", "preload", "stylesheet"}
)
_SAMPLE_CHARS = 200
_HAS_BACKGROUND = ("body", "table", "td", "th")
_MEDIA_FILE = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp|mp[34]|webm|ogg)\b", re.IGNORECASE)
# A script that loads another often holds its whole URL, perhaps escaped as in JSON.
_CODE_IN_SCRIPT = re.compile(
    r"""["']((?:https?:)?\\?/\\?/[\w.:/\\@~%-]{1,300}\.(?:m?js|css)(?:\?[\w.=&%-]{0,200}\w)?)["']"""
)
_URL_LIKE = re.compile(r"[^{}<>\[#]*[./?][^{}<>]*")  # not a template, a selector or a switch


def asset_references(document: Document, room: int) -> Iterator[str | None]:
    """`room` bounds the characters of `style` attributes that are read."""
    for element in document.select(_SELECTOR):
        tag = element.tag
        names = ("background",) if tag in _HAS_BACKGROUND else _ATTRIBUTES.get(tag, ())
        yield from (value for value in map(element.attr, names) if value and value[0] != "#")
        if tag in IMAGE_TAGS:
            yield from image_references(element)
        elif tag == "style":
            yield from css_references(element.text)
        elif tag == "script" and element.attr("src") is None:
            yield from (url.replace("\\/", "/") for url in _CODE_IN_SCRIPT.findall(element.text))
            yield from lazy_references(element)
        elif tag in _ATTRIBUTES:
            yield from lazy_references(element)
        elif tag != "link":  # elsewhere those attributes may hold anything, or name a page
            yield from filter(_MEDIA_FILE.search, lazy_references(element))
        elif not _RELATIONS.isdisjoint((element.attr("rel") or "").lower().split()):
            yield element.attr("href")
            yield from srcset_references(element.attr("imagesrcset") or "")
        if room > 0 and (style := element.attr("style")):
            room -= len(style)
            yield from css_references(style)


def image_references(element: Element) -> list[str | None]:
    """A `source` has `srcset` in a picture; its `src` is a film or a sound."""
    srcset = srcset_references(element.attr("srcset") or "")
    if element.tag == "img":
        return [element.attr("src"), *srcset, *lazy_references(element)]
    return [*srcset, *lazy_references(element)]


def lazy_references(element: Element) -> list[str]:
    found: list[str] = []
    for value in filter(None, map(element.attr, _LAZY)):
        found += css_references(value) if "url(" in value else [value]
    for value in filter(None, map(element.attr, _LAZY_SETS)):
        found += srcset_references(value)
    return [reference for reference in found if _URL_LIKE.fullmatch(reference[:_SAMPLE_CHARS])]
