"""Gathering the signs by which `policy/judging.py` tells a short page from a wall or a stub."""

import re
from itertools import islice
from typing import cast
from urllib.parse import unquote

from turbohtml import Document, Element
from xxhash import xxh32_intdigest

from webcrawl.extract.forwards import script_forward
from webcrawl.extract.links import refresh_in, resolved_in
from webcrawl.extract.quality import count_words
from webcrawl.model.signs import Signs
from webcrawl.policy.judging import SHORT_WORDS
from webcrawl.policy.marks import LOGIN_URL
from webcrawl.policy.urls import host_of, is_under, path_of, site_of

SCRIPT_TYPE = re.compile(r"\s*(?:module|.*(?:java|ecma)script.*|text/babel)?\s*", re.IGNORECASE)
MOUNT_POINTS = (
    "main, [role=main], app-root, [ng-app], [ng-view], [ui-view], [data-reactroot], #root, #app, "
    "#__next, #__nuxt, #___gatsby, #svelte, #q-app, #main, #content, #application"
)
UNSHOWN = "script, style, noscript, template, svg, title"

_DECLARING = "body, meta[name=prerender-status-code]"
_NAMED = f"{_DECLARING}, html, script[src], iframe, img, form, meta[http-equiv], [id], [class]"
_NAMING = ("id", "class", "src", "action", "name", "content", "data-adblockkey", "data-sitekey")
_MEDIA = "img, video, audio, canvas, embed, object, iframe, frame"
_MENUS = "nav, header, footer, aside"
_HIDDEN = '[hidden], [style*="display:none"], [style*="display: none"], form[id*=hidden]'
_UNTYPED = ("hidden", "submit", "button", "image", "checkbox", "radio", "reset")
_MOST_ELEMENTS, _MOST_LINKS, _FEW_LINKS = 100, 300, 20
_MOST_SCRIPT_CHARS, _MOST_TEXT_CHARS, _MOST_STRINGS = 30_000, 5000, 1000
_PLACEHOLDER = re.compile(r"|.{0,30}(?:\.\.\.|…)|loading\b.{0,20}|.{0,100}javascript.{0,100}")
_TOKEN = re.compile(r"[?#]\S*|\b[0-9a-f-]{16,}")
_NUMBERED = re.compile(r"(?<![a-z])[a-z]*+\d[a-z\d]*")
_LONGEST_WORD = 15


def is_short(document: Document, most_words: int, *, menus_count: bool) -> bool:
    """For when the main text is not wanted. The document is changed."""
    text = document.remove(UNSHOWN if menus_count else f"{UNSHOWN}, {_MENUS}").text
    return len(text.split(maxsplit=most_words)) <= most_words and count_words(text) <= most_words


def signs_of(document: Document, url: str, main_text: str | None) -> Signs:
    """The document is changed."""
    hrefs = cast(list[str], document.xpath("//a/@href"))[:_MOST_LINKS]
    site, links = site_of(host_of(url)), resolved_in(document, url, hrefs[: 2 * _FEW_LINKS])
    code, has_menus = _scripts(document), len(hrefs) > _FEW_LINKS
    markup = _markup(document, code, has_menus=has_menus)
    title, notice = _text(document.select("title")[:1]), _text(document.select("noscript"))
    forward = None if has_menus else _forward(document, url, code)

    document.remove(f"{UNSHOWN}, noframes, noembed")
    shown, spellings = _shown(document), _spellings(url)
    shown_words = count_words(shown)
    media = [element.attr("src") or "" for element in document.select(_MEDIA)[:_MOST_ELEMENTS]]
    frames = [frame.attr("src") for frame in document.select("frame, iframe")[:_MOST_ELEMENTS]]
    framed = resolved_in(document, url, frames) if frames else []
    inputs = document.select("input, textarea")[:_MOST_ELEMENTS]
    kinds = [(field.attr("type") or "").lower() for field in inputs]
    hidden = (f.attr("value") for f, kind in zip(inputs, kinds, strict=True) if kind == "hidden")
    passwords = (f for f, kind in zip(inputs, kinds, strict=True) if kind == "password")
    mounts = document.select(MOUNT_POINTS)[:20] if shown_words <= SHORT_WORDS else []
    heading = _text(document.select("h1")[:1] or document.select("h2")[:1])
    has_form = document.select_one("form, button") is not None
    has_password = any(not field.closest(_HIDDEN) for field in passwords)
    has_empty_mount = any(map(_is_empty, mounts))
    if main_text is None:  # near enough: all but the menus, or else what is there for no scripts
        main_text = _shown(document.remove(_MENUS)) or notice
    words = count_words(text := _tidy(main_text))
    # What a short page shows is known with or without its main text, so its gist is the same.
    said = f"{title} {shown if shown_words <= SHORT_WORDS else text}"
    return Signs(
        title=title,
        heading=heading,
        text=text,
        words=words,
        shown_words=max(shown_words, words),
        notice=notice,
        markup=markup,
        own_links=sum(link != url and is_under(host_of(link), [site]) for link in links),
        media=len(media),
        has_script=bool(code),
        has_empty_mount=has_empty_mount,
        has_form=has_form,
        has_password=has_password,
        links_to_login=LOGIN_URL.search("&".join(hrefs)[:_MOST_TEXT_CHARS].lower()) is not None,
        fields=sum(kind not in _UNTYPED for kind in kinds),
        holds_way_back=any(value and value.startswith(("/", "http")) for value in hidden),
        repeats_path=any(spelling in text for spelling in spellings),
        gist=_gist(said, [*media, *hrefs], spellings),
        digest=xxh32_intdigest(markup.encode(errors="replace")),
        forward=forward,
        frame=framed[0] if len(framed) == 1 else None,
    )


def _scripts(document: Document) -> list[str]:
    """The code of each that a browser would run. It is empty for one that is in a file."""
    scripts = document.select("script")[:_MOST_ELEMENTS]
    code = [s.text for s in scripts if SCRIPT_TYPE.fullmatch((s.attr("type") or "")[:100])]
    return code + [body.attr("onload") or "" for body in document.select("body[onload]")]


def _markup(document: Document, code: list[str], *, has_menus: bool) -> str:
    """Challenges and parking pages have no menus, so a page with menus is only glanced at."""
    named = [
        f"{name}={value[:300]}"
        for element in document.select(_DECLARING if has_menus else _NAMED)[:_MOST_ELEMENTS]
        for name in _NAMING
        if (value := element.attr(name))
    ]
    return " ".join([*named, "" if has_menus else " ".join(code)[:_MOST_SCRIPT_CHARS]]).lower()


def _forward(document: Document, url: str, code: list[str]) -> str | None:
    reference = refresh_in(document) or script_forward(code)
    targets = resolved_in(document, url, [reference]) if reference else []
    return targets[0] if targets and targets[0] != url else None


def _is_empty(element: Element) -> bool:
    return bool(_PLACEHOLDER.fullmatch(_tidy(element.text))) and not element.select_one(_MEDIA)


def _shown(document: Document) -> str:
    return _tidy(" ".join(islice(document.stripped_strings, _MOST_STRINGS)))


def _text(elements: list[Element]) -> str:
    return _tidy(" ".join(element.text for element in elements))


def _tidy(text: str) -> str:
    return (
        " ".join(text.strip()[: 4 * _MOST_TEXT_CHARS].split())[:_MOST_TEXT_CHARS]
        .lower()
        .replace("’", "'")
    )


def _spellings(url: str) -> list[str]:
    """The ways in which a page may repeat what was asked for, the longest first."""
    target, path = "/" + url.split("/", 3)[3], path_of(url)
    written = [url, target, path] if len(path) > 2 else [url, target] if "?" in url else []
    return list(dict.fromkeys(form.lower() for each in written for form in (each, unquote(each))))


def _gist(text: str, references: list[str], spellings: list[str]) -> int:
    """Links and images count, so that the pages of a gallery or a listing differ."""
    places = f"{' '.join(references)[:_MOST_TEXT_CHARS].lower()} "
    for spelling in spellings:
        text, places = text.replace(spelling, " "), places.replace(f"{spelling} ", " ")
    words = (word.strip(".,:;!?()\"'") for word in text.split())
    # A word of Latin letters with a digit in it, or a very long one, is a token.
    kept = (w for w in words if not w.isascii() or (w.isalpha() and len(w) <= _LONGEST_WORD))
    parts = [word if word.isascii() else _NUMBERED.sub("", word) for word in kept]
    parts += _TOKEN.sub("", places).split()
    return xxh32_intdigest(" ".join(parts).encode(errors="replace")) or 1
