"""Reading a `cookies.txt`, the Netscape format that browser extensions, curl and wget write.

The standard library's reader is not used: it insists on a first line that many tools leave out,
and its errors quote the cookie.
"""

import re
from collections import defaultdict

from webcrawl.model.url_meta import Cookie
from webcrawl.policy.cookies import Jar
from webcrawl.policy.urls import host_of, resolve, site_of

# Copying a file through a terminal or an editor turns its tabs into spaces.
_LINE = re.compile(
    r"(?P<domain>\S+)\s+(?P<subdomains>true|false)\s+(?P<path>/.*?)\s+(?P<secure>true|false)\s+"
    r"(?:(?P<expires>-?\d+(?:\.\d*)?)\s+|(?<=\t\t))(?P<name>[^\s=;]+)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_FIELDS = "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value"


def parse_cookies(text: str) -> dict[str, Jar]:
    """The cookies by site."""
    if text.lstrip().startswith(("[", "{")):
        raise ValueError("it is JSON; export the cookies in the Netscape format, as cookies.txt")
    if text.startswith("SQLite format"):
        raise ValueError("it is a browser's database; export the cookies as cookies.txt")
    by_site: dict[str, dict[tuple[str, ...], Cookie]] = defaultdict(dict)
    for number, written in enumerate(re.split("\r\n|[\r\n]", text), 1):
        line = written.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        if (cookie := _cookie_in(line)) is None:
            raise ValueError(f"line {number} is not a cookie; expected {_FIELDS}, between tabs")
        by_site[site_of(cookie.domain.lstrip("."))][cookie.place] = cookie
    if not by_site:
        raise ValueError("it holds no cookie")
    return {site: tuple(cookies.values()) for site, cookies in by_site.items()}


def _cookie_in(line: str) -> Cookie | None:
    found = _LINE.fullmatch(line)
    if not (found and (found["name"] + found["value"]).isprintable()):
        return None
    name = found["domain"].lstrip(".")
    url = resolve(
        f"http://[{name}]/" if name.count(":") > 1 and name[0] != "[" else f"http://{name}/"
    )
    if url is None:
        return None
    is_shared = found["subdomains"].lower() == "true" or found["domain"].startswith(".")
    expires = float(found["expires"] or 0)
    return Cookie(
        found["name"],
        "." * is_shared + host_of(url),
        found["path"],
        f"{found['name']}={found['value']}".encode().decode("latin-1"),  # as a header's bytes
        "https:" if found["secure"].lower() == "true" else "",
        expires if expires > 0 else None,  # else it is a session's
    )
