"""Converting between Scrapy's requests and responses and our records and exchanges."""

import time

from scrapy import Request, Spider
from scrapy.http import Response

from webcrawl.components.stored_requests import Objects, from_json
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.policy.url_identity import key_from
from webcrawl.policy.urls import new_record, resolve

PREREQUISITE = "webcrawl_prerequisite"  # in the meta of robots.txt and the like, and their retries


def request_for(
    attempt: CrawlRequest, spider: Spider | None, objects: Objects, user_agent: str
) -> Request:
    meta = {"verbatim_url": True}
    if not attempt.fields:
        headers = {"User-Agent": user_agent}
        if attempt.record and attempt.record.meta.referer:
            headers["Referer"] = attempt.record.meta.referer
        return Request(attempt.url, headers=headers, meta=meta)
    request = from_json(attempt.fields, attempt.url, meta, spider, objects)
    request.headers.setdefault("User-Agent", user_agent)
    if attempt.fields.get("callback") == "parse":
        request.callback = None  # the default goes through `WebSpider._parse`, which reads the page
    return request


def request_for_addon(attempt: CrawlRequest, spider: Spider | None, objects: Objects) -> Request:
    """The request passes the other project's middleware, which must leave robots.txt alone."""
    record, fields = attempt.record, attempt.fields or {}
    if record is None:
        untouched = ("dont_redirect", "dont_merge_cookies", "dont_retry", "allow_offsite")
        return Request(attempt.url, meta=dict.fromkeys(untouched, True))
    meta = {"verbatim_url": True}
    request = from_json(fields, attempt.url, meta, spider, objects)
    if not fields.get("meta", {}).get("verbatim_url"):
        del request.meta["verbatim_url"]  # a redirect would inherit it
    if record.attempts:
        request.meta.setdefault("retry_times", record.attempts)  # format 1 did not store it
    elif record.meta.failures:  # `webcrawl retry` has given it all its attempts back
        request.meta.pop("retry_times", None)
    return request


def record_for(request: Request, parent: UrlRecord | None = None) -> UrlRecord | None:
    """With no `meta.request` yet. None for a scheme that has no hosts, such as `file`."""
    url = resolve(request.url)
    if url is None:
        return None
    record = new_record(url, Reason.REQUESTED)
    if parent:
        record.depth, record.parent = parent.depth + 1, parent.id
    record.key = key_with_body(record.key, request)
    return record


def key_with_body(key: int, request: Request) -> int:
    """Only a plain GET goes by its URL's key alone."""
    is_plain = request.method == "GET" and not request.body
    return key if is_plain else key_from(key, request.method, request.body)


def response_for(request: Request, exchange: Exchange) -> Response:
    headers: dict[bytes, list[bytes]] = {}
    for name, value in exchange.headers:
        headers.setdefault(name.encode("latin-1"), []).append(value.encode("latin-1"))
    return Response(
        request.url, exchange.status, headers, exchange.body, protocol=exchange.protocol
    )


def exchange_for(url: str, request: Request, response: Response) -> Exchange:
    """For a response that our handler did not fetch: the add-on's, or one from a cache."""
    pairs = [(name, value) for name, values in response.headers.items() for value in values]
    lines = [b"HTTP/1.1 %d " % response.status, *(b": ".join(pair) for pair in pairs), b"", b""]
    headers = [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in pairs]
    exchange = Exchange(url, response.status, headers, response.body, started=time.time())
    exchange.response_head = b"\r\n".join(lines)
    exchange.duration = request.meta.get("download_latency", 0.0)
    return exchange
