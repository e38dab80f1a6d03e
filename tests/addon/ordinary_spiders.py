"""One spider for each common idiom. Each is given the `origin` of a catalogue."""

import enum
import math
import threading
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import ClassVar
from uuid import UUID

import scrapy
from scrapy import signals
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import DontCloseSpider
from scrapy.http import JsonRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.loader import ItemLoader
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider, XMLFeedSpider


class Product(scrapy.Item):
    name = scrapy.Field()
    page = scrapy.Field()
    review = scrapy.Field()


@dataclass
class Offer:
    name: str
    tags: list = field(default_factory=list)


class Size(enum.Enum):
    LARGE = "l"


class PageMethod:
    """Like a plugin's object, it holds something that only this process has."""

    def __init__(self, name):
        self.name, self.lock = name, threading.Lock()


class WaitingRequest(scrapy.Request):
    def __init__(self, *args, wait=None, **kwargs):
        super().__init__(*args, **kwargs)
        self.wait = wait


class Catalogue(scrapy.Spider):
    """Walks the lists. A subclass says how to ask for each product."""

    async def start(self):
        yield scrapy.Request(f"{self.origin}/list/0", dont_filter=True)

    def parse(self, response):
        for href in response.css("a.item::attr(href)").getall():
            yield from self.requests_for(response.urljoin(href), response)
        yield from response.follow_all(css="a.next")

    def requests_for(self, url, response):
        yield scrapy.Request(url, self.product)

    def product(self, response):
        yield {"name": name_in(response)}


def name_in(response):
    return response.css("h1::text").get()


class Typed(Catalogue):
    name = "typed"

    def requests_for(self, url, response):
        values = {"day": date(2026, 5, 1), "price": Decimal("1.10"), "raw": b"\xff", "pair": (1, 2)}
        values |= {"size": Size.LARGE, "id": UUID(int=7), "most": math.inf, "offer": Offer(url)}
        meta = {"item": Product(page=response.url), "at": datetime(2026, 5, 1, 12)}
        yield scrapy.Request(url, self.product, cb_kwargs=values, meta=meta)

    def product(self, response, **values):
        item = response.meta["item"]
        item["name"], item["review"] = name_in(response), repr((values, response.meta["at"]))
        yield item


class Chained(Catalogue):
    name = "chained"

    def product(self, response):
        offer = Offer(name_in(response))
        yield response.follow(f"{response.url}/review/0", self.review, cb_kwargs={"offer": offer})
        offer.tags.append("added after the yield")

    def review(self, response, offer):
        offer.tags.append(name_in(response))
        yield offer


class Gathering(Catalogue):
    name = "gathering"

    def parse(self, response):
        total = {"list": response.url, "left": 0, "names": []}
        for link in response.css("a.item"):
            yield response.follow(link, self.product, meta={"part": {"of": total}})
            total["left"] += 1
        yield from response.follow_all(css="a.next")

    def product(self, response):
        total = response.meta["part"]["of"]
        total["names"].append(name_in(response))
        total["left"] -= 1
        if not total["left"]:
            yield {"list": total["list"], "names": sorted(total["names"])}


class Plugged(Catalogue):
    name = "plugged"

    def requests_for(self, url, response):
        yield scrapy.Request(url, self.product, meta={"methods": [PageMethod(url)]})

    def product(self, response):
        yield {"name": name_in(response), "method": response.meta["methods"][0].name}
        yield response.follow(f"{response.url}/review/0", self.review, dont_filter=True)

    def review(self, response):
        yield {"review": name_in(response)}


class Loading(Catalogue):
    name = "loading"

    def product(self, response):
        loader = ItemLoader(Product(), response=response)
        loader.add_css("name", "h1::text")
        yield response.follow(
            f"/go{response.url.removeprefix(self.origin)}/review/0",
            self.review,
            meta={"loader": loader},
        )

    def review(self, response):
        response.meta["loader"].add_value("review", name_in(response))
        yield response.meta["loader"].load_item()


class Closures(Catalogue):
    name = "closures"

    def requests_for(self, url, response):
        yield scrapy.Request(url, lambda product: {"name": name_in(product), "on": response.url})
        yield scrapy.Request(url, lambda product: {"a": "duplicate"})
        yield WaitingRequest(f"{url}/review/0", self.review, wait=3)
        yield scrapy.Request("data:,inline", partial(self.inline, url), dont_filter=True)

    def review(self, response):
        yield {"review": name_in(response), "wait": response.request.wait}

    def inline(self, url, response):
        yield {response.text: url}


class Campaigns(Catalogue):
    name = "campaigns"

    async def start(self):
        for n in range(3):
            for query in (f"utm_campaign={n}", f"s={n:032}", f"b={n}&a=x+y", f"a=x%20y&b={n}"):
                yield scrapy.Request(f"{self.origin}/item/1?{query}", self.echo)
        for _ in range(2):
            yield scrapy.Request(f"{self.origin}/item/1", self.echo, dont_filter=True)

    def echo(self, response):
        yield {"url": response.url}
        yield response.follow("/item/1", self.product)


class Failing(Catalogue):
    name = "failing"

    def parse(self, response):
        for path in ("/status/500", "/status/404", "/private", "/hang-up"):
            yield response.follow(path, self.product, errback=self.failed)
        yield response.follow("/item/0", self.try_again)

    def failed(self, failure):
        path = failure.request.url.removeprefix(self.origin)
        yield {path: failure.type.__name__, "retries": failure.request.meta.get("retry_times")}
        yield scrapy.Request(f"{self.origin}/item/1?for={path}", lambda _: {"in place of": path})

    def try_again(self, response):
        yield get_retry_request(response.request, spider=self) or {
            "tried": response.meta["retry_times"]
        }


class Counting(Catalogue):
    name = "counting"

    @classmethod
    def from_crawler(cls, crawler, **arguments):
        spider = super().from_crawler(crawler, **arguments)
        spider.state, spider.is_summed = {"products": 0, "seen": set()}, False
        crawler.signals.connect(spider.idle, signals.spider_idle)
        return spider

    def product(self, response):
        self.state["products"] += 1
        self.state["seen"].add(name_in(response))

    def idle(self):
        if not self.is_summed:
            self.is_summed = True
            self.crawler.engine.crawl(scrapy.Request(self.origin, self.sum, dont_filter=True))
            raise DontCloseSpider

    def sum(self, response):
        yield {"products": self.state["products"], "seen": len(self.state["seen"])}


class Inline(Catalogue):
    name = "inline"

    async def product(self, response):
        request = scrapy.Request(f"{response.url}/review/0")
        review = await self.crawler.engine.download_async(request)
        yield {"name": name_in(response), "review": name_in(review)}


class Files(Catalogue):
    name = "files"
    custom_settings: ClassVar = {
        "ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1},
        "FILES_STORE": "files",
        "FILES_EXPIRES": 0,
        "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 1,  # so the engine waits for the pipeline's downloads
    }

    def product(self, response):
        yield {"file_urls": [f"{response.url}/review/0"]}


class Copying(Catalogue):
    name = "copying"

    def requests_for(self, url, response):
        yield scrapy.Request(url, self.product, meta=deepcopy(response.meta))

    def product(self, response):
        if response.meta.get("is_again"):
            yield response.meta | {"name": name_in(response), "download_latency": None}
        else:
            response.request.dont_filter = response.meta["is_again"] = True
            yield response.request


class Api(scrapy.Spider):
    name = "api"

    async def start(self):
        yield JsonRequest(f"{self.origin}/api", data={"cursor": 0})

    def parse(self, response):
        yield response.json()
        if (cursor := response.json()["cursor"] + 1) < 12:
            yield JsonRequest(response.url, data={"cursor": cursor}, meta=response.meta)


class Rules(CrawlSpider):
    name = "rules"
    rules = (Rule(LinkExtractor("/list/")), Rule(LinkExtractor("/item/"), "product"))

    def __init__(self, origin):
        super().__init__(start_urls=[f"{origin}/list/0"], run_id=datetime.now().isoformat())

    def product(self, response):
        yield {"name": name_in(response), "link": response.meta["link_text"]}


class Sitemaps(SitemapSpider):
    name = "sitemaps"

    def __init__(self, origin):
        super().__init__(sitemap_urls=[f"{origin}/map.xml"])

    def parse(self, response):
        yield {"name": name_in(response), "via": response.meta["redirect_urls"]}


class Entries(XMLFeedSpider):
    name = "entries"
    itertag = "url"

    async def start(self):
        yield {"an item": "from start"}
        yield scrapy.Request(f"{self.origin}/map.xml")

    def parse_node(self, response, node):
        yield scrapy.Request(node.xpath("loc/text()").get(), self.entry, cb_kwargs={"node": node})

    def entry(self, response, node):
        yield {"name": name_in(response), "node": node.get()}
