"""Parses a Redis store's URL. No message repeats the URL as given, as it may hold a password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from webcrawl.model import CrawlError

PASSWORD_VARIABLE = "WEBCRAWL_STORE_PASSWORD"
MOST_PARTITIONS = 256
_SCHEMES = ("redis", "rediss", "redis+cluster", "rediss+cluster")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_FORMS = {
    "crawl": (r"[\w.-]{1,64}", "up to 64 letters, digits, dots, dashes and underscores"),
    "partitions": (r"[1-9]\d{0,2}", f"a number from 1 to {MOST_PARTITIONS}"),
    "db": (r"\d{1,6}", "a number"),
    "socket_timeout": (r"(?=.*[1-9])\d{1,4}(\.\d+)?", "a number of seconds above 0"),
    **dict.fromkeys(_TLS_FILES, (r".+", "a file")),
}
_ESCAPE_HINT = "write / ? # @ [ ] in a password as %2F %3F %23 %40 %5B %5D"


@dataclass(frozen=True)
class RedisAddress:
    """The checked parts of a Redis store's URL: the server, the login and the crawl's name."""

    scheme: str
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    parameters: dict[str, str]

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            parts = urlsplit(url.strip())
            port = parts.port
        except ValueError:
            raise _bad(f"its host or port cannot be read ({_ESCAPE_HINT})") from None
        if parts.scheme not in _SCHEMES:
            raise _bad("it must begin with " + ", ".join(f"{scheme}://" for scheme in _SCHEMES))
        if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
            raise _bad(f"it needs the form redis://:password@host:port ({_ESCAPE_HINT})")
        parameters = dict(parse_qsl(parts.query, keep_blank_values=True))
        password = unquote(parts.password or "") or parameters.get("password", "")
        parameters.pop("password", None)
        if db := parts.path.strip("/"):
            parameters["db"] = db
        _check(parts.scheme, parameters)
        for name in parameters.keys() & _TLS_FILES:  # the next run may start in another folder
            parameters[name] = str(Path(parameters[name]).absolute())
        password = password or os.environ.get(PASSWORD_VARIABLE, "")
        username = unquote(parts.username or "")
        if username and parts.password is None and not password:  # often a misplaced password
            raise _bad(
                f"it has a user but no password: write :password@ or set {PASSWORD_VARIABLE}"
            )
        return cls(parts.scheme, parts.hostname, port or 6379, username, password, parameters)

    @property
    def crawl(self) -> str:
        return self.parameters.get("crawl", "default")

    @property
    def is_cluster(self) -> bool:
        return self.scheme.endswith("+cluster")

    @property
    def has_tls(self) -> bool:
        return self.scheme.startswith("rediss")

    @property
    def tls_files(self) -> dict[str, str]:
        return {name: path for name, path in self.parameters.items() if name in _TLS_FILES}

    @property
    def server(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        """The URL without its password."""
        user = f"{quote(self.username, safe='')}@" if self.username else ""
        query = f"?{urlencode(self.parameters, safe='/')}" if self.parameters else ""
        return f"{self.scheme}://{user}{self.server}{query}"


def _check(scheme: str, parameters: dict[str, str]) -> None:
    for name, value in parameters.items():
        if name not in _FORMS:
            raise _bad(f"it has an unknown parameter; the known ones are {', '.join(_FORMS)}")
        pattern, form = _FORMS[name]
        is_too_large = name == "partitions" and value.isdecimal() and int(value) > MOST_PARTITIONS
        if is_too_large or not re.fullmatch(pattern, value, re.ASCII):
            raise _bad(f"{name} must be {form}")
        if name in _TLS_FILES and not scheme.startswith("rediss"):
            raise _bad(f"{name} needs rediss://")
        if name in _TLS_FILES and not Path(value).is_file():
            raise _bad(f"{name} {value} does not exist")
    if scheme.endswith("+cluster") and int(parameters.get("db", 0)):
        raise _bad("a cluster has only database 0; use ?crawl=NAME to keep crawls apart")


def _bad(fault: str) -> CrawlError:
    return CrawlError(f"bad store URL: {fault}")
