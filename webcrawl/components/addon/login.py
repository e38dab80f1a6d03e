"""A spider's `on_resume`: the requests that it yields go before all others, to log in again."""

from scrapy import Request

from webcrawl.components.engine import output_of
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
        async for request in output_of(on_resume()):
            if not isinstance(request, Request):
                raise TypeError(f"it may yield only requests, and not a {type(request).__name__}")
            request.dont_filter = True
            login = Unstored(request, no_page, holder=None, is_login=True)
            tracking_of(request).parent = Tracking(unstored=login)
            crawler.engine.crawl(request)
    except Exception as error:
        runner.fail(runner.worker, CrawlError(f"the spider's on_resume failed ({error!r})"))
        raise
