"""Spiders for the tests of resuming, on the catalogue and the shop."""

import os
import threading
from datetime import date
from decimal import Decimal

import scrapy
from scrapy.exceptions import CloseSpider

from . import ordinary_spiders as ordinary
from . import shop_spiders


class Plain(ordinary.Catalogue):
    name = "plain"

    def product(self, response):
        name = ordinary.name_in(response)
        if name == os.environ.get("RAISE_AT"):
            raise KeyError("price")
        if name == os.environ.get("CLOSE_AT"):
            raise CloseSpider("enough")
        yield {"name": name, "price": Decimal("1.50"), "day": date(2026, 5, 1)}


class InMemory(Plain):
    name = "in_memory"

    def requests_for(self, url, response):
        yield scrapy.Request(url, lambda page: self.product(page))


class Pages(scrapy.Spider):
    name = "pages"

    def __init__(self, origin, pages):
        super().__init__(start_urls=[f"{origin}/item/{n}" for n in range(10 * int(pages))])

    def parse(self, response):
        yield {"name": ordinary.name_in(response)}


class Identical(scrapy.Spider):
    name = "identical"

    async def start(self):
        self.passed = [{"a": []}, (1, []), Decimal(1), ordinary.Product(), ordinary.Size.LARGE]
        for number, value in enumerate(self.passed):
            url = f"{self.origin}/go/item/{number}"
            yield scrapy.Request(url, cb_kwargs={"number": number}, meta={"value": value})

    def parse(self, response, number):
        yield {"is_same": response.meta["value"] is self.passed[number]}


class Stateful(ordinary.Catalogue):
    name = "stateful"

    def product(self, response):
        self.state["products"] = self.state.get("products", 0) + 1
        self.state["lock"] = threading.Lock() if hasattr(self, "with_lock") else None
        self.state.setdefault("method", range(3))

    def closed(self, reason):
        self.logger.info("Counted %s, with %s", self.state["products"], self.state["method"])


class Returning(shop_spiders.Shop):
    name = "returning"

    def on_resume(self):
        yield scrapy.Request(f"{self.origin}/login", self.log_in)


class Disobedient(ordinary.Catalogue):
    name = "disobedient"

    async def start(self):
        yield scrapy.Request(f"{self.origin}/private", meta={"dont_obey_robotstxt": True})


class Unlucky(ordinary.Catalogue):
    name = "unlucky"

    async def start(self):
        for number in range(6):
            yield scrapy.Request(f"{self.origin}{self.path}?{number}", self.product)


class Rotating:
    """A downloader middleware that changes a request before Scrapy retries it."""

    def process_response(self, request, response):
        request.headers["X-Try"] = int(request.headers.get("X-Try", 0)) + 1
        return response


class Insistent:
    """Like a middleware that rotates proxies, it sends a refused request again."""

    def process_response(self, request, response):
        return request.replace(dont_filter=True) if response.status == 403 else response


class Picky:
    def process_request(self, request):
        if request.url.endswith("/robots.txt"):
            raise scrapy.exceptions.IgnoreRequest
