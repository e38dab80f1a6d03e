"""Converting between Scrapy's requests and responses and our records and exchanges."""

import time

from scrapy import Request, Spider
from scrapy.http import Response

from webcrawl.components.stored_requests import as_json, from_json, key_from
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.policy.urls import new_record, resolve
from webcrawl.processing.page import ParsedPage

# Keys of a Scrapy request's meta.
CRAWL_REQUEST = "webcrawl_request"  # its own or, until it is scheduled, its parent's
PAGE = "webcrawl_page"  # the ParsedPage, once the spider has read the response
UNSCHEDULED = "webcrawl_unscheduled"  # it skipped the scheduler


def crawl_request_of(request: Request | None) -> CrawlRequest | None:
    return request.meta.get(CRAWL_REQUEST) if request else None


def page_of(request: Request) -> ParsedPage | None:
    page: ParsedPage | None = request.meta.get(PAGE)
    return page if page and page.request is crawl_request_of(request) else None


def request_for(attempt: CrawlRequest, spider: Spider | None, user_agent: str) -> Request:
    meta = {CRAWL_REQUEST: attempt, "verbatim_url": True}
    if not attempt.fields:
        headers = {"User-Agent": user_agent}
        if attempt.record and attempt.record.meta.referer:
            headers["Referer"] = attempt.record.meta.referer
        return Request(attempt.url, headers=headers, meta=meta)
    request = from_json(attempt.fields, attempt.url, meta, spider)
    request.headers.setdefault("User-Agent", user_agent)
    return request


def request_for_addon(attempt: CrawlRequest, spider: Spider | None) -> Request:
    """The request passes the other project's middleware, which must leave robots.txt alone."""
    if attempt.record is None:
        untouched = ("dont_redirect", "dont_merge_cookies", "dont_retry", "allow_offsite")
        return Request(attempt.url, meta={CRAWL_REQUEST: attempt, **dict.fromkeys(untouched, True)})
    retries = {"retry_times": attempt.record.attempts} if attempt.record.attempts else {}
    meta = {CRAWL_REQUEST: attempt, "verbatim_url": True, **retries}
    request = from_json(attempt.fields or {}, attempt.url, meta, spider)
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
    record.meta.request = as_json(request, spider) or None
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


def exchange_for(url: str, request: Request, response: Response) -> Exchange:
    """For a response that our handler did not fetch: the add-on's, or one from a cache."""
    pairs = [(name, value) for name, values in response.headers.items() for value in values]
    lines = [b"HTTP/1.1 %d " % response.status, *(b": ".join(pair) for pair in pairs), b"", b""]
    headers = [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in pairs]
    exchange = Exchange(url, response.status, headers, response.body, started=time.time())
    exchange.response_head = b"\r\n".join(lines)
    exchange.duration = request.meta.get("download_latency", 0.0)
    return exchange
