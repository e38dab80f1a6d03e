"""The JSON that both stores keep for a record's typed parts."""

from msgspec.json import Decoder, encode

from webcrawl.model.host_state import HostState, OriginRules
from webcrawl.model.records import WorkerReport
from webcrawl.model.url_meta import UrlMeta

_url_meta = Decoder(UrlMeta).decode
_host_state = Decoder(HostState).decode
_host_rules = Decoder(dict[str, OriginRules]).decode
worker_report = Decoder(WorkerReport).decode


def as_json(value: object) -> str:
    return encode(value).decode()


def meta_json(meta: UrlMeta) -> str:
    """Empty for the many URLs that have nothing to add."""
    return "" if (text := encode(meta)) == b"{}" else text.decode()


def url_meta(text: str | None) -> UrlMeta:
    return _url_meta(text) if text else UrlMeta()


def host_state(text: str | None) -> HostState:
    return _host_state(text or "{}")


def host_rules(text: str | None) -> dict[str, OriginRules]:
    return _host_rules(text or "{}")
