"""A spider's Python values as JSON, and back with their types. Nothing is pickled.

None, a boolean, a number or a string is itself. Any other value is a list that starts with its
type's tag, such as `["date", "2026-05-01"]`. The tags are stored, so they never change.

Decoding runs none of the project's code, beyond importing a class, which must be an item class,
an enum or a named tuple.
"""

from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from math import isfinite
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from itemadapter import ItemAdapter


class Unstorable(ValueError):
    """The value would not come back as it is."""


def _moment_as_text(moment: datetime) -> str:
    zone = moment.tzinfo.key if isinstance(moment.tzinfo, ZoneInfo) else None
    return f"{moment.isoformat()} {zone or ''}"


def _moment_from(text: str) -> datetime:
    moment, _, zone = text.partition(" ")
    found = datetime.fromisoformat(moment)
    return found.astimezone(ZoneInfo(zone)) if zone else found


# By type: its tag, and the ways to its text and back. Strings and floats only if JSON has none.
_AS_TEXT: dict[type, tuple[str, Callable[[Any], str], Callable[[str], Any]]] = {
    str: (
        "str",
        lambda text: text.encode(errors="surrogatepass").hex(),
        lambda text: bytes.fromhex(text).decode(errors="surrogatepass"),
    ),
    float: ("float", repr, float),
    bytes: ("bytes", lambda data: b64encode(data).decode(), b64decode),
    Decimal: ("decimal", str, Decimal),
    UUID: ("uuid", str, UUID),
    type(Path()): ("path", str, Path),
    date: ("date", date.isoformat, date.fromisoformat),
    time: ("time", time.isoformat, time.fromisoformat),
    datetime: ("datetime", _moment_as_text, _moment_from),
    timedelta: (
        "timedelta",
        lambda span: str(span // timedelta.resolution),
        lambda text: int(text) * timedelta.resolution,
    ),
}
_FROM_TEXT = {tag: parse for tag, _, parse in _AS_TEXT.values()}
# Each of these has its name as its tag.
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_FACTORIES = {kind.__name__: kind for kind in (list, set, dict, int, float, str, Counter)}
_IMMUTABLE = (*_AS_TEXT, int, type(None), tuple, frozenset, Enum)


def is_plain(value: Any) -> bool:
    """Whether JSON holds it as it is. A link's text is lxml's subclass of str."""
    kind = type(value)
    if isinstance(value, str) and kind.__module__ in ("builtins", "lxml.etree"):
        return value.isascii() or value.encode(errors="ignore").decode() == value
    return value is None or kind is int or kind is bool or (kind is float and isfinite(value))


def is_mutable(value: object) -> bool:
    return not isinstance(value, _IMMUTABLE)


def overwrite(target: Any, source: Any) -> Any:
    """Give `target` the content of `source` if it can take it, so that other names for it hold."""
    if target is source or type(target) is not type(source) or not is_mutable(target):
        return source
    if isinstance(target, dict):
        source = {key: overwrite(target.get(key), value) for key, value in source.items()}
    if isinstance(target, dict | set | list | deque):
        target.clear()
        (target.update if isinstance(target, dict | set) else target.extend)(source)
    else:
        for name, value in _attributes_of(source).items():
            object.__setattr__(target, name, value)
    return target


class Codec:
    """Both ways recurse through `encode` and `decode`, so that a subclass sees every value."""

    def encode(self, value: Any) -> Any:
        """Raises Unstorable, or RecursionError for a value that holds itself."""
        kind: type = type(value)
        if is_plain(value):
            return str(value) if isinstance(value, str) else value
        if kind in _AS_TEXT:
            tag, as_text, _ = _AS_TEXT[kind]
            return [tag, as_text(value)]
        if kind in _COLLECTIONS.values() and getattr(value, "maxlen", None) is None:
            return [kind.__name__, self._encode_each(value)]
        if kind in _MAPPINGS.values():
            return [kind.__name__, self._encode_pairs(value)]
        if kind is defaultdict and value.default_factory in _FACTORIES.values():
            return ["defaultdict", value.default_factory.__name__, self._encode_pairs(value)]
        match _tag_of_class(kind):
            case "enum":
                return ["enum", _path_of(kind), self.encode(value.value)]
            case "namedtuple":
                return ["namedtuple", _path_of(kind), self._encode_each(value)]
            case "item":
                return ["item", _path_of(kind), self._encode_pairs(_attributes_of(value))]
        raise Unstorable(f"it holds a value of the type {kind.__qualname__}")

    def decode(self, data: Any) -> Any:
        """Raises ValueError if a class is gone, or no longer fits the data."""
        if not isinstance(data, list):
            return data
        tag, content = data[0], data[-1]
        if tag in _FROM_TEXT:
            return _FROM_TEXT[tag](content)
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](map(self.decode, content))
        if tag in _MAPPINGS:
            return _MAPPINGS[tag](self._decode_pairs(content))
        if tag == "defaultdict":
            return defaultdict(_FACTORIES[data[1]], self._decode_pairs(content))
        try:
            return self._decode_instance(tag, resolve_name(data[1]), content)
        except (ImportError, AttributeError, TypeError) as error:
            raise ValueError(f"cannot restore a {data[1]}: {error}") from error

    def _decode_instance(self, tag: str, kind: Any, content: Any) -> Any:
        if _tag_of_class(kind) != tag:
            raise TypeError(f"it is no {tag} class")
        if tag == "enum":
            return kind(self.decode(content))
        if tag == "namedtuple":
            return kind._make(map(self.decode, content))
        item = object.__new__(kind)  # its __init__ has run once already
        for name, value in self._decode_pairs(content).items():
            object.__setattr__(item, name, value)
        return item

    def _encode_each(self, values: Iterable[Any]) -> list[Any]:
        return [self.encode(value) for value in values]

    def _encode_pairs(self, mapping: Mapping[Any, Any]) -> list[Any]:
        return [self.encode(each) for pair in mapping.items() for each in pair]

    def _decode_pairs(self, content: list[Any]) -> dict[Any, Any]:
        values = map(self.decode, content)
        return dict(zip(values, values, strict=True))


def _path_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


@cache
def _tag_of_class(kind: type) -> str | None:
    """None too for a class that no import would find, such as one made in a function."""
    try:
        if resolve_name(_path_of(kind)) is not kind:
            return None
    except (ImportError, AttributeError, ValueError):
        return None
    if issubclass(kind, Enum):
        return "enum"
    if issubclass(kind, tuple):
        return "namedtuple" if hasattr(kind, "_make") else None
    is_builtin = issubclass(kind, (dict, list, set, str, BaseException))
    return "item" if ItemAdapter.is_item_class(kind) and not is_builtin else None


def _attributes_of(item: object) -> dict[str, Any]:
    state: Any = object.__getstate__(item)  # its __dict__, or that and its slots
    parts = state if isinstance(state, tuple) else [state]
    return {name: value for part in parts if part for name, value in part.items()}
