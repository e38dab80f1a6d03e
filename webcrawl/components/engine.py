"""Hooks into Scrapy's engine that it has no signal for: the only use of its private names."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from http.cookiejar import Cookie
from typing import Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.core.downloader import Downloader
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar, potential_domain_matches
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure


class ItemSource(NamedTuple):
    """An item and its `id` as the spider yielded them, and the request that it came from."""

    item: Any
    id: object
    request: Request


source_of_item: ContextVar[ItemSource | None] = ContextVar("source_of_item")


def trace_items(engine: ExecutionEngine) -> None:
    """Set `source_of_item` while an item is in the pipelines, which are told nothing else of it."""
    start = engine.scraper.start_itemproc_async

    async def start_traced(item: Any, *, response: Any) -> None:
        request = getattr(response, "request", None)
        item_id = ItemAdapter(item).get("id") if ItemAdapter.is_item(item) else None
        token = source_of_item.set(ItemSource(item, item_id, request) if request else None)
        try:
            await start(item, response=response)
        finally:
            source_of_item.reset(token)

    engine.scraper.start_itemproc_async = start_traced  # type: ignore[method-assign]


def trace_requests(engine: ExecutionEngine, on_child: Callable[[Request, Request], None]) -> None:
    """Tell of each request that leaves the spider middleware, and of the one that it came from.

    A middleware of ours would miss those of errbacks, and those that other middleware makes.
    """
    process = engine.scraper._process_spidermw_output_async

    def tell_and_process(output: Any, response: Any) -> Any:
        if isinstance(output, Request):
            on_child(output, response.request)
        return process(output, response)

    engine.scraper._process_spidermw_output_async = tell_and_process  # type: ignore[method-assign]


def trace_errors(engine: ExecutionEngine, on_error: Callable[[Request, Any], None]) -> None:
    """Tell of what a callback or an errback raises. No signal covers CloseSpider."""
    handle = engine.scraper.handle_spider_error

    def tell_and_handle(failure: Failure, request: Request, response: Response | Failure) -> None:
        on_error(request, failure.value)
        handle(failure, request, response)

    engine.scraper.handle_spider_error = tell_and_handle  # type: ignore[method-assign,assignment]


async def output_of(result: Any) -> AsyncIterator[Any]:
    """What a callback of any kind has returned or yields, read as Scrapy reads it."""
    async for each in as_async_generator(await ensure_awaitable(iterate_spider_output(result))):
        yield each


def is_starting(engine: ExecutionEngine) -> bool:
    """Whether the spider's `start` may yield more."""
    return engine._start is not None


def is_done_downloading(engine: ExecutionEngine) -> bool:
    """Whether it is closing, and its last request has ended."""
    slot = engine._slot
    return slot is None or (slot.closing is not None and slot.closing.called)


async def download_in_slot(downloader: Downloader, request: Request) -> Response:
    """As Scrapy's own downloader does: within the delay and concurrency of the request's slot."""
    return await downloader._enqueue_request(request)


def spider_arguments(crawler: Crawler) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Scrapy keeps them nowhere, but loads add-ons within the call that was given them."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_qualname in ("Crawler.crawl", "Crawler.crawl_async"):
            names = frame.f_locals
            if names["self"] is crawler:
                return names["args"], names["kwargs"]
    return (), {}


def wake(engine: ExecutionEngine) -> None:
    """Have the engine ask the scheduler again. By itself it would sleep for up to 5 s."""
    if engine._slot is not None and engine._slot.closing is None:
        engine._slot.nextcall.schedule()


def watch(
    engine: ExecutionEngine, on_request_end: Callable[[Request], None], on_close: Callable[[], None]
) -> None:
    """No signal says that a request has left the pipelines, or that closing has begun."""
    slot = engine._slot
    assert slot is not None
    remove_request, close = slot.remove_request, slot.close

    def remove_and_tell(request: Request) -> None:
        try:
            on_request_end(request)
        finally:
            remove_request(request)

    async def tell_and_close() -> None:
        on_close()
        await close()

    slot.remove_request = remove_and_tell  # type: ignore[method-assign]
    slot.close = tell_and_close  # type: ignore[method-assign]


def cookies_for(jar: CookieJar, host: str) -> list[Cookie]:
    """The public way would walk the cookies of every host."""
    domains = dict.fromkeys([*potential_domain_matches(host), f"{host}.local"])
    paths = (path for domain in domains for path in jar._cookies.get(domain, {}).values())
    return [cookie for path in paths for cookie in path.values()]
