"""The objects in a stored request's `meta` and `cb_kwargs`: the spider gets the very same back.

The stored copy serves only after a crash, or on another worker. Each mutable object is stored with
a name, so that requests which shared one then share one again. A shared object also gets a blob of
its own, which is written with the commit of each request that may have changed it.
"""

import logging
import secrets
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from msgspec import json

from webcrawl.components.stored_requests import Objects, encode_objects
from webcrawl.components.stored_values import Codec, Unstorable, is_mutable, overwrite
from webcrawl.crawl.transaction import Transaction
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.model.url_meta import SpiderRequest
from webcrawl.report.effective_status import PENDING
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Store

logger = logging.getLogger(__name__)

_NAMED = "named"  # a tag: the object's name follows and, unless it has a blob, its content
_BLOB = "object "


@dataclass(slots=True, eq=False)
class _Named:
    """A mutable object, and how many unfinished requests carry it."""

    value: Any
    name: str
    carriers: int = 0
    is_shared: bool = False
    saved: str = ""  # its blob


@dataclass(slots=True)
class _Carried:
    """What one request carries."""

    url_id: UrlId
    objects: Objects
    named: list[_Named]


@dataclass
class _NamingCodec(Codec):
    """Collects in `met` the mutable objects that it passes. With no `met` it names no new one."""

    live: "LiveObjects"
    met: dict[str, _Named] | None = None
    _new: dict[int, _Named] = field(default_factory=dict)

    def encode(self, value: Any) -> Any:
        if not is_mutable(value):
            return super().encode(value)
        named = self.live.by_id.get(id(value)) or self._new.get(id(value))
        if self.met is not None:
            named = named or self._new.setdefault(id(value), _Named(value, secrets.token_hex(8)))
            self.met[named.name] = named
        if named is None:
            return super().encode(value)
        return [_NAMED, named.name] if named.is_shared else self.with_content(named)

    def with_content(self, named: _Named) -> list[Any]:
        return [_NAMED, named.name, super().encode(named.value)]

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list) or data[0] != _NAMED:
            return super().decode(data)
        assert self.met is not None
        name = data[1]
        if not (named := self.live.by_name.get(name) or self.met.get(name)):
            blob = self.live.store.read_blob(_BLOB + name)
            if not blob and len(data) < 3:
                raise ValueError("an object that it shares with other requests is missing")
            value = super().decode((json.decode(blob) if blob else data)[2])
            named = _Named(value, name, is_shared=bool(blob), saved=blob)
        self.met[name] = named
        return named.value


class _RestoringCodec(_NamingCodec):
    """Puts the stored content back into the live objects, which the spider may hold too."""

    def decode(self, data: Any) -> Any:
        has_content = isinstance(data, list) and data[0] == _NAMED and len(data) == 3
        if has_content and (named := self.live.by_name.get(data[1])):
            overwrite(named.value, Codec.decode(self, data[2]))
        return super().decode(data)


class LiveObjects:
    """The scheduler calls `add` and `of`, and `release` follows when the request has ended."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.by_id: dict[int, _Named] = {}
        self.by_name: dict[str, _Named] = {}
        self._carried: dict[str, _Carried] = {}  # by the `_token` in the stored request
        self._added: list[SpiderRequest] = []  # since the last commit
        self._touched: set[_Named] = set()

    def add(self, url_id: UrlId, fields: SpiderRequest, objects: Objects) -> None:
        """Put the objects into the request's `fields`. Raises Unstorable."""
        met: dict[str, _Named] = {}
        fields["_objects"] = encode_objects(objects, _NamingCodec(self, met))
        fields["_token"] = secrets.token_hex(8)
        self._keep(fields["_token"], _Carried(url_id, objects, list(met.values())))
        self._added.append(fields)

    def of(self, record: UrlRecord) -> Objects:
        """Raises ValueError if they can't be restored."""
        fields = record.meta.request
        if not fields or "_objects" not in fields:
            return {}
        if carried := self._carried.get(fields.get("_token", "")):
            return carried.objects
        met: dict[str, _Named] = {}
        decode = _NamingCodec(self, met).decode
        objects = {
            name: {key: decode(data) for key, data in values.items()}
            for name, values in fields["_objects"].items()
        }
        if "_token" in fields:
            self._keep(fields["_token"], _Carried(record.id, objects, list(met.values())))
        return objects

    def release(self, fields: SpiderRequest) -> None:
        self._release(fields.get("_token", ""))

    def before_commit(self, transaction: Transaction) -> None:
        self._release_finished_elsewhere(len(self._added))
        touched, self._touched = self._touched, set()
        for named in touched:
            named.is_shared |= named.carriers > 1
        codec = _NamingCodec(self)
        for named in touched:
            if named.is_shared:
                self._save(named, codec, transaction.batch.blobs)
        added, self._added = self._added, []
        for fields in added:  # a callback may change an object after it has yielded the request
            if carried := self._carried.get(fields["_token"]):
                try:
                    fields["_objects"] = encode_objects(carried.objects, codec)
                except Unstorable as error:
                    logger.warning("A resume would see an older value: %s.", error)
        for named in touched:
            if not named.carriers:
                del self.by_id[id(named.value)], self.by_name[named.name]

    def roll_back(self) -> None:
        """A batch was lost, and its requests will change the shared objects again."""
        codec = _RestoringCodec(self, {})
        for named in [named for named in self.by_id.values() if named.is_shared]:
            named.saved = self.store.read_blob(_BLOB + named.name)
            self._touched.add(named)
            if named.saved:
                codec.decode(json.decode(named.saved))

    def _keep(self, token: str, carried: _Carried) -> None:
        self._carried[token] = carried
        for named in carried.named:
            self.by_id[id(named.value)] = self.by_name[named.name] = named
            named.carriers += 1
        self._touched.update(carried.named)

    def _release(self, token: str) -> None:
        if carried := self._carried.pop(token, None):
            for named in carried.named:
                named.carriers -= 1
            self._touched.update(carried.named)

    def _save(self, named: _Named, codec: _NamingCodec, blobs: dict[str, str]) -> None:
        try:
            text = as_json(codec.with_content(named))
        except (Unstorable, RecursionError) as error:
            logger.warning("A resume would see an older value of a shared object: %s.", error)
            named.is_shared = bool(named.saved)
            return
        if text != named.saved:
            blobs[_BLOB + named.name] = named.saved = text

    def _release_finished_elsewhere(self, most: int) -> None:
        """Look at the oldest: the store may have dropped one as seen, or a peer made it."""
        older = min(most, max(0, len(self._carried) - len(self._added)))
        if not (oldest := dict(islice(self._carried.items(), older))):
            return
        found = self.store.find_urls({carried.url_id for carried in oldest.values()})
        for token, carried in oldest.items():
            record = found.get(carried.url_id)
            is_ours = record and (record.meta.request or {}).get("_token") == token
            if record and not (is_ours and record.state in PENDING):
                self._release(token)
            else:
                self._carried[token] = self._carried.pop(token)
