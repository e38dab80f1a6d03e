"""Scrapy fetching a list of URLs and doing nothing with them: the floor of a Scrapy crawler."""

from pathlib import Path
from typing import ClassVar

import scrapy


class BareSpider(scrapy.Spider):
    name = "bare"
    custom_settings: ClassVar = {
        "CONCURRENT_REQUESTS": 256,
        "CONCURRENT_ITEMS": 1,
        "DOWNLOAD_DELAY": 0,
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "SPIDER_MIDDLEWARES_BASE": {},
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        for url in Path(self.seeds).read_text().split():
            yield scrapy.Request(url)

    def parse(self, response):
        yield {}
