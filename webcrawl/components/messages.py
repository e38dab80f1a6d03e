"""Between Scrapy's requests and responses and our own records and exchanges."""

import time

from scrapy import Request, Spider
from scrapy.http import HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from webcrawl.components.stored_requests import as_json, from_json, key_from
from webcrawl.extract.media import HTML_TYPES
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.policy.urls import resolve
from webcrawl.worker.intake.admission import new_record
from webcrawl.worker.trip import Trip

# Keys of a request's meta.
TRIP = "webcrawl_trip"
DOCUMENT = "webcrawl_document"  # the id of its page's document
UNSCHEDULED = "webcrawl_unscheduled"


def trip_of(request: Request) -> Trip | None:
    trip = request.meta.get(TRIP)
    return trip if isinstance(trip, Trip) else None


def request_for(trip: Trip, spider: Spider | None) -> Request:
    job, user_agent = trip.job, trip.worker.crawl.options.user_agent_header
    meta = {TRIP: trip, "verbatim_url": True}
    if not job.request:
        return Request(job.url, headers={"User-Agent": user_agent}, meta=meta)
    request = from_json(job.request, job.url, meta, spider)
    request.headers.setdefault("User-Agent", user_agent)
    return request


def request_for_addon(trip: Trip, spider: Spider | None) -> Request:
    """It passes the other project's middleware, which must leave an errand as it is."""
    job = trip.job
    if job.record is None:
        untouched = ("dont_redirect", "dont_merge_cookies", "dont_retry", "allow_offsite")
        return Request(job.url, meta={TRIP: trip, **dict.fromkeys(untouched, True)})
    retries = {"retry_times": job.record.attempts} if job.record.attempts else {}
    request = from_json(job.request, job.url, {TRIP: trip, "verbatim_url": True, **retries}, spider)
    del request.meta["verbatim_url"]  # a redirect would inherit it
    return request


def record_for(
    request: Request, spider: Spider | None, parent: UrlRecord | None
) -> UrlRecord | None:
    """None for a scheme that has no hosts to be polite to, such as `file`.

    Raises ValueError for a request that the store can't keep.
    """
    url = resolve(request.url)
    if url is None:
        return None
    record = new_record(url, Reason.REQUESTED)
    if parent:
        record.depth, record.parent = parent.depth + 1, parent.id
    if kept := as_json(request, spider):
        record.facts["request"] = kept
    if request.method != "GET" or request.body:
        record.key = key_from(record.key, request.method, request.body)
    return record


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
