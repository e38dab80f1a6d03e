"""Cookies that live for one redirect chain, as JSON that travels with the next hop."""

from webcrawl.policy.politeness import http_date
from webcrawl.policy.urls import host_of, path_of, site_of

_MAX_COOKIES = 50
_MAX_COOKIE_CHARS = 4096

Jar = list[dict[str, str]]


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
        place = {
            "name": name,
            "domain": f".{domain}" if domain else host,
            "path": path if path.startswith("/") else path_of(url).rpartition("/")[0] or "/",
        }
        jar = [cookie for cookie in jar if not place.items() <= cookie.items()]
        if not _is_expired(given.get("max-age"), http_date(given.get("expires", "")), now):
            jar.append(place | {"pair": pair, "scheme": "https:" if "secure" in given else ""})
    return jar[-_MAX_COOKIES:]


def cookie_header(jar: Jar, url: str) -> str:
    host, path = host_of(url), path_of(url)
    return "; ".join(
        cookie["pair"]
        for cookie in jar
        if url.startswith(cookie["scheme"])
        and (cookie["domain"] in (host, f".{host}") or _is_below(host, cookie["domain"]))
        and f"{path}/".startswith(cookie["path"].rstrip("/") + "/")
    )


def _is_expired(max_age: str | None, expires: float | None, now: float) -> bool:
    if max_age:
        return max_age.startswith("-") or not max_age.strip("0")
    return expires is not None and expires <= now


def _is_below(host: str, cookie_domain: str) -> bool:
    return cookie_domain.startswith(".") and host.endswith(cookie_domain)


def _within(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
