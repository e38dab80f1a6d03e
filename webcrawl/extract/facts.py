"""Read the title, canonical URL, date and licence that an HTML page declares."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import islice

from ada_url import join_url
from turbohtml import Element

from webcrawl.extract.declarations import Declarations

# Names of meta tags, the most trusted first.
_PUBLISHED = (
    "article:published_time",
    "datepublished",
    "og:published_time",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "pubdate",
    "publishdate",
    "publish_date",
    "publication_date",
    "dcterms.created",
    "dcterms.date",
    "dc.date",
    "date",
)
_LICENSE = ("dcterms.license", "dc.rights.license", "dc.license", "license")
_LICENSE_LINKS = (
    "a[href]:is([rel~=license i],[href*='//creativecommons.org/licenses/by'],"
    "[href*='//www.creativecommons.org/licenses/by'],[href*='creativecommons.org/publicdomain/zero'])"
)
_MAY_BE_LICENSE_LINKS = ("a[rel~=license i]", "a[href*='creativecommons.org/']")  # quicker to seek
_CAPTION = "figcaption,[class*=caption i]"
_NOTICE = "footer,[class*=foot i],[id*=foot i],[class*=licen i],[id*=licen i],[class*=copyright i]"
_CREDIT = re.compile(r"\b(?:photo|foto|image|bild|picture|icon|music|flickr|wikimedia)", re.I)
_ALL_CONTENT = re.compile(r"\b(?:content|text|site|article|inhalt|conten[ui]|artikel)", re.I)
_STATEMENT = re.compile(
    r"(?:licen[cs]ed|released|published|shared|available|distributed) under|^\W*CC[ -]BY"
    r"|(?:steh\w+|veröffentlicht).{0,60} unter|lizenziert|(?:sous|bajo|con|sob).{0,20} licen[czç]",
    re.IGNORECASE,
)
_MARKS_PUBLICATION = "[pubdate],[itemprop=datePublished],.published,.dt-published"
_NUMERIC_DATE = re.compile(r"\s*(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d)(?!\d))", re.ASCII)
_WORDED_DATE = re.compile(r"(?:(\d\d?) ([a-z]{3})[a-z.]*|([a-z]{3})[a-z.]* (\d\d?)\w*),? (\d{4})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST_VALUE = 2000
_MOST_TIMES = _MOST_LICENSE_LINKS = 20


@dataclass(frozen=True, slots=True)
class Facts:
    """A page's own claims: its title, preferred URL, date and licence."""

    title: str = ""
    canonical_url: str | None = None
    published: str | None = None
    license: str | None = None


def declared_facts(page: Declarations, url: str) -> Facts:
    """`published` is an ISO 8601 date; `license` is a URL or a name. Nothing is guessed."""
    base = _absolute(page.links.get("base"), url) or url
    title = one_line(page.title) or one_line(page.meta.get("og:title"))
    if not title and (heading := page.document.find("h1")) is not None:
        title = one_line(heading.text)
    return Facts(
        title,
        _absolute(page.links.get("canonical"), base) or _absolute(page.meta.get("og:url"), base),
        next(filter(None, map(_iso_date, filter(None, _dates(page)))), None),
        _license(page, base),
    )


def _dates(page: Declarations) -> Iterator[str | None]:
    yield page.meta.get(_PUBLISHED[0])
    yield next(page.linked_data("datePublished"), None)
    yield from map(page.meta.get, _PUBLISHED[1:])
    for time in page.document.find_all("time", limit=_MOST_TIMES):
        if time.matches(_MARKS_PUBLICATION):
            yield time.attr("datetime") or time.text


def _iso_date(written: str) -> str | None:
    with suppress(ValueError):
        if found := _NUMERIC_DATE.match(written):
            year, month, day = (int(part) for part in found.groups() if part)
        elif found := _WORDED_DATE.search(written[:60].lower()):
            year, day = int(found[5]), int(found[1] or found[4])
            month = _MONTHS.index(found[2] or found[3]) + 1
        else:
            return None
        if year > 1000 and (year, month, day) != (1970, 1, 1):  # what unset dates print as
            return date(year, month, day).isoformat()
    return None


def _license(page: Declarations, base: str) -> str | None:
    if declared := _absolute(page.links.get("license"), base):
        return declared
    if named := next(filter(None, map(page.meta.get, _LICENSE)), None):
        return one_line(named) or None
    has_links = any(map(page.document.select_one, _MAY_BE_LICENSE_LINKS))
    links = page.document.select(_LICENSE_LINKS)[-_MOST_LICENSE_LINKS:] if has_links else []
    references = (link.attr("href") for link in reversed(links) if _covers_page(link))
    linked = next(filter(None, (_absolute(reference, base) for reference in references)), None)
    return linked or one_line(next(page.linked_data("license"), None)) or None


def _covers_page(link: Element) -> bool:
    """Most links to a licence credit a picture, or only mention the licence."""
    around = link.closest("p,li,div,td,footer,aside,section,body") or link
    words = "".join(islice(around.strings, 40))[:_LONGEST_VALUE]
    if link.closest(_CAPTION) or (_CREDIT.search(words) and not _ALL_CONTENT.search(words)):
        return False
    is_marked = link.matches("[rel~=license i],:has(img)") or link.closest(_NOTICE)
    return bool(is_marked or _STATEMENT.search(words))


def _absolute(reference: str | None, base: str) -> str | None:
    if reference and len(reference) <= _LONGEST_VALUE:
        with suppress(ValueError):
            if (url := join_url(base, reference)).startswith(("http://", "https://")):
                return url
    return None


def one_line(text: str | None) -> str:
    return " ".join(_CONTROLS.sub(" ", (text or "").strip()[:_LONGEST_VALUE]).split())
