"""A spider's own request as JSON, and back. Nothing is pickled."""

from base64 import b64decode, b64encode
from hashlib import blake2b
from typing import Any

import orjson
from scrapy import Request, Spider
from scrapy.utils.misc import load_object
from scrapy.utils.request import request_from_dict

# Set again on the way out, or meaningless by then.
_PASSING_META = ("webcrawl_", "download_latency", "download_slot", "verbatim_url")
_KEYED = ("meta", "cb_kwargs")
_ONLY_JSON = (
    orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)
_PLAIN = Request("https://example.org/").to_dict()


def as_json(request: Request, spider: Spider | None) -> dict[str, Any]:
    """What sets it apart from a plain link. Raises ValueError, naming what can't be stored."""
    whole = request.to_dict(spider=spider)
    whole["meta"] = {k: v for k, v in request.meta.items() if not str(k).startswith(_PASSING_META)}
    kept = {name: value for name, value in whole.items() if value != _PLAIN.get(name)}
    del kept["url"]
    if "body" in kept:
        kept["body"] = b64encode(request.body).decode()
    if "headers" in kept:
        kept["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in values]
            for name, values in request.headers.items()
        }
    for name, value in kept.items():
        if name in _KEYED:
            kept[name] = {
                key: _copied({key: v}, f"{name}[{key!r}]")[key] for key, v in value.items()
            }
        else:
            kept[name] = _copied(value, name)
    return kept


def from_json(
    kept: dict[str, Any], url: str, meta: dict[str, Any], spider: Spider | None
) -> Request:
    """Raises ValueError if its callback or its class is no more."""
    fields = {"url": url} | _copied(kept, "")  # the spider may change what it is given
    fields["body"] = b64decode(fields.get("body", ""))
    fields["meta"] = fields.get("meta", {}) | meta
    fields["headers"] = {
        name: [v.encode("latin-1") for v in values] if isinstance(values, list) else values
        for name, values in fields.get("headers", {}).items()
    }
    try:
        if not issubclass(load_object(fields.get("_class", Request)), Request):
            raise TypeError("it is no Request")
    except (ImportError, NameError, TypeError) as error:
        raise ValueError(f"cannot use {fields['_class']}: {error}") from error
    return request_from_dict(fields, spider=spider)


def key_from(*parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


def _copied(value: Any, name: str) -> Any:
    try:
        return orjson.loads(orjson.dumps(value, default=_plain_text, option=_ONLY_JSON))
    except TypeError as error:
        raise ValueError(f"{name} can't be stored as JSON ({error})") from None


def _plain_text(value: object) -> str:
    """Link texts and the like come as subclasses of str."""
    if not isinstance(value, str):
        raise TypeError
    return "".join(value)
