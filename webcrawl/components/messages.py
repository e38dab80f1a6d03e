"""Between Scrapy's requests and responses and our own records and exchanges."""

import json
import time
from base64 import b64decode, b64encode
from hashlib import blake2b
from typing import Any

from scrapy import Request, Spider
from scrapy.http import HtmlResponse, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.request import request_from_dict

from webcrawl.content.media import HTML_TYPES
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.policy.urls import resolve
from webcrawl.worker.admission import new_record
from webcrawl.worker.trip import Trip

# Keys of a request's meta.
TRIP = "webcrawl_trip"
DOCUMENT = "webcrawl_document"  # the id of its page's document
UNSCHEDULED = "webcrawl_unscheduled"
_OUR_META = ("webcrawl_", "verbatim_url", "download_latency")


def trip_of(request: Request) -> Trip | None:
    trip = request.meta.get(TRIP)
    return trip if isinstance(trip, Trip) else None


def request_for(trip: Trip, spider: Spider | None) -> Request:
    job, user_agent = trip.job, trip.worker.crawl.options.user_agent_header
    meta = {TRIP: trip, "verbatim_url": True}
    if not job.request:
        return Request(job.url, headers={"User-Agent": user_agent}, meta=meta)
    kept = dict(job.request)
    kept |= {
        "url": job.url,
        "body": b64decode(kept.get("body", "")),
        "meta": kept.get("meta", {}) | meta,
    }
    request = request_from_dict(kept, spider=spider)
    request.headers.setdefault("User-Agent", user_agent)
    return request


def record_for(request: Request, spider: Spider | None, parent: UrlRecord | None) -> UrlRecord:
    """Raises ValueError for a request that the store can't keep."""
    url = resolve(request.url)
    if url is None:
        raise ValueError("only http, https and ftp URLs are fetched")
    record = new_record(url, Reason.REQUESTED)
    if parent:
        record.depth, record.parent = parent.depth + 1, parent.id
    if kept := _as_json(request, spider):
        record.facts["request"] = kept
    if request.method != "GET" or request.body or request.dont_filter:
        unique = str(time.time_ns()) if request.dont_filter else ""
        identity = f"{record.key} {request.method} {unique} ".encode() + request.body
        record.key = int.from_bytes(blake2b(identity, digest_size=8).digest(), signed=True)
    return record


def _as_json(request: Request, spider: Spider | None) -> dict[str, Any]:
    """What sets it apart from a plain link."""
    whole = request.to_dict(spider=spider)
    kept = {name: whole[name] for name in ("callback", "errback", "cb_kwargs", "flags")}
    kept["method"] = "" if request.method == "GET" else request.method
    kept["body"] = b64encode(request.body).decode()
    kept["headers"] = dict(request.headers.to_unicode_dict())
    kept["meta"] = {k: v for k, v in request.meta.items() if not k.startswith(_OUR_META)}
    for part in ("meta", "cb_kwargs"):
        for key, value in kept[part].items():
            try:
                json.dumps(value)
            except (TypeError, ValueError):
                raise ValueError(f"{part}[{key!r}] can't be stored as JSON") from None
    stored: dict[str, Any] = json.loads(json.dumps({k: v for k, v in kept.items() if v}))
    return stored


def response_for(request: Request, exchange: Exchange) -> Response:
    headers: dict[bytes, list[bytes]] = {}
    for name, value in exchange.headers:
        headers.setdefault(name.encode("latin-1"), []).append(value.encode("latin-1"))
    return Response(
        request.url, exchange.status, headers, exchange.body, protocol=exchange.protocol
    )


def readable(response: Response, body: bytes, media_type: str) -> Response:
    """As a callback expects it: decompressed, and of the class that suits its type."""
    response.headers.pop("Content-Encoding", None)
    kind = HtmlResponse if media_type in HTML_TYPES else responsetypes.from_mimetype(media_type)
    return response.replace(cls=kind, body=body)


def exchange_for(url: str, response: Response) -> Exchange:
    """For a response that a middleware made, such as one from a cache."""
    pairs = [(name, value) for name, values in response.headers.items() for value in values]
    lines = [b"HTTP/1.1 %d " % response.status, *(b": ".join(pair) for pair in pairs), b"", b""]
    headers = [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in pairs]
    head = b"\r\n".join(lines)
    return Exchange(
        url, response.status, headers, response.body, response_head=head, started=time.time()
    )
