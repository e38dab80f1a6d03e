"""From a response's bytes on the wire to a body of a known, wanted media type."""

from msgspec.structs import replace

from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.compression import decoded_body, peek
from webcrawl.extract.media import FTP_LISTING, HTML_TYPES, SNIFFED_BYTES, declared_type, media_type
from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.extract.wanted import is_wanted
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.url_filter import filter_urls
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind


def decode(crawl: Crawl, frontier: Frontier, request: CrawlRequest, response: Exchange) -> None:
    """Leaves `body` and `media_type` on the request. Raises FetchFailed."""
    record, options, content_type = request.record, crawl.options, response.content_type
    assert record
    start = peek(response.body[: 16 * SNIFFED_BYTES], response.content_encoding)
    is_listing = response.protocol == "ftp" and content_type == FTP_LISTING
    found_type = FTP_LISTING if is_listing else media_type(content_type, start)
    if response.cut == "unwanted":
        detail = found_type if start else declared_type(content_type)
        raise FetchFailed(Reason.UNWANTED_TYPE, detail)
    body = start if response.large_body else decoded_body(response, request.max_size)
    if len(start) < min(len(body), SNIFFED_BYTES) and not is_listing:
        found_type = media_type(content_type, body)
    request.body, request.media_type = body, found_type

    if record.kind is Kind.PAGE and not record.is_spider_request:
        if record.seed_url and found_type not in HTML_TYPES and looks_like_sitemap(body):
            record.kind = Kind.SITEMAP
        elif not is_wanted(found_type, options):
            raise FetchFailed(Reason.UNWANTED_TYPE, found_type)
        elif max(len(body), response.body_size) > options.max_size:
            raise FetchFailed(Reason.TOO_LARGE, f"over {options.max_size:,} bytes")
    elif record.kind is not Kind.PAGE and found_type in HTML_TYPES and not looks_like_sitemap(body):
        # A page can be named as an image or a sitemap first. It is queued again, as a page.
        meta = replace(record.meta, invited_by=None, nesting=0)
        page = replace(record, kind=Kind.PAGE, reason=Reason.LINK, meta=meta)
        [refused] = filter_urls(crawl, [page])
        if not (refused and record.kind is Kind.ASSET):
            request.record, page.priority = page, frontier.front_queues.priority(page)
            state = State.REFUSED if refused else State.QUEUED
            frontier.record_outcome(request, Outcome(state, refused or page.reason))
