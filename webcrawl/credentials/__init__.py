"""The user's secrets: cookies, headers for named hosts, and the key that signs requests.

They are read from their files by each worker and live only in its memory. A crawl remembers the
files' paths, and no message quotes their contents.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from webcrawl.credentials.cookie_file import parse_cookies
from webcrawl.credentials.header_file import parse_headers
from webcrawl.extract.file_encoding import encoding_of, pieces_of
from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.policy.cookies import Jar
from webcrawl.policy.urls import host_of, site_of

if TYPE_CHECKING:
    from webcrawl.credentials.signing import Signer

T = TypeVar("T")

_MAX_FILE_BYTES = 20_000_000


class Credentials:
    """Reads the files that the options name. Raises CrawlError for one that can't be used."""

    def __init__(self, options: Options) -> None:
        self.given: dict[str, Jar] = _read("cookies", options.cookies, parse_cookies) or {}
        self._headers = _read("host_headers", options.host_headers, parse_headers) or []
        self.sites = {*self.given, *(site_of(header.host) for header in self._headers)}
        self.signer = _read("signing_key", options.signing_key, _signer)

    def headers_for(self, url: str) -> dict[str, str]:
        if site_of(host_of(url)) not in self.sites:
            return {}
        return {header.name: header.value for header in self._headers if header.applies_to(url)}


def _signer(text: str) -> "Signer":
    from webcrawl.credentials.signing import Signer  # slow to import

    return Signer.from_json(text)


def _read(option: str, path: str | None, parse: Callable[[str], T]) -> T | None:
    """`parse` raises ValueError with what is wrong."""
    if path is None:
        return None
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MAX_FILE_BYTES)
        return parse(data.decode(encoding_of(pieces_of(data)), "replace").removeprefix("\ufeff"))
    except OSError as error:
        # Someone who gave the secret itself, in place of a file, must not see it in a log.
        is_no_path = isinstance(error, FileNotFoundError) and any(c in path for c in "=:;{")
        problem = "expected the name of a file" if is_no_path else f"{path}: {error.strerror}"
        raise CrawlError(f"{option}: {problem} ({option}=none goes on without it)") from None
    except ValueError as error:
        raise CrawlError(f"{option}: {path}: {error}") from None
