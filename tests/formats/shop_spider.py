"""The spider whose half-done run is frozen. Its names and its requests are stored, so keep them."""

import os

import scrapy
from scrapy.downloadermiddlewares import cookies
from scrapy.http import JsonRequest
from scrapy.resolver import dnscache
from tldextract import TLDExtract

SHOP = "http://shop.test:8644"

dnscache["shop.test"] = os.environ["SHOP_ADDRESS"]
# Scrapy's own would download the suffix list.
cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None)


class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(f"{SHOP}/guest", self.log_in, meta={"cookiejar": "guest"})

    def log_in(self, response):
        yield scrapy.FormRequest(f"{SHOP}/login", self.listing, formdata={"user": "reader"})

    def listing(self, response):
        yield from self._first_requests()
        yield response.follow("/flaky", self.item, cb_kwargs={"shelf": 0})
        yield response.follow("/shelves", self.shelves)

    def shelves(self, response):
        yield response.follow("/hanging", self.repeat, priority=1000)
        yield response.follow(
            "/item",
            self.item,
            cb_kwargs={"shelf": [1, "é"]},
            meta={"trail": {"from": "list", "steps": [1.5, None]}},
            headers={"X-Shelf": "one"},
            cookies={"currency": "EUR"},
        )
        yield response.follow("/as-guest", self.item, meta={"cookiejar": "guest"})
        yield response.follow("/search", self.item, method="POST", body=b"\xff\x00blue")
        yield JsonRequest(f"{SHOP}/api", self.item, data={"size": 3})
        yield response.follow("/seen", self.item, dont_filter=True)
        yield response.follow("/missing", self.item, errback=self.failed)
        yield response.follow("/private", self.item, errback=self.failed)

    def repeat(self, response):
        yield from self._first_requests()

    def item(self, response, shelf=None):
        yield {"path": response.text, "shelf": shelf, "trail": response.meta.get("trail")}

    def failed(self, failure):
        yield {"path": failure.request.url.removeprefix(SHOP), "error": failure.type.__name__}

    def _first_requests(self):
        yield scrapy.Request(f"{SHOP}/seen", self.item)
        yield scrapy.Request(f"{SHOP}/search", self.item, method="POST", body="red")
