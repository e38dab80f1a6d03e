"""The job done with stock parts, tuned as Scrapy's guide to broad crawls advises.

It writes text only. It has no archive, language or duplicates to pay for.
"""

from pathlib import Path
from typing import ClassVar

import scrapy
import trafilatura
from scrapy.linkextractors import LinkExtractor


class StockSpider(scrapy.Spider):
    name = "stock"
    custom_settings: ClassVar = {
        "CONCURRENT_REQUESTS": 256,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "CONCURRENT_ITEMS": 1,
        "ROBOTSTXT_OBEY": True,
        "COOKIES_ENABLED": False,
        "METAREFRESH_ENABLED": False,  # a real page may point outside
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        self.links = LinkExtractor(allow=self.include)
        for url in Path(self.seeds).read_text().split():
            yield scrapy.Request(url)

    def parse(self, response):
        yield {"url": response.url, "text": trafilatura.extract(response.text)}
        for link in self.links.extract_links(response):
            yield scrapy.Request(link.url)
