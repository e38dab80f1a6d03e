"""Reading the file of `host_headers`, whose lines are like `example.org X-Key: secret`."""

import re
from typing import NamedTuple

from webcrawl.policy.urls import host_of, is_under, origin_of, resolve

_LINE = re.compile(
    r"(?P<where>\S+?)[:,;]?\s+(?P<name>[a-zA-Z0-9!#$%&'*+.^_`|~-]+)\s*:\s*(?P<value>.*)"
)
_OURS = ("host", "content-length", "transfer-encoding", "proxy-authorization")


class HostHeader(NamedTuple):
    """One header, and where it may go."""

    host: str
    has_subdomains: bool
    origin: str  # empty for any scheme and port
    name: str
    value: str

    def applies_to(self, url: str) -> bool:
        if self.origin:
            return origin_of(url) == self.origin
        host = host_of(url)
        return is_under(host, [self.host]) if self.has_subdomains else host == self.host


def parse_headers(text: str) -> list[HostHeader]:
    headers = []
    for number, written in enumerate(re.split("\r\n|[\r\n]", text), 1):
        if not (line := written.strip()) or line.startswith("#"):
            continue
        if (header := _header_in(line)) is None:
            example = "example.org Authorization: Bearer TOKEN"
            raise ValueError(f"line {number} is not a host and a header, as in {example}")
        if header.name.lower() in _OURS:
            raise ValueError(f"line {number}: {header.name} can't be set")
        headers.append(header)
    if not headers:
        raise ValueError("it holds no header")
    return headers


def _header_in(line: str) -> HostHeader | None:
    found = _LINE.fullmatch(line)
    if not (found and found["value"].isprintable()):
        return None
    where = found["where"].removeprefix("*").removeprefix(".")
    has_scheme = "://" in where
    url = resolve(where if has_scheme else f"http://{where}")
    if url is None or url != f"{origin_of(url)}/" or "*" in url:  # a path would not be kept to
        return None
    origin = origin_of(url) if has_scheme else ""
    return HostHeader(
        host_of(url), where != found["where"], origin, found["name"].title(), found["value"]
    )
