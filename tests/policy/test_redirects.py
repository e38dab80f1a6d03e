import pytest
from scrapy import Request, Spider
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.http import Response
from scrapy.utils.test import get_crawler

from webcrawl.components.stored_requests import as_json, from_json
from webcrawl.policy.redirects import redirected_request

URLS = ["http://a.test/", "https://a.test/", "https://a.test:8443/", "https://www.a.test/"]
HEADERS = {"authorization": "a", "Cookie": "b", "Content-Type": "c", "X-Own": "d"}


@pytest.mark.parametrize("status", [302, 303, 307])
@pytest.mark.parametrize("target", URLS)
@pytest.mark.parametrize("url", URLS)
def test_a_hop_carries_what_it_would_in_stock_scrapy(url, target, status):
    request = Request(url, method="POST", body="x", headers=HEADERS, cookies={"e": "f"})
    crawler = get_crawler(Spider, {"TWISTED_REACTOR_ENABLED": False})
    crawler.spider = Spider("any")
    response = Response(url, status=status, headers={"Location": target})

    stock = RedirectMiddleware.from_crawler(crawler).process_response(request, response)
    ours = from_json(
        redirected_request(as_json(request, None)[0], url, target, status), target, {}, None, {}
    )

    for field in ("method", "body", "headers", "cookies"):
        assert getattr(ours, field) == getattr(stock, field)
