"""The only use of Scrapy's private names. A test fails when they change."""

from collections.abc import Callable
from http.cookiejar import Cookie

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http.cookies import CookieJar, potential_domain_matches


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
