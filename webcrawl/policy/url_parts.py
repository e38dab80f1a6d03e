"""A URL as segments and parameters, for the rules that compare one URL with another."""

import re
from typing import NamedTuple, Self
from urllib.parse import unquote_plus

from webcrawl.policy.urls import canonical, origin_of

Parameter = tuple[str, str]  # a name and a value, as written

SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cgi|pl|do|cfm)\Z")  # ends a program's path
_PAGING = r"page|paged|pg|pagenum|page_?no|pagina|seite|start|offset|ofs|skip|limitstart"
_PAGING_NAME = re.compile(_PAGING, re.IGNORECASE)
_PAGING_SEGMENT = re.compile(rf"/(?:{_PAGING})[/_-]?\d+(?:\.html?|/)?\Z", re.IGNORECASE)
_MAY_BE_NUMBERED = re.compile(rf"[/?&;](?:{_PAGING})[/_=-]?[0-9%]")
_WORD_BREAK = re.compile(r"[/:]")


class UrlParts(NamedTuple):
    """Of the canonical form, so tracking and session parameters are gone."""

    origin: str
    path: str
    parameters: tuple[Parameter, ...]

    @classmethod
    def of(cls, url: str) -> Self:
        address, _, query = canonical(url).partition("?")
        origin = origin_of(address)
        pairs = (pair.partition("=")[::2] for pair in query.replace(";", "&").split("&") if pair)
        return cls(origin, address[len(origin) :], tuple(pairs))

    @property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    @property
    def choices(self) -> list[Parameter]:
        """The parameters, less a page number after the first."""
        return [p for p in self.parameters if not (is_paging(p) and p[1] not in ("0", "1"))]

    @property
    def words(self) -> set[str]:
        """The names in its path and its values, however they are escaped."""
        written = "/".join([self.path, *(value for _, value in self.parameters)])
        return set(_WORD_BREAK.split(unquote_plus(written).replace(" ", "_"))) - {""}

    @property
    def names(self) -> set[str]:
        """The words that tell it from its neighbours."""
        return self._replace(path="" if self.parameters else "/".join(self.segments[-1:])).words

    def spelt_like(self, url: str) -> str:
        """As a URL, with the other's separator, and no `=` after a name where that has none."""
        query = canonical(url).partition("?")[2]
        written = query.replace(";", "&").split("&")
        pairs = (
            n if not value and n in written else f"{n}={value}" for n, value in self.parameters
        )
        own = (";" if ";" in query and "&" not in query else "&").join(pairs)
        return self.origin + self.path + (f"?{own}" if own else "")

    def is_about(self, page: "UrlParts") -> bool:
        """Whether it repeats all that names the page: `/a/edit`, `/edit/a` and `/a?edit` do."""
        named = page.names
        return self != page and bool(named) and named <= self.words


def is_paging(parameter: Parameter) -> bool:
    return parameter[1].isdigit() and _PAGING_NAME.fullmatch(parameter[0]) is not None


def listing_stem(parts: UrlParts) -> str:
    """How the URLs of the listing's other pages begin, up to any escape."""
    return (parts.origin + _without_page_number(parts).path).partition("%")[0]


def is_numbered_page_of(url: str, listing: str) -> bool:
    """Whether the URL has a page number, and differs from the listing's in nothing else."""
    if not _MAY_BE_NUMBERED.search(url.lower()):
        return False
    parts = UrlParts.of(url)
    unnumbered = _without_page_number(parts)
    is_numbered = unnumbered != parts._replace(path=parts.path.rstrip("/"))
    return is_numbered and unnumbered == _without_page_number(UrlParts.of(listing))


def _without_page_number(parts: UrlParts) -> UrlParts:
    others = tuple(parameter for parameter in parts.parameters if not is_paging(parameter))
    return UrlParts(parts.origin, _PAGING_SEGMENT.sub("", parts.path).rstrip("/"), others)
