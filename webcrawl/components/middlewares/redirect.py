"""Redirect middleware: archives a redirect, and enqueues its target as a URL of its own."""

from webcrawl.components.middlewares.base import ResponseMiddleware
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.worker.worker import Worker


class RedirectMiddleware(ResponseMiddleware):
    """Takes every 3xx. `frontier/redirects.py` makes the next hop."""

    def handle(self, worker: Worker, attempt: CrawlRequest, response: Exchange) -> None:
        if 300 <= response.status < 400:
            worker.frontier.redirect(attempt, response)
