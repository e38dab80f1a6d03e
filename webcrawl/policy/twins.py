"""Twins: URLs that may well be one page, and which of them the page's document belongs to.

A URL only suggests its twins. Whether they are one page is for their content to say.
"""

import re
from typing import Protocol

from webcrawl.policy.url_parts import Parameter, UrlParts
from webcrawl.policy.urls import host_of, site_of, url_key

_INDEX_FILE = re.compile(r"/(?:(?:index|default)\.\w{3,5})?\Z", re.IGNORECASE)
_REVISION_NAME = re.compile(r"rev|revision|version|oldid|revid|commit", re.IGNORECASE)
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_HASH = re.compile(r"[/=](?=\d*[a-f])[0-9a-f]{12,64}(?![^/&;?])")
_SORTING = re.compile(
    r"(?:sort\w*|order_?by)=.*|order=\D+|(?:asc|desc)=[01]?|\w+=(?:asc|desc)", re.IGNORECASE
)
_MOST_PARAMETERS = 3  # to leave out one at a time


class Named(Protocol):
    """A page, and the canonical URL that it declares, if any."""

    @property
    def url(self) -> str: ...
    @property
    def canonical(self) -> str: ...


def plain_path(parts: UrlParts) -> str:
    return _INDEX_FILE.sub("", parts.path)


def family_of(parts: UrlParts) -> str:
    """Equal for URLs that differ only in their scheme, `www.`, a last slash or an index file."""
    authority = parts.origin.partition("//")[2].removeprefix("www.")
    return f"{authority}{plain_path(parts)}?{'&'.join(map('='.join, parts.parameters))}"


def families_of(page: Named) -> list[str]:
    """The page's own family, then those of its canonical URL and of itself less some parameters."""
    parts = UrlParts.of(page.url)
    twins = [parts, UrlParts.of(page.canonical)] if page.canonical else [parts]
    if choices := parts.choices:
        singles = [[choice] for choice in choices] if len(choices) <= _MOST_PARAMETERS else []
        twins += [without(parts, left_out) for left_out in (*singles, choices)]
    return list(dict.fromkeys(map(family_of, twins)))


def without(parts: UrlParts, left_out: list[Parameter]) -> UrlParts:
    return parts._replace(parameters=tuple(p for p in parts.parameters if p not in left_out))


def extra_parameters(variant: UrlParts, plain: UrlParts) -> list[Parameter]:
    """What the variant adds to the plain URL, if nothing else parts them, not even paging."""
    extra = [parameter for parameter in variant.choices if parameter not in plain.parameters]
    is_twin = family_of(without(variant, extra)) == family_of(plain)
    return extra if is_twin else []


def adds_to_canonical(page: Named) -> bool:
    """Whether the page's canonical URL is its own, less some parameters."""
    if not page.canonical or "?" not in page.url:
        return False
    variant, plain = UrlParts.of(page.url), UrlParts.of(page.canonical)
    return (
        variant.origin == plain.origin
        and variant.path == plain.path
        and (
            set(plain.parameters) < set(variant.parameters)
            and any(choice not in plain.parameters for choice in variant.choices)
        )
    )


def is_filter(page: Named, *, is_nofollow: bool, is_listing: bool) -> bool:
    """A filter lists other things than its category, so only the site can say that it is one.

    Many sites name their front page as canonical by mistake, so that takes both signs.
    """
    if not ((is_nofollow or is_listing) and adds_to_canonical(page)):
        return False
    return (is_nofollow and is_listing) or not has_front_page_as_canonical(page)


def has_front_page_as_canonical(page: Named) -> bool:
    named = UrlParts.of(page.canonical)
    return not (plain_path(named) or named.parameters)


def has_canonical(page: Named, url: str) -> bool:
    return bool(page.canonical) and url_key(page.canonical) == url_key(url)


def is_declared_twin(variant: Named, plain: Named) -> bool:
    """Whether more than a shared path says so."""
    ours, theirs = UrlParts.of(variant.url), UrlParts.of(plain.url)
    if family_of(ours) == family_of(theirs):
        return True
    if has_canonical(variant, plain.url) and not has_front_page_as_canonical(variant):
        return True
    extra = extra_parameters(ours, theirs)
    return any(_REVISION_NAME.fullmatch(name) or _COMMIT.fullmatch(value) for name, value in extra)


def is_sorted_twin(variant: Named, plain: Named) -> bool:
    """Whether the variant only asks for another order."""
    extra = extra_parameters(UrlParts.of(variant.url), UrlParts.of(plain.url))
    return bool(extra) and all(_SORTING.fullmatch("=".join(parameter)) for parameter in extra)


def outranks(page: Named, other: Named) -> bool:
    """Whether, of two copies, the document is the first one's even if the other came first."""
    if has_canonical(page, other.url) != has_canonical(other, page.url):
        return has_canonical(other, page.url)
    if site_of(host_of(page.url)) != site_of(host_of(other.url)):
        return False
    if has_canonical(page, page.url) != has_canonical(other, other.url):
        return has_canonical(page, page.url)
    ours, theirs = UrlParts.of(page.url), UrlParts.of(other.url)
    if family_of(ours) == family_of(theirs):
        return _spelling_rank(ours) < _spelling_rank(theirs)
    if bool(_HASH.search(page.url)) != bool(_HASH.search(other.url)):  # it names one revision
        return not _HASH.search(page.url)
    if len(ours.parameters) != len(theirs.parameters):
        is_fewer = len(ours.parameters) < len(theirs.parameters)
        return is_fewer and not (ours.is_about(theirs) and not theirs.is_about(ours))
    # A folder often shows its newest or only page, which is no variant of it.
    is_its_folder = ours.path.endswith("/") and theirs.path.startswith(ours.path)
    is_shorter = len(ours.segments) < len(theirs.segments)
    return is_shorter and theirs.is_about(ours) and not is_its_folder


def _spelling_rank(parts: UrlParts) -> tuple[bool, bool, int]:
    return "//www." in parts.origin, not parts.origin.startswith("https:"), len(parts.path)
