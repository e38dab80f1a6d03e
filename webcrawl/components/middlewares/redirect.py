"""Redirect middleware: archives a redirect, and enqueues its target as a URL of its own."""

from webcrawl.archive.warc import digest_of
from webcrawl.components.middlewares.base import ResponseMiddleware
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.records import Kind
from webcrawl.worker.worker import Worker


class RedirectMiddleware(ResponseMiddleware):
    """Takes every 3xx. `frontier/redirects.py` makes the next hop."""

    def handle(self, worker: Worker, attempt: CrawlRequest, response: Exchange) -> None:
        if (record := attempt.record) and 300 <= response.status < 400:
            if response.protocol != "ftp" and record.kind is not Kind.SITEMAP:
                worker.transaction.add_capture(record, response, digest_of(response.body), "")
            worker.frontier.redirect(attempt, response)
