"""The forms that option values take. Each parser raises ValueError with what it expected."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any, TypeVar

T = TypeVar("T")

_QUANTITY = re.compile(r"([\d_]*\.?\d+(?:e[+-]?\d+)?)\s*([a-z]*)")
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {"": 1, "b": 1}
for _power, _letter in enumerate("kmgt", 1):
    _BYTES |= {_letter: 1000**_power, f"{_letter}b": 1000**_power, f"{_letter}ib": 1024**_power}
_LARGEST = 10**15
_MEDIA_TYPE = re.compile(r"[\w.+*-]+/[\w.+*-]+", re.ASCII)


def _quantity(text: str, units: dict[str, Any], expected: str) -> float:
    match = _QUANTITY.fullmatch(text.strip().lower())
    if not match or match[2] not in units:
        raise ValueError(f"expected {expected}")
    value: float = float(match[1]) * units[match[2]]
    if not math.isfinite(value) or value > _LARGEST:
        raise ValueError("expected a smaller number")
    return value


def number(text: str) -> float:
    return _quantity(text, {"": 1}, "a number, 0 or more")


def count(text: str) -> int:
    value = _quantity(text, {"": 1}, "a whole number, 0 or more")
    if value != int(value):
        raise ValueError("expected a whole number")
    return int(value)


def duration(text: str) -> float:
    return _quantity(text, _SECONDS, "seconds, or a duration such as 90m or 5d")


def size(text: str) -> int:
    return int(_quantity(text, _BYTES, "bytes, or a size such as 10MB"))


def positive(parse: Callable[[str], T]) -> Callable[[str], T]:
    def parse_positive(text: str) -> T:
        if not (value := parse(text)):
            raise ValueError("expected more than 0")
        return value

    return parse_positive


def or_auto(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: None if text.strip().lower() == "auto" else parse(text)


def or_none(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: None if text.strip().lower() in ("none", "") else parse(text)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse_choice(text: str) -> str:
        choice = text.strip().lower().replace("honor", "honour")
        if choice not in choices:
            raise ValueError(f"expected {', '.join(choices[:-1])} or {choices[-1]}")
        return choice

    return parse_choice


def switch(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise ValueError("expected on or off")
    return word in ("on", "true", "yes", "1")


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression ({error})") from None


def header_text(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ValueError("expected one line of text")
    return text.strip()


def path(text: str) -> str:
    if not text or "\0" in text:
        raise ValueError("expected a path")
    return text


def bucket(text: str) -> str:
    if not re.fullmatch(r"s3://[\w.-]+(?:/.*)?", text):
        raise ValueError("expected s3://bucket/prefix")
    return text.rstrip("/")


def _words(text: str) -> list[str]:
    return [] if text.strip().lower() == "none" else text.replace(",", " ").split()


def media_types(text: str) -> frozenset[str]:
    types = _words(text.lower())
    if not types or not all(map(_MEDIA_TYPE.fullmatch, types)):
        raise ValueError("expected media types such as text/html,image/jpeg or image/*")
    return frozenset(types)


def networks(text: str) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(word, strict=False) for word in _words(text))
    except ValueError:
        raise ValueError("expected networks such as 10.0.0.0/8,fd00::/8") from None


def servers(text: str) -> tuple[str, ...]:
    for server in _words(text):
        with_port = re.fullmatch(r"(?:\[(.+)\]|([\d.]+))(?::(\d{1,5}))?", server)
        try:
            ip_address(with_port[1] or with_port[2] if with_port else server)
            if with_port and not 0 < int(with_port[3] or 53) < 65536:
                raise ValueError(server)
        except ValueError:
            raise ValueError("expected addresses such as 192.0.2.1,[2001:db8::1]:5353") from None
    return tuple(_words(text))


@dataclass(frozen=True, slots=True)
class HostOverride:
    """What `host_overrides` sets for one host. None leaves the crawl's own value in force."""

    delay: float | None = None
    connections: int | None = None
    priority: int = 0  # front queues to move up, or down if negative
    revisit: float | None = None


_OVERRIDE_FIELDS: dict[str, Callable[[str], Any]] = {
    "delay": duration,
    "connections": positive(count),
    "revisit": positive(duration),
    "priority": lambda text: -count(text[1:]) if text.startswith("-") else count(text.lstrip("+")),
}
_OVERRIDE_FORM = "expected example.org:delay=5,connections=2,priority=1 or the same in JSON"


def host_overrides(text: str) -> dict[str, HostOverride]:
    try:
        written = json.loads(text) if text.lstrip().startswith("{") else _short_overrides(text)
        entries = {host: dict(fields.items()) for host, fields in written.items()}
    except (ValueError, AttributeError, RecursionError):
        raise ValueError(_OVERRIDE_FORM) from None
    return {_host_name(host): _override(host, fields) for host, fields in entries.items()}


def _short_overrides(text: str) -> dict[str, dict[str, str]]:
    entries = [] if text.strip().lower() == "none" else text.replace(";", " ").split()
    return {
        host: dict(field.split("=") for field in fields.split(","))
        for host, fields in (entry.rsplit(":", 1) for entry in entries)
    }


def _host_name(host: str) -> str:
    name = host.lower().removeprefix("*.").strip(".")
    if not re.fullmatch(r"[\w.-]+|\[?[\da-f.]*:[\da-f.]*:[\da-f:.]*\]?", name):
        raise ValueError(f"{host!r} is not a host name; leave out any scheme and port")
    return name.strip("[]").encode("idna").decode()


def _override(host: str, fields: dict[str, Any]) -> HostOverride:
    values = {}
    for name, value in fields.items():
        if name not in _OVERRIDE_FIELDS:
            raise ValueError(f"{host} has {name!r}; expected {', '.join(_OVERRIDE_FIELDS)}")
        try:
            values[name] = _OVERRIDE_FIELDS[name](str(value))
        except ValueError as error:
            raise ValueError(f"{name} of {host}: {error}") from None
    return HostOverride(**values)
