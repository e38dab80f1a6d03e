"""What `scrapy check` needs to run offline."""

from importlib.resources import files
from typing import Any

from scrapy import Request
from scrapy.contracts import Contract
from scrapy.http import HtmlResponse, Response


class FixtureContract(Contract):
    """`@fixture page.html` answers the request with that file of `webcrawl.spiders`."""

    name = "fixture"

    def adjust_request_args(self, args: dict[str, Any]) -> dict[str, Any]:
        return args | {"meta": (args.get("meta") or {}) | {"fixture": self.args[0]}}


class FixtureMiddleware:
    """Answers a contract's request from its fixture. A subclass's may name none, and is fetched."""

    def process_request(self, request: Request) -> Response | None:
        if "fixture" not in request.meta:
            return None
        body = files("webcrawl.spiders").joinpath(request.meta["fixture"]).read_bytes()
        return HtmlResponse(request.url, body=body, headers={"Content-Type": "text/html"})
