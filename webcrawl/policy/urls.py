"""URLs: the one that is fetched, the one that identifies a page, and the names in them.

Everything but `resolve` and its kin takes a URL that `resolve` returned.
"""

from typing import Any

from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.policy.url_hosts import (
    host_of,
    is_literal_host,
    is_under,
    origin_of,
    path_of,
    site_of,
)
from webcrawl.policy.url_identity import canonical, document_id, request_key, url_key
from webcrawl.policy.url_resolution import resolve, resolve_header, resolver
from webcrawl.policy.url_routes import resolve_with_route, route_in, with_route, without_route

__all__ = [
    "canonical",
    "document_id",
    "host_of",
    "is_literal_host",
    "is_under",
    "new_record",
    "origin_of",
    "path_of",
    "prerequisite_id",
    "resolve",
    "resolve_header",
    "resolve_with_route",
    "resolver",
    "route_in",
    "site_of",
    "url_id",
    "url_key",
    "with_route",
    "without_route",
]


def new_record(url: str, reason: Reason, depth: int = 0, **fields: Any) -> UrlRecord:
    return UrlRecord(url, host_of(url), url_key(url), reason, depth, **fields)


def url_id(url: str) -> UrlId:
    """What the store finds the URL by."""
    return host_of(url), url_key(url)


def prerequisite_id(url: str, method: str = "GET", body: bytes = b"") -> UrlId:
    """What the store finds the archived reply by, if the request was never queued."""
    return host_of(url), request_key(url, method, body)
