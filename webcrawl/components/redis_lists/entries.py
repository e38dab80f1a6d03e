"""scrapy-redis's `start_urls` key, and the forms of its entries."""

import secrets
from itertools import chain
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson
from scrapy import Request
from scrapy.settings import BaseSettings

from webcrawl.components.messages import record_for
from webcrawl.components.stored_requests import as_json, encode_objects
from webcrawl.components.stored_values import Codec
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.seeds.address import parse_seed

_STEP = 1000
_TURN_SECONDS = 10
_MAX_NESTING = 32
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class StartEntries:
    """A list, set or sorted set. Reading removes nothing. Every call blocks."""

    def __init__(self, key: str, settings: BaseSettings) -> None:
        self.key = key
        self._is_set = settings.getbool("REDIS_START_URLS_AS_SET")
        self._is_sorted = settings.getbool("REDIS_START_URLS_AS_ZSET")
        self._turn, self._name = f"{key}:reader", secrets.token_hex(8).encode()

    def peek(self, server: Any) -> list[bytes] | None:
        """None while another worker is reading them.

        Taking turns only saves work and repeated warnings: a seed that is added twice counts once.
        """
        if not server.exists(self.key):
            return []
        server.set(self._turn, self._name, nx=True, ex=_TURN_SECONDS)
        if server.get(self._turn) != self._name:
            return None
        if self._is_set:
            return list(server.srandmember(self.key, _STEP))
        read = server.zrevrange if self._is_sorted else server.lrange
        return list(read(self.key, 0, _STEP - 1))

    def remove(self, server: Any, entries: list[bytes]) -> None:
        """By value, as producers may have pushed at either end meanwhile."""
        if self._is_set:
            server.srem(self.key, *entries)
        elif self._is_sorted:
            server.zrem(self.key, *entries)
        else:
            with server.pipeline(transaction=False) as pipeline:
                for entry in entries:
                    pipeline.lrem(self.key, 1, entry)
                pipeline.execute()
        server.delete(self._turn)


def seed_from(entry: str) -> UrlRecord:
    """A URL, a domain or a JSON object. Raises ValueError, which says what is wrong."""
    entry = entry.strip()
    fields: dict[str, Any] = _fields_of(entry) if entry.startswith("{") else {"url": entry}
    url, method, meta = fields.pop("url", None), fields.pop("method", "GET"), fields.pop("meta", {})
    if not isinstance(url, str):
        raise ValueError('it has no "url"')
    if not (isinstance(method, str) and method.isascii() and method.isalpha()):
        raise ValueError('"method" is not an HTTP method')
    if not isinstance(meta, dict):
        raise ValueError('"meta" is not an object')
    seed = parse_seed(url.strip())
    if isinstance(seed, str):
        raise ValueError(seed)
    if seed.credentials:
        raise ValueError("credentials would reach only one worker; give this seed in `seeds`")

    request = Request(seed.url, method=method, meta=meta | {"verbatim_url": True})
    if fields:  # as in scrapy-redis, the other keys are a form
        form = urlencode(fields, doseq=True)
        if request.method == "GET":
            request = request.replace(url=urlsplit(seed.url)._replace(query=form).geturl())
        else:
            request = request.replace(body=form, headers=_FORM)
    del request.meta["verbatim_url"]
    record = record_for(request)
    if record is None:
        raise ValueError("with its form, it is not a valid URL")
    stored, objects = as_json(request, None)
    if objects:
        stored["_objects"] = encode_objects(objects, Codec())
    record.reason, record.seed, record.meta.request = Reason.SEED, True, stored or None
    record.meta.is_bare_domain = seed.bare
    return record


def _fields_of(entry: str) -> dict[str, Any]:
    """An entry that the store could not write would stop every worker that read it."""
    try:
        fields: dict[str, Any] = orjson.loads(entry)  # refuses NaN and lone surrogates
    except orjson.JSONDecodeError:
        raise ValueError("it is not valid JSON") from None
    level: list[Any] = [fields]
    for _ in range(_MAX_NESTING):
        nested = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list)
        )
        level = list(chain.from_iterable(nested))
    if level:
        raise ValueError(f"it is nested more than {_MAX_NESTING} deep")
    return fields
