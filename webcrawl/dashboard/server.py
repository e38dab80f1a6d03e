"""The dashboard's HTTP server: on loopback, read-only, and deaf to other sites' pages."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from prometheus_client import generate_latest

from webcrawl.crawl.crawl import NoCrawl
from webcrawl.dashboard import details
from webcrawl.dashboard.metrics import CONTENT_TYPE, Metrics
from webcrawl.dashboard.source import Source
from webcrawl.model import CrawlError
from webcrawl.store.protocol import StoreUnavailable

ADDRESS = "127.0.0.1"
# Any other name may be one that a site has pointed at loopback. The port varies behind a tunnel.
_OUR_HOST = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?", re.IGNORECASE)
_FILES = {
    "/": ("index.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
} | {
    f"/{name}.js": (f"{name}.js", "text/javascript")
    for name in ("page", "sections", "panel", "charts", "ask", "dom", "format")
}
_DETAILS = ("/explain", "/site", "/samples")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_JSON = "application/json"


class Dashboard(ThreadingTCPServer):
    """Serves one crawl's live page and `/metrics`. An HTTPServer would ask DNS for our name."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, source: Source, port: int) -> None:
        self.source = source
        try:
            super().__init__((ADDRESS, port), _Handler)
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", error)
            raise CrawlError(f"cannot listen on port {port}: {cause}; see --port") from None
        self.url = f"http://{ADDRESS}:{self.server_address[1]}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    """Answers one connection to the dashboard."""

    server: Dashboard
    timeout = 30

    def do_GET(self) -> None:
        try:
            status, content_type, body = self._answer()
        except (CrawlError, StoreUnavailable) as error:
            is_down = isinstance(error, StoreUnavailable) or not self.path.startswith(_DETAILS)
            status = HTTPStatus.SERVICE_UNAVAILABLE if is_down else HTTPStatus.BAD_REQUEST
            problem = {"error": str(error), "no_crawl": isinstance(error, NoCrawl)}
            content_type, body = _JSON, json.dumps(problem).encode()
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": content_type}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self) -> tuple[HTTPStatus, str, bytes]:
        if not _OUR_HOST.fullmatch(self.headers.get("Host", "")):
            return HTTPStatus.FORBIDDEN, "text/plain", b"Ask for localhost or 127.0.0.1.\n"
        path, _, query = self.path.partition("?")
        source = self.server.source
        if path in _FILES:
            name, media_type = _FILES[path]
            body = files("webcrawl.dashboard").joinpath(name).read_bytes()
            return HTTPStatus.OK, f"{media_type}; charset=utf-8", body
        if path == "/metrics":
            return HTTPStatus.OK, CONTENT_TYPE, generate_latest(Metrics(source.status()))
        if path not in ("/overview", *_DETAILS):
            return HTTPStatus.NOT_FOUND, "text/plain", b"Not found.\n"
        data = self._data(path, defaultdict(str, parse_qsl(query)))
        return HTTPStatus.OK, _JSON, json.dumps(data).encode()

    def _data(self, path: str, asked: Mapping[str, str]) -> dict[str, Any]:
        source = self.server.source
        if path == "/overview":
            return source.overview(asked["verdict"])
        with source.crawl() as crawl:
            if path == "/explain":
                return details.of_url(crawl, asked["url"])
            if path == "/site":
                return details.of_site(crawl, asked["host"], source.sites)
            wanted = asked["state"], asked["reason"], asked["site"]
            return details.samples(crawl, *wanted, source.sites)
