"""How far redirects are followed, and what a request may carry from one hop to the next."""

import re

from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import SpiderRequest
from webcrawl.policy.urls import host_of, origin_of, resolve_header

MAX_HOPS = 20  # as in browsers
MAX_ROBOTS_HOPS = 5  # RFC 9309, 2.3.1.2

_SPACE = r"[ \t\n\r\f]"
_QUICK = re.compile(r"\s*0*[0-5](?![0-9])")  # seconds
_REFRESH = re.compile(
    rf"{_SPACE}*+[0-9.]++(?:\Z|(?=[;,]|{_SPACE}){_SPACE}*+[;,]?{_SPACE}*+"
    rf"(?:url{_SPACE}*+={_SPACE}*+)?(.*))",
    re.IGNORECASE | re.DOTALL,
)


def redirect_target(response: Exchange) -> str:
    """Raises FetchFailed if the response names no web address."""
    location = response.header("location")
    if location is None or (target := resolve_header(location, response.url)) is None:
        raise FetchFailed(Reason.BAD_REDIRECT, f"HTTP {response.status} to {location or 'nowhere'}")
    return target


def location_of(response: Exchange) -> str | None:
    """Where the response redirects to, if it does."""
    location = response.header("location") if 300 <= response.status < 400 else None
    return resolve_header(location, response.url) if location else None


def refresh_reference(content: str) -> str | None:
    """Where a refresh leads: "" for the page itself, None if a browser would ignore it."""
    refresh = _REFRESH.match(content)
    if not refresh:
        return None
    target = refresh[1] or ""
    return target[1:].partition(target[0])[0] if target.startswith(("'", '"')) else target


def is_quick_refresh(refresh: str) -> bool:
    """Whether a refresh leaves no time to read the page, unlike that of a slide show."""
    return _QUICK.match(refresh) is not None


def refresh_header(response: Exchange) -> str | None:
    """Where a `Refresh` header leads, if to another page."""
    value = response.header("refresh")
    reference = refresh_reference(value) if value else None
    target = resolve_header(reference, response.url) if reference else None
    return target if target and target != response.url and target.startswith("http") else None


def is_temporary(status: int) -> bool:
    return status in (302, 303, 307)


def chain_after(record: UrlRecord) -> tuple[int, ...] | None:
    """The chain of the hop that follows this URL, or None if that is one hop too many."""
    return (*record.meta.chain, record.key) if len(record.meta.chain) < MAX_HOPS else None


def redirected_request(request: SpiderRequest, url: str, target: str, status: int) -> SpiderRequest:
    """A spider's request for the next hop. As in stock Scrapy, no credential leaves its place."""
    fields, headers = {"headers", "cookies"}, set()
    if status not in (307, 308):  # the hop is a GET
        fields |= {"method", "body"}
        headers |= {f"content-{x}" for x in ("type", "length", "encoding", "language", "location")}
    if origin_of(url) != origin_of(target):
        headers.add("authorization")
    if host_of(url) != host_of(target) or not target.startswith(("https:", url.partition("/")[0])):
        headers.add("cookie")
    kept = {n: v for n, v in request.get("headers", {}).items() if n.lower() not in headers}
    return {n: v for n, v in request.items() if n not in fields} | {"headers": kept}
