"""Hooks into Scrapy's engine that it has no signal for: the only use of its private names."""

from collections.abc import Callable
from contextvars import ContextVar
from http.cookiejar import Cookie
from typing import Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http.cookies import CookieJar, potential_domain_matches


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
