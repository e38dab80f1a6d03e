"""The spiders of a project that knows nothing of webcrawl."""

import scrapy
from scrapy.downloadermiddlewares import cookies
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider
from tldextract import TLDExtract

# Scrapy's own would download the suffix list.
cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None)


class Shop(scrapy.Spider):
    name = "shop"
    dead = None

    async def start(self):
        yield scrapy.Request(f"{self.origin}/login", self.log_in, dont_filter=True)
        if self.dead:
            yield scrapy.Request(self.dead, errback=self.failed)

    def log_in(self, response):
        form = {"token": response.css("input::attr(value)").get(), "user": "reader"}
        yield scrapy.FormRequest(response.url, formdata=form, callback=self.listing)

    def listing(self, response, page=0):
        for href in response.css("a.item::attr(href)").getall():
            known = {"cb_kwargs": {"page": page}, "meta": {"trail": [page, href]}}
            yield response.follow(href, self.product, errback=self.failed, **known)
        for word in ("red", "blue", "red"):
            yield response.follow("/search", self.found, method="POST", body=word)
        if following := response.css("a.next::attr(href)").get():
            headers = {"X-Page": str(page + 1)}
            yield response.follow(
                following, self.listing, cb_kwargs={"page": page + 1}, headers=headers
            )

    def product(self, response, page):
        yield {"name": response.text, "page": page, "trail": response.meta["trail"]}

    def found(self, response):
        yield {"found": response.text}

    def failed(self, failure):
        yield {"failed": failure.request.url, "error": failure.type.__name__}


class Walker(CrawlSpider):
    name = "walker"
    rules = (Rule(LinkExtractor(), "page", follow=True),)

    def __init__(self, origin, **others):
        super().__init__(origin=origin, **others)
        self.start_urls = [f"{origin}/p/0"]
        self.allowed_domains = [origin.removeprefix("http://").partition(":")[0]]

    def page(self, response):
        """
        @url data:text/html,<p>hello
        @returns items 1 1
        """
        yield {"url": response.url}


class Mapped(SitemapSpider):
    name = "mapped"

    def __init__(self, origin, **others):
        super().__init__(origin=origin, **others)
        self.sitemap_urls = [f"{origin}/robots.txt"]

    def parse(self, response):
        yield {"url": response.url}


class Odd(scrapy.Spider):
    name = "odd"

    async def start(self):
        yield scrapy.Request(f"{self.origin}/p/0", meta={"tags": {"a", "set"}})
        yield scrapy.Request("data:,inline")

    def parse(self, response):
        yield {"url": response.url}


class Follower(scrapy.Spider):
    name = "follower"

    async def start(self):
        yield scrapy.Request(f"{self.origin}/slow")

    def parse(self, response):
        yield {"url": response.url}
        yield from response.follow_all(css="a")
