"""The Scrapy adapters, with no engine running."""

import asyncio
import gc
import weakref
from contextlib import closing

from scrapy import Request, Spider
from scrapy.crawler import Crawler

from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.messages import record_for
from webcrawl.crawl.crawl import Crawl


def test_a_crawler_that_is_done_with_is_freed(tmp_path):
    async def bridged_crawler():
        crawler = Crawler(Spider)
        crawl = Crawl.open({"out": str(tmp_path)}, needs_seeds=False)
        with closing(crawl.store):
            lifecycle = Lifecycle(crawler, crawl)
            assert Lifecycle.of(crawler) is lifecycle
            await lifecycle.runner.network.close()
        return weakref.ref(crawler)

    crawler = asyncio.run(bridged_crawler())
    gc.collect()

    assert crawler() is None


def test_only_a_request_to_a_host_gets_a_record():
    assert record_for(Request("http://a.test/x/../y#z")).url == "http://a.test/y"
    assert record_for(Request("data:,hello")) is None
