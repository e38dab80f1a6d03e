"""Cookies that live for one redirect chain, and travel in the store with its next hop."""

import re

from webcrawl.model.url_meta import Cookie
from webcrawl.policy.politeness import http_date
from webcrawl.policy.urls import host_of, path_of, site_of

_MAX_COOKIES = 50
_MAX_COOKIE_CHARS = 4096
_MAX_AGE = re.compile(r"-?\d{1,15}", re.ASCII)

Jar = tuple[Cookie, ...]


def with_cookies(jar: Jar, url: str, set_cookies: list[str], now: float) -> Jar:
    """The jar after a response, by RFC 6265."""
    host = host_of(url)
    for set_cookie in set_cookies:
        pair, *attributes = (part.strip() for part in set_cookie.split(";"))
        name = pair.partition("=")[0]
        given = {k.strip().lower(): v.strip() for k, _, v in (a.partition("=") for a in attributes)}
        domain = (given.get("domain") or "").lstrip(".").lower()
        if not pair or len(pair) > _MAX_COOKIE_CHARS or any(c < " " or c == "\x7f" for c in pair):
            continue
        if domain and not (_within(host, domain) and _within(domain, site_of(host))):
            continue
        path = given.get("path") or ""
        path = path if path.startswith("/") else path_of(url).rpartition("/")[0] or "/"
        place = name, f".{domain}" if domain else host, path
        jar = tuple(cookie for cookie in jar if (cookie.name, cookie.domain, cookie.path) != place)
        expires = http_date(given.get("expires", ""))
        if _MAX_AGE.fullmatch(given.get("max-age", "")):
            expires = now + int(given["max-age"])
        if expires is None or expires > now:
            jar += (Cookie(*place, pair, "https:" if "secure" in given else "", expires),)
    return jar[-_MAX_COOKIES:]


def cookie_header(jar: Jar, url: str, now: float) -> str:
    host, path = host_of(url), path_of(url)
    return "; ".join(
        cookie.pair
        for cookie in jar
        if url.startswith(cookie.scheme)
        and (cookie.expires is None or cookie.expires > now)
        and (cookie.domain in (host, f".{host}") or _is_below(host, cookie.domain))
        and f"{path}/".startswith(cookie.path.rstrip("/") + "/")
    )


def _is_below(host: str, cookie_domain: str) -> bool:
    return cookie_domain.startswith(".") and host.endswith(cookie_domain)


def _within(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
