"""Scrapy's cookies, kept with their host in the store, so that a login outlives a crash."""

from http.cookiejar import Cookie
from typing import Any

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware as StockCookies
from scrapy.http import Response

from webcrawl.components.engine import cookies_for
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.tracking import crawl_request_of


class CookiesMiddleware(StockCookies):
    """Loads a host's stored cookies into an empty jar, and stores the jar after each response."""

    def process_request(
        self, request: Request, spider: Spider | None = None
    ) -> Request | Response | None:
        if attempt := crawl_request_of(request):
            host, jar = attempt.host, self.jars[request.meta.get("cookiejar")]
            if not cookies_for(jar, host.name):
                for fields in host.stats.cookies.get(_jar_name(request), []):
                    jar.set_cookie(Cookie(**fields, rest={}))
        return super().process_request(request)

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        result = super().process_response(request, response)
        if attempt := crawl_request_of(request):
            host, jar = attempt.host, self.jars[request.meta.get("cookiejar")]
            cookies = [_fields(cookie) for cookie in cookies_for(jar, host.name)]
            worker = Lifecycle.of(self.crawler).runner.worker_of(attempt)
            if worker and (cookies or host.stats.cookies):
                host.stats.cookies[_jar_name(request)] = cookies
                worker.transaction.save_host(host)
        return result


def _jar_name(request: Request) -> str:
    return repr(request.meta.get("cookiejar"))


def _fields(cookie: Cookie) -> dict[str, Any]:
    return {name: value for name, value in vars(cookie).items() if not name.startswith("_")}
