"""Spider middleware that tells the scheduler which page a request came from."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.components.messages import CRAWL_REQUEST, crawl_request_of


class LineageMiddleware:
    """Marks each request that a callback yields, so that it is committed with its parent."""

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        parent = crawl_request_of(response.request)
        async for output in result:
            if parent and isinstance(output, Request):
                output.meta[CRAWL_REQUEST] = parent
            yield output
