"""What a caller wants fetched, and the HTTP request that asks for it."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from webcrawl.model.http import Exchange

_DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21}
_URL = re.compile(
    r"(?P<scheme>https?|ftp)://(?:[^/?#]*@)?"
    r"(?P<authority>(?P<host>\[[0-9a-f:.]+\]|[^\x00-\x20/?#:\[\]\\]+)(?::(?P<port>[0-9]{1,5}))?)"
    r"(?P<target>[/?][^#]*)?(?:#.*)?",
    re.IGNORECASE | re.DOTALL,
)
_UNSENDABLE = re.compile(r"[^!-~]+")
_TOKEN = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_LINE_BREAKS = bytes.maketrans(b"\r\n\0", b"   ")
_FRAMING = (b"content-length", b"transfer-encoding")  # ours to set


@dataclass(slots=True)
class Fetch:
    """The arguments of one fetch: its URL, its request and its limits."""

    url: str
    method: str = "GET"
    headers: list[tuple[bytes, bytes]] = field(default_factory=list, repr=False)
    # These replace any header of their name, and stay out of the request's record.
    secret_headers: dict[bytes, bytes] = field(default_factory=dict, repr=False)
    is_private: bool = False  # the cookies that the response sets stay out of its record too
    body: bytes = b""
    timeout: float = 30.0  # for the whole fetch
    first_contact: float | None = None  # a shorter deadline, for the response's headers
    max_size: int = 10_000_000
    trusted: bool = False  # skip the address guard
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    proxy: str | None = field(default=None, repr=False)
    proxy_authorization: bytes | None = field(default=None, repr=False)
    # Returns False to stop the download. Called with None at the headers, then with the first KB.
    wants: Callable[[Exchange, bytes | None], bool] | None = None
    # Given the start of a large body. True if the caller takes it as a file.
    stays_on_disk: Callable[[Exchange, bytes], bool] | None = None


class Request:
    """A `Fetch` as the bytes that are sent. Raises ValueError for a bad URL, method or header."""

    def __init__(self, fetch: Fetch) -> None:
        url = _URL.fullmatch(fetch.url)
        if url is None or int(url["port"] or 0) > 65535:
            raise ValueError("only http, https and ftp URLs with a valid host and port are fetched")
        self.fetch = fetch
        self.scheme = url["scheme"].lower()
        self.host = url["host"].strip("[]")
        self.port = int(url["port"] or _DEFAULT_PORTS[self.scheme])
        self.origin = f"{self.scheme}://{url['authority']}"
        target = _UNSENDABLE.sub(lambda match: quote(match[0]), url["target"] or "")
        self.target = target if target.startswith("/") else f"/{target}"
        # A proxy reads plain HTTP requests, and only relays the bytes of the others.
        self.read_by_proxy = bool(fetch.proxy) and self.scheme == "http"
        self.method = _token(fetch.method.encode())
        self.host_line = b"Host: " + url["authority"].encode()
        self.lines: list[bytes] = []
        self.secret_lines: list[bytes] = []
        self.proxy_lines: list[bytes] = []
        self._sort_headers()

    @property
    def wire_target(self) -> str:
        return self.origin + self.target if self.read_by_proxy else self.target

    def head(self, target: str, *more_lines: bytes) -> bytes:
        first = b"%b %b HTTP/1.1" % (self.method, target.encode())
        return b"\r\n".join([first, self.host_line, *self.lines, *more_lines, b"", b""])

    def _sort_headers(self) -> None:
        fetch = self.fetch
        headers = list(fetch.headers)
        if fetch.credentials:
            login = b64encode(":".join(fetch.credentials).encode())
            headers.insert(0, (b"Authorization", b"Basic " + login))
        if fetch.proxy_authorization:
            headers.append((b"Proxy-Authorization", fetch.proxy_authorization))
        replaced = {name.lower() for name in fetch.secret_headers}
        headers = [header for header in headers if header[0].lower() not in replaced]
        secrets = {}
        for name, value in (*headers, *fetch.secret_headers.items()):
            line = (b"%b: %b" % (_token(name), value.translate(_LINE_BREAKS).strip())).rstrip()
            match name.lower():
                case b"host":
                    self.host_line = line
                case other if other == b"authorization" or other in replaced:
                    secrets[other] = line
                case b"proxy-authorization":
                    self.proxy_lines = [line]
                case other if other not in _FRAMING:
                    self.lines.append(line)
        self.secret_lines = list(secrets.values())
        if fetch.body or fetch.method in ("POST", "PUT", "PATCH"):
            self.lines.append(b"Content-Length: %d" % len(fetch.body))


def _token(word: bytes) -> bytes:
    if not _TOKEN.fullmatch(word):
        raise ValueError(f"{word!r} is not a valid HTTP method or header name")
    return word
