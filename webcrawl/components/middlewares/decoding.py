"""Decoding middleware: gives the spider a decompressed body, in a response of the right class."""

from scrapy import Request
from scrapy.http import HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from webcrawl.components.middlewares.base import ResponseMiddleware
from webcrawl.components.tracking import crawl_request_of
from webcrawl.extract.media import HTML_TYPES
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.processing.decoding import decode
from webcrawl.worker.worker import Worker


class DecodingMiddleware(ResponseMiddleware):
    """A body that is damaged, too large or unwanted becomes a failure, for the retry middleware."""

    def handle(self, worker: Worker, attempt: CrawlRequest, response: Exchange) -> None:
        try:
            if not attempt.failure:
                decode(worker.crawl, worker.frontier, attempt, response)
        except FetchFailed as failure:
            attempt.failure = failure

    def process_response(self, request: Request, response: Response) -> Response:
        response, attempt = super().process_response(request, response), crawl_request_of(request)
        if not (attempt and attempt.is_decoded):
            return response
        response.headers.pop("Content-Encoding", None)
        is_html = attempt.media_type in HTML_TYPES
        kind = HtmlResponse if is_html else responsetypes.from_mimetype(attempt.media_type)
        return response.replace(cls=kind, body=attempt.body)
