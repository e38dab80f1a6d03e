"""Hash routes: the fragments `#/…` and `#!…`, by which a script chooses what page to show.

A URL in the store may end in one. It is never sent, and no other fragment is ever kept.
"""

from ada_url import URL

from webcrawl.policy.url_resolution import resolve

_MAX_ROUTE_CHARS = 2000


def route_in(reference: str) -> str:
    """With its `#`, as a browser spells it. Empty for none, and for the root, such as `#/`."""
    route = reference.partition("#")[2].partition("#")[0].strip()
    if not route.startswith(("/", "!")) or not route.strip("/!") or len(route) > _MAX_ROUTE_CHARS:
        return ""
    return str(URL(f"http://a/#{route.encode(errors='replace').decode()}").hash)


def with_route(url: str | None, reference: str) -> str | None:
    """The resolved URL, with any route that its reference had."""
    return url + route_in(reference) if url and "#" in reference and url[0] == "h" else url


def resolve_with_route(reference: str, base: str | None = None) -> str | None:
    return with_route(resolve(reference, base), reference)


def without_route(url: str) -> str:
    return url.partition("#")[0]
