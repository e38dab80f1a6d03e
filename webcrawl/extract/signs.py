"""Gathering the signs by which `policy/judging.py` tells a short page from a wall or a stub."""

import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote

from turbohtml import Document, Element
from xxhash import xxh32_intdigest

from webcrawl.extract.forwards import script_forward
from webcrawl.extract.links import refresh_in, resolved_in
from webcrawl.extract.quality import count_words
from webcrawl.model.signs import Signs
from webcrawl.policy.marks import LOGIN_URL
from webcrawl.policy.urls import host_of, path_of, site_of

SCRIPT_TYPE = re.compile(r"\s*(?:module|.*(?:java|ecma)script.*|text/babel)?\s*", re.IGNORECASE)
MOUNT_POINTS = (
    "main, [role=main], app-root, [ng-app], [ng-view], [ui-view], [data-reactroot], #root, #app, "
    "#__next, #__nuxt, #___gatsby, #svelte, #q-app, #main, #content, #application"
)
UNSHOWN = "script, style, noscript, template, svg, title"

_NAMING = ("id", "class", "src", "action", "name", "content", "data-adblockkey", "data-sitekey")
_MEDIA = "img, video, audio, canvas, embed, object, iframe, frame"
_UNTYPED = ("hidden", "submit", "button", "image", "checkbox", "radio", "reset")
_MOST_ELEMENTS, _MOST_LINKS = 300, 500
_MOST_SCRIPT_CHARS, _MOST_TEXT_CHARS = 30_000, 8000
_PLACEHOLDER = re.compile(r"|.{0,30}(?:\.\.\.|…)|loading\b.{0,20}|.{0,100}javascript.{0,100}")
_WORD = re.compile(r"(?<![\w-])(?![a-z]{16})[^\W\d_]{2,}(?![\w-]*\d)\b")  # not a token
_TOKEN = re.compile(r"[?#].*|(?=[\w-]*\d)[\w-]{16,}", re.DOTALL)


def is_short(document: Document, most_words: int) -> bool:
    """By all that the page shows, for when its main text is not wanted. The document is changed."""
    text = document.root.remove(UNSHOWN).text if document.root else ""
    return len(text.split(maxsplit=most_words)) <= most_words and count_words(text) <= most_words


def signs_of(document: Document, url: str, main_text: str | None) -> Signs:
    """The document is changed."""
    scripts = document.select("script")[:_MOST_ELEMENTS]
    runnable = [s for s in scripts if SCRIPT_TYPE.fullmatch((s.attr("type") or "")[:100])]
    code = [script.text for script in runnable]
    code += [body.attr("onload") or "" for body in document.select("body[onload]")]
    markup = " ".join([*_attributes(document), " ".join(code)[:_MOST_SCRIPT_CHARS]]).lower()
    title, notice = _text(document.select("title")[:1]), _text(document.select("noscript"))
    hrefs = [link.attr("href") or "" for link in document.select("a[href]")[:_MOST_LINKS]]
    site = site_of(host_of(url))
    own = [u for u in resolved_in(document, url, hrefs) if u != url and site_of(host_of(u)) == site]
    scripted = [u for u in resolved_in(document, url, [script_forward(code)]) if u != url]
    forward = refresh_in(document, url) or next(iter(scripted), None)

    root = document.root.remove(f"{UNSHOWN}, noframes, noembed") if document.root else document
    shown = _tidy(" ".join(root.strings))
    media = [element.attr("src") or "" for element in root.select(_MEDIA)[:_MOST_LINKS]]
    frames = resolved_in(document, url, (f.attr("src") for f in root.select("frame, iframe")))
    inputs = root.select("input, textarea")[:_MOST_ELEMENTS]
    kinds = [(field.attr("type") or "").lower() for field in inputs]
    hidden = (
        f.attr("value") or "" for f, kind in zip(inputs, kinds, strict=True) if kind == "hidden"
    )
    text, spellings = shown if main_text is None else _tidy(main_text), _spellings(url)
    return Signs(
        title=title,
        heading=_text(root.select("h1")[:1] or root.select("h2")[:1]),
        text=text,
        words=count_words(text),
        shown_words=count_words(shown),
        notice=notice,
        markup=markup,
        own_links=len(own),
        media=len(media),
        has_script=bool(code),
        has_empty_mount=any(map(_is_empty, root.select(MOUNT_POINTS)[:20])),
        has_form=root.select_one("form, button") is not None,
        has_password="password" in kinds,
        links_to_login=any(LOGIN_URL.search(href[:300].lower()) for href in hrefs),
        fields=sum(kind not in _UNTYPED for kind in kinds),
        holds_way_back=any(value.startswith(("/", "http")) for value in hidden),
        repeats_path=any(spelling in text for spelling in spellings),
        gist=_gist(f"{title} {shown}", [*hrefs, *media], spellings),
        digest=xxh32_intdigest(markup.encode(errors="replace")),
        forward=forward,
        frame=frames[0] if len(frames) == 1 else None,
    )


def _attributes(document: Document) -> Iterable[str]:
    first = islice(document.iter_elements(), _MOST_ELEMENTS)
    for element in (*first, *document.select("script[src], iframe")[:_MOST_ELEMENTS]):
        is_description = element.tag == "meta" and not element.attr("http-equiv")
        if not is_description or element.attr("name") == "prerender-status-code":
            yield from (f"{n}={value[:300]}" for n in _NAMING if (value := element.attr(n)))


def _is_empty(element: Element) -> bool:
    return bool(_PLACEHOLDER.fullmatch(_tidy(element.text))) and not element.select_one(_MEDIA)


def _text(elements: list[Element]) -> str:
    return _tidy(" ".join(element.text for element in elements))


def _tidy(text: str) -> str:
    return " ".join(text.split())[:_MOST_TEXT_CHARS].lower().replace("’", "'")


def _spellings(url: str) -> list[str]:
    """The ways in which a page may repeat what was asked for, the longest first."""
    target, path = "/" + url.split("/", 3)[3], path_of(url)
    written = [url, target, path] if len(path) > 2 else [url, target] if "?" in url else []
    return list(dict.fromkeys(form.lower() for each in written for form in (each, unquote(each))))


def _gist(text: str, references: list[str], spellings: list[str]) -> int:
    """Links and images count, so that the pages of a gallery or a listing differ."""
    references = [reference.lower() for reference in references]
    for spelling in spellings:
        text = text.replace(spelling, " ")
        references = [reference for reference in references if not reference.endswith(spelling)]
    parts = [*_WORD.findall(text), *(_TOKEN.sub("", reference[:300]) for reference in references)]
    return xxh32_intdigest(" ".join(filter(None, parts)).encode(errors="replace")) or 1
