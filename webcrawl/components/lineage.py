"""Spider middleware that tells the scheduler which page a request came from."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from webcrawl.components.messages import TRIP, trip_of


class LineageMiddleware:
    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        trip = trip_of(response.request) if response.request else None
        async for output in result:
            if trip and isinstance(output, Request):
                output.meta[TRIP] = trip
            yield output
