"""A jar of cookies as plain data, which the store can keep. `http.cookiejar` applies the rules."""

import re
from collections.abc import Iterable
from email.message import Message
from email.utils import formatdate
from http import cookiejar
from typing import Any, cast
from urllib.request import Request

from webcrawl.model.url_meta import Cookie
from webcrawl.policy.politeness import http_date
from webcrawl.policy.urls import host_of, is_under, path_of, site_of, without_route

_MAX_COOKIES = 50
_MAX_COOKIE_CHARS = 4096
_MAX_JAR_CHARS = 8000  # servers refuse a longer header
_LATEST = 2**35  # Unix time
_UNSENDABLE = re.compile(r"[^\t -~\x80-\xff]")
# Attributes that a browser passes over, and for which the standard jar would drop the cookie.
_IGNORED = re.compile(
    r";\s*(?:version|port|max-age(?!\s*=\s*-?[0-9]{1,11}\s*(?:;|\Z)))[^;]*", re.IGNORECASE
)
_EXPIRES = re.compile(r";\s*expires\s*=([^;]*)", re.IGNORECASE)

Jar = tuple[Cookie, ...]


class _Response:
    def __init__(self, set_cookies: Iterable[str]) -> None:
        self._headers = Message()
        for value in set_cookies:
            self._headers["Set-Cookie"] = value

    def info(self) -> Message:
        return self._headers


def with_cookies(jar: Jar, url: str, set_cookies: list[str]) -> Jar:
    """The jar after a response. Past its bounds, the cookies that were set longest ago go."""
    host = host_of(url)
    usable = [
        _EXPIRES.sub(_in_standard_form, _IGNORED.sub("", value))
        for value in set_cookies[:_MAX_COOKIES]
        if len(value) <= _MAX_COOKIE_CHARS and not _UNSENDABLE.search(value)
    ]
    if not usable:
        return jar
    # A stand-in holds each cookie's place, so that the standard jar can replace or delete it.
    standard, stand_ins = cookiejar.CookieJar(), {_stand_in(cookie): cookie for cookie in jar}
    for stand_in in stand_ins:
        standard.set_cookie(stand_in)
    standard.extract_cookies(cast(Any, _Response(usable)), Request(without_route(url)))
    left = {*standard}
    kept = [cookie for stand_in, cookie in stand_ins.items() if stand_in in left]
    new = [_as_data(cookie, host) for cookie in standard if cookie not in stand_ins]
    return merged(kept, [cookie for cookie in new if _may_set(host, cookie)])


def merged(jar: Iterable[Cookie], newer: Iterable[Cookie]) -> Jar:
    by_place = {cookie.place: cookie for cookie in jar}
    for cookie in newer:
        by_place.pop(cookie.place, None)
        by_place[cookie.place] = cookie
    kept = list(by_place.values())[-_MAX_COOKIES:]
    while sum(len(cookie.pair) + 2 for cookie in kept) > _MAX_JAR_CHARS:
        del kept[0]
    return tuple(kept)


def cookies_for(jar: Iterable[Cookie], url: str, now: float) -> list[Cookie]:
    """Those that a browser would send, in its order."""
    host, path = host_of(url), path_of(without_route(url))
    sent = (
        cookie
        for cookie in jar
        if url.startswith(cookie.scheme)
        and (cookie.expires is None or cookie.expires > now)
        and is_for_host(cookie, host)
        and f"{path}/".startswith(cookie.path.rstrip("/") + "/")
    )
    return sorted(sent, key=lambda cookie: -len(cookie.path))


def is_for_host(cookie: Cookie, host: str) -> bool:
    return cookie.domain == host or (cookie.is_shared and f".{host}".endswith(cookie.domain))


def cookie_header(jar: Iterable[Cookie], url: str, now: float) -> bytes:
    return "; ".join(cookie.pair for cookie in cookies_for(jar, url, now)).encode("latin-1")


def _in_standard_form(expires: re.Match[str]) -> str:
    """The standard jar drops all of a response's cookies over one date such as `02 Dez 2030`."""
    moment = http_date(expires[1].strip(' "'))
    return (
        ""
        if moment is None
        else f"; expires={formatdate(min(max(moment, 1), _LATEST), usegmt=True)}"
    )


def _stand_in(cookie: Cookie) -> cookiejar.Cookie:
    domain = f"[{cookie.domain}]" if ":" in cookie.domain else cookie.domain
    domain += ".local" * ("." not in domain)  # as the standard jar names such a host
    nothing = cast(Any, dict.fromkeys(("port", "expires", "comment", "comment_url")))
    flags = ("port_specified", "domain_specified", "domain_initial_dot", "path_specified")
    no = cast(Any, dict.fromkeys((*flags, "secure", "discard"), False))
    return cookiejar.Cookie(
        0, cookie.name, "", domain=domain, path=cookie.path, rest={}, **nothing, **no
    )


def _as_data(cookie: cookiejar.Cookie, host: str) -> Cookie:
    pair = cookie.name if cookie.value is None else f"{cookie.name}={cookie.value}"
    domain = cookie.domain.lower() if cookie.domain_specified else host
    return Cookie(
        cookie.name, domain, cookie.path, pair, "https:" if cookie.secure else "", cookie.expires
    )


def _may_set(host: str, cookie: Cookie) -> bool:
    """The standard jar knows no public suffixes, so it would let a site set `.github.io`."""
    return is_under(cookie.domain.lstrip("."), [site_of(host)])
