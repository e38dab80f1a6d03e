"""A spider's `on_resume`: the requests that it yields go before all others, to log in again."""

from scrapy import Request
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output

from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.tracking import Tracking, tracking_of
from webcrawl.components.unstored_requests import Unstored
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord


async def log_in_again(lifecycle: Lifecycle) -> None:
    """If that fails the crawl stops, as its requests would all be spent on a login page."""
    crawler, runner = lifecycle.crawler, lifecycle.runner
    if not callable(on_resume := getattr(crawler.spider, "on_resume", None)):
        return
    no_page = UrlRecord("", "", 0, Reason.REQUESTED, depth=-1)
    try:
        output = await ensure_awaitable(iterate_spider_output(on_resume()))
        async for request in as_async_generator(output):
            if not isinstance(request, Request):
                raise TypeError(f"it may yield only requests, and not a {type(request).__name__}")
            request.dont_filter = True
            tracking_of(request).parent = Tracking(unstored=Unstored(request, no_page, None, True))
            crawler.engine.crawl(request)
    except Exception as error:
        runner.fail(runner.worker, CrawlError(f"the spider's on_resume failed ({error!r})"))
        raise
