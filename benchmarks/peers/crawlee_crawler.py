"""The job done with Crawlee, parsel and trafilatura: crawlee_crawler.py SEEDS INCLUDE PAGES

It writes text only, and keeps its queue in memory, which is Crawlee's fastest storage.
"""

import json
import re
import sys
from pathlib import Path

import trafilatura
import uvloop
from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.http_clients import ImpitHttpClient
from crawlee.storage_clients import MemoryStorageClient


async def crawl(seeds: list[str], include: re.Pattern[str], pages: int, items) -> None:
    crawler = ParselCrawler(
        storage_client=MemoryStorageClient(),
        http_client=ImpitHttpClient(verify=False),  # it can't be told of our authority
        concurrency_settings=ConcurrencySettings(min_concurrency=32, desired_concurrency=32),
        respect_robots_txt_file=True,
        use_session_pool=False,
        retry_on_blocked=False,
        max_requests_per_crawl=pages,
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def read(context: ParselCrawlingContext) -> None:
        html = (await context.http_response.read()).decode(errors="replace")
        item = {"url": context.request.url, "text": trafilatura.extract(html)}
        print(json.dumps(item), file=items)
        # Another strategy may download the public suffix list.
        await context.enqueue_links(strategy="all", include=[include])

    await crawler.run(seeds)


if __name__ == "__main__":
    _, seeds, include, pages = sys.argv
    with Path("items.jsonl").open("w") as items:
        uvloop.run(crawl(Path(seeds).read_text().split(), re.compile(include), int(pages), items))
