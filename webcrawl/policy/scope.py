"""Scope, as prefixes: a seed adds some, and a URL is in scope if one of its own is among them.

A prefix names a site, an origin or a folder. Looking up a few costs the same with a million seeds
as with one.
"""

import re
from enum import IntEnum

from webcrawl.policy.urls import canonical, host_of, origin_of, path_of, site_of, without_route

PAGES = "pages"  # the name of the quota for max_pages
ADOPTED_SITE_PAGES = 1000
# Any other two letters may be somebody's profile.
_LOCALES = (
    "ar|au|br|ca|cn|cs|da|de|el|en|es|fi|fr|he|hu|id|it|ja|jp|ko|nl|no|pl|pt|ro|ru|sv|tr|uk|us|zh"
)
_FRONT_PAGE = re.compile(
    rf"/(?:(?:{_LOCALES}|[a-z]{{2}}[-_][a-z]{{2}})(?:/|\Z))?(?:(?:index|default|home)\.\w{{3,5}})?",
    re.IGNORECASE,
)
_SOMEONES_PAGE = re.compile(r"/(?:[@~]|(?:people|users?|u|profiles?|channel|company|groups)/.)")
_WAY_BACK = re.compile(r"\?.*=(?:https?(?::|%3A)|/|%2F)", re.IGNORECASE)  # a consent or login page


class PrefixSource(IntEnum):
    """What brought a prefix into the scope. The store keeps the higher of two."""

    ADOPTED = 1  # a seed redirected here
    SEED = 2


def page_quotas(site: str) -> tuple[str, str]:
    """The budgets that a new page counts against: the crawl's and its site's."""
    return PAGES, f"{PAGES} {site}"


def site_limit(max_pages_per_site: int | None, *, is_adopted: bool) -> int | None:
    limits = (max_pages_per_site, ADOPTED_SITE_PAGES if is_adopted else None)
    return min((limit for limit in limits if limit is not None), default=None)


def site_prefix(site: str) -> str:
    return f"site {site}"


def origin_prefix(url: str) -> str:
    return f"origin {origin_of(url)}"


def seed_prefixes(url: str) -> list[str]:
    """For every kind of scope, since the option can change between runs."""
    path = _canonical_path(without_route(url))
    folder, _, name = path.rpartition("/")
    within = origin_of(url) + (folder if "." in name else path.rstrip("/"))
    return [site_prefix(site_of(host_of(url))), origin_prefix(url), f"prefix {within}"]


def admitting_prefixes(url: str, host: str, scope: str) -> list[str]:
    """Empty when everything is in scope."""
    if scope == "site":
        return [site_prefix(site_of(host))]
    if scope == "origin":
        return [origin_prefix(url)]
    if scope == "web":
        return []
    prefixes = [f"prefix {origin_of(url)}"]
    for segment in _canonical_path(without_route(url)).rstrip("/").split("/")[1:33]:
        prefixes.append(f"{prefixes[-1]}/{segment}")
    return prefixes


def seed_has_moved(seed: str, target: str) -> bool:
    """Whether the crawl goes on at a seed's redirect target, or takes only that page."""
    if site_of(host_of(seed)) != site_of(host_of(target)):
        return is_front_page(target) and not has_way_back(target)
    # A section that is gone often redirects to the front page, which is no call to widen a prefix.
    return is_front_page(seed) or _canonical_path(target) != "/"


def may_be_landing_page(url: str) -> bool:
    """Whether a site's `/` could redirect to it, which is then worth a request to find out."""
    return not _SOMEONES_PAGE.match(path_of(url)) and not has_way_back(url)


def has_way_back(url: str) -> bool:
    """Whether its query names a URL to return to."""
    return bool(_WAY_BACK.search(url))


def is_front_page(url: str) -> bool:
    return bool(_FRONT_PAGE.fullmatch(_canonical_path(url)))


def _canonical_path(url: str) -> str:
    return path_of(canonical(url))
