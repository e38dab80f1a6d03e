"""The two results of a fetch: an exchange, or a failure."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Literal

from webcrawl.model.reasons import Reason

LARGE_BODY = 32_000_000  # past this, a body that is only archived stays out of memory
_PIECE_BYTES = 1 << 20


@dataclass(slots=True)
class LargeBody:
    """A body in a temporary file, which has one reader at a time."""

    file: IO[bytes]
    size: int

    def pieces(self) -> Iterator[bytes]:
        self.file.seek(0)
        while piece := self.file.read(_PIECE_BYTES):
            yield piece


@dataclass(slots=True)
class Exchange:
    """One request and its response, as they crossed the wire."""

    url: str
    status: int
    # Names are lower-cased. Values are decoded as Latin-1, so they keep their bytes.
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""  # de-chunked, with its content encoding still on
    large_body: LargeBody | None = None  # if set, `body` is only its start
    request_head: bytes = b""  # as sent, less any credentials; empty for FTP
    request_body: bytes = b""
    response_head: bytes = b""  # the final status line and headers as received; empty for FTP
    address: str = ""  # of the server; empty behind a proxy
    protocol: str = "http/1.1"  # or "http/1.0", "h2", "ftp"
    started: float = 0.0  # Unix time
    duration: float = 0.0
    latency: tuple[float, float] | None = None  # from request to first byte: at least, and at most
    cut: Literal["unwanted", "disconnect"] | None = None  # why the body is not whole

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers if key == name), None)

    def header_values(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]

    @property
    def method(self) -> str:
        return self.request_head.partition(b" ")[0].decode("latin-1") or "GET"

    @property
    def body_size(self) -> int:
        return self.large_body.size if self.large_body else len(self.body)

    @property
    def content_type(self) -> str | None:
        return ", ".join(self.header_values("content-type")) or None

    @property
    def content_encoding(self) -> str | None:
        return ", ".join(self.header_values("content-encoding")) or None


class FetchFailed(Exception):
    """No whole response came. `partial` is what did, if the headers were complete."""

    def __init__(
        self,
        reason: Reason,
        detail: str = "",
        partial: Exchange | None = None,
        *,
        is_permanent: bool = False,
    ) -> None:
        super().__init__(f"{reason.phrase}: {detail}" if detail else reason.phrase)
        self.reason = reason
        self.detail = detail
        self.partial = partial
        self.is_permanent = is_permanent  # though its reason is one that usually passes


class TimedOut(FetchFailed):
    """The server sent nothing before the deadline."""


class NoQuickReply(TimedOut):
    """That deadline was a first contact's short one, so the server may only be slow."""


def parse_headers(lines: list[bytes]) -> list[tuple[str, str]]:
    """HTTP header lines as pairs. Live and archived responses are read alike."""
    headers: list[tuple[str, str]] = []
    for line in lines:
        name, colon, value = line.partition(b":")
        if line.startswith((b" ", b"\t")) and headers:  # continues the line before
            key, start = headers.pop()
            headers.append((key, f"{start} {line.strip().decode('latin-1')}"))
        elif colon:
            key = name.strip().lower().decode("latin-1")
            headers.append((key, value.strip().decode("latin-1")))
    return headers
