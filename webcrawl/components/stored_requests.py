"""A spider's own request as JSON, and back.

A value of `meta` or `cb_kwargs` that plain JSON can't hold is null there, and has its typed form
under `_objects`; see stored_values.py.
"""

from base64 import b64decode, b64encode
from typing import Any

from msgspec import json
from scrapy import Request, Spider
from scrapy.utils.misc import load_object
from scrapy.utils.request import request_from_dict

from webcrawl.components.stored_values import Codec, Unstorable, is_plain
from webcrawl.model.url_meta import SpiderRequest

Objects = dict[str, dict[str, Any]]  # under "meta" and "cb_kwargs", by key

_KEYED = ("meta", "cb_kwargs")
_PLAIN = Request("https://example.org/").to_dict()


def as_json(request: Request, spider: Spider | None) -> tuple[SpiderRequest, Objects]:
    """What sets it apart from a plain link, and the objects to encode. Raises Unstorable."""
    try:
        whole = request.to_dict(spider=spider)
    except ValueError:
        raise Unstorable("its callback or errback is no method of the spider") from None
    kept = {name: value for name, value in whole.items() if value != _PLAIN.get(name)}
    del kept["url"]
    objects: Objects = {}
    for name, value in kept.items():
        if name == "body":
            kept[name] = b64encode(value).decode()
        elif name == "headers":
            kept[name] = {
                header.decode("latin-1"): [each.decode("latin-1") for each in values]
                for header, values in value.items()
            }
        elif name in _KEYED:
            if not all(type(key) is str and is_plain(key) for key in value):
                raise Unstorable(f"a key of its {name} is no string")
            if odd := {key: each for key, each in value.items() if not is_plain(each)}:
                objects[name] = odd
            kept[name] = {k: None if k in odd else Codec().encode(v) for k, v in value.items()}
        else:
            kept[name] = _exact_copy(value, name)
    if "_class" in kept:  # a plugin's subclass may not declare all its attributes to Scrapy
        copy = from_json(kept, request.url, {}, spider, objects)
        if copy.method != request.method or _own_attributes(copy) != _own_attributes(request):
            raise Unstorable(f"a {type(request).__name__} would not come back as it is")
    return kept, objects


def encode_objects(objects: Objects, codec: Codec) -> Objects:
    """Raises Unstorable, which names the key."""
    encoded: Objects = {name: {} for name in objects}
    for name, values in objects.items():
        for key, value in values.items():
            try:
                encoded[name][key] = codec.encode(value)
            except Unstorable as error:
                raise Unstorable(f"{name}[{key!r}] can't be stored, as {error}") from None
            except RecursionError:
                raise Unstorable(f"{name}[{key!r}] can't be stored, as it holds itself") from None
    return encoded


def from_json(
    kept: SpiderRequest, url: str, meta: dict[str, Any], spider: Spider | None, objects: Objects
) -> Request:
    """Raises Unstorable if its callback or its class is no more."""
    fields = {"url": url} | json.decode(json.encode(kept))  # the spider may change what it is given
    for name in _KEYED:
        fields[name] = fields.get(name, {}) | objects.get(name, {})
    fields["meta"] |= meta
    fields["body"] = b64decode(fields.get("body", ""))
    fields["headers"] = {
        name: [v.encode("latin-1") for v in values] if isinstance(values, list) else values
        for name, values in fields.get("headers", {}).items()
    }
    try:
        if not issubclass(load_object(fields.get("_class", Request)), Request):
            raise TypeError("its class is no Request")
        return request_from_dict(fields, spider=spider)
    except Exception as error:  # a subclass's __init__ may raise anything
        raise Unstorable(f"it can't be made again ({error})") from error


def _own_attributes(request: Request) -> dict[str, Any]:
    return getattr(request, "__dict__", {})


def _exact_copy(value: Any, name: str) -> Any:
    try:
        if (copy := json.decode(json.encode(value))) == value:
            return copy
    except (TypeError, ValueError):
        pass
    raise Unstorable(f"JSON can't hold its {name}")
