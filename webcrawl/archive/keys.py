"""The key by which replay tools find a request in an index. It must equal pywb's, oddities and all.

The `surt` package makes the same keys, but is under the AGPL, and looks addresses up in DNS.
"""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any
from urllib.parse import quote_from_bytes, unquote_plus, unquote_to_bytes, urlencode, urlsplit

_WWW = re.compile(r"^www\d*\.")
_NEEDS_NO_RESPELLING = re.compile(r"[!\"$&-~]*")
_UNESCAPED = bytes(range(0x21, 0x7F)).translate(None, b"#%")
MAX_BODY_CHARS = 4096
# Session ids, which leave the key. Each pattern's groups are what stays.
_IN_PATH = [
    re.compile(rf"(.*/){session}/([^?]+\.aspx.*)")
    for session in (r"\((?:[a-z]\([0-9a-z]{24}\))+\)", r"\([0-9a-z]{24}\)")
]
_IN_QUERY = [
    re.compile(rf"(.*){session}(?:&(.*))?")
    for session in (
        "jsessionid=[0-9a-z]{32}",
        "phpsessid=[0-9a-z]{32}",
        "sid=[0-9a-z]{32}",
        "aspsessionid[a-z]{8}=[a-z]{24}",
        "cfid=[^&]+&cftoken=[^&]+",
    )
]
_MAY_HOLD_SESSION = re.compile(r"sid=|sessionid|cftoken=")


def sort_key(url: str) -> str:
    """The SURT form of a resolved URL: `org,example)/path?a=1`."""
    parts = urlsplit(url.strip())
    host = _WWW.sub("", (parts.hostname or "").rstrip("."))
    port = f":{parts.port}" if parts.port else ""
    query = _query_key(parts.query) if parts.query else ""
    return f"{','.join(reversed(host.split('.')))}{port}){_path_key(parts.path)}{query}"


def format_1_sort_key(url: str) -> str:
    """The key in the indexes of format 1, which left escapes and empty segments as they were."""
    parts = urlsplit(url.lower())
    query = "?" + "&".join(sorted(parts.query.split("&"))) if parts.query else ""
    return f"{sort_key(url).partition(')')[0]}){parts.path.rstrip('/') or '/'}{query}"


def request_key(url: str, method: str, body_query: str) -> str:
    """Any method but GET counts as a parameter, and so does what `body_as_query` makes."""
    if method != "GET":
        url += f"{'&' if '?' in url else '?'}__wb_method={method}"
        url += f"&{body_query}" if body_query else ""
    return sort_key(url)


def body_as_query(body: bytes, content_type: str) -> str:
    """By the Request Body Canonicalization of the IIPC, as pywb carries it out."""
    query = None
    try:
        if content_type.startswith("application/x-www-form-urlencoded"):
            query = unquote_plus(body.decode())
        elif content_type.startswith("multipart/"):
            query = urlencode(list(_form_fields(body, content_type))) or None
        elif content_type.startswith(("application/json", "text/plain")):
            query = urlencode(_json_fields(json.loads(body)))
    except (ValueError, RecursionError):
        query = "" if content_type.startswith("application/json") else None
    if query is None:
        query = f"__wb_post_data={b64encode(body).decode()}" if body else ""
    return query[:MAX_BODY_CHARS]


def _path_key(path: str) -> str:
    segments: list[str] = []
    for segment in _respelt(path).split("/")[1:]:
        if segment == ".." and segments:
            segments.pop()
        elif segment != ".":
            segments.append(segment)
    path = "/" + "/".join(filter(None, segments))
    return _without_sessions(path, _IN_PATH) if ".aspx" in path else path


def _query_key(query: str) -> str:
    query = _respelt(query)
    if _MAY_HOLD_SESSION.search(query):
        query = _without_sessions(query, _IN_QUERY)
    return query and "?" + "&".join(sorted(query.split("&"), key=lambda p: p.split("=", 1)))


def _respelt(text: str) -> str:
    """In lower case, with every layer of escapes undone, and then only the needful ones made."""
    if not _NEEDS_NO_RESPELLING.fullmatch(text):
        plain = text.encode()
        while (plainer := unquote_to_bytes(plain)) != plain:
            plain = plainer
        text = quote_from_bytes(plain, _UNESCAPED)
    return text.lower()


def _without_sessions(text: str, patterns: list[re.Pattern[str]]) -> str:
    for pattern in patterns:
        if found := pattern.fullmatch(text):
            text = "".join(found.groups(""))
    return text


def _form_fields(body: bytes, content_type: str) -> Iterator[tuple[str, Any]]:
    head = f"Content-Type: {content_type}\r\n\r\n".encode("latin-1")
    for part in BytesParser(policy=HTTP).parsebytes(head + body).iter_parts():
        yield (
            str(part.get_param("name", header="content-disposition")),
            part.get_payload(decode=True),
        )


def _json_fields(value: Any) -> dict[str, str]:
    """Each scalar under its nearest name. The second of a name is `name.2_`."""
    fields: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for name, scalar in _scalars(value, ""):
        if name in fields:
            repeats[name] += 1
            name = f"{name}.{repeats[name] + 1}_"
        is_whole = isinstance(scalar, float) and scalar.is_integer()
        written = json.dumps(int(scalar) if is_whole else scalar)
        fields[name] = scalar if isinstance(scalar, str) else written
    return fields


def _scalars(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _scalars(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _scalars(inner, name)
    elif name:
        yield name, value
