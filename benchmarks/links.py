"""What a page's links cost, beside Scrapy's LinkExtractor: `python -m benchmarks.links`."""

import time
import timeit

from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

from webcrawl.extract.html import parse_html
from webcrawl.extract.links import page_links
from webcrawl.policy.urls import url_key

URL = "https://www.example.org/news/2024/story.html"
CONTENT_TYPE = "text/html; charset=utf-8"
FORMS = (
    "/topics/item-{}.html",
    "https://www.example.org/news/2023/story-{}/",
    "../2022/story-{}.html#comments",
    "https://other.example.com/{}",
    "/search?q=word&amp;page={}",
)


def page(links: int = 100) -> bytes:
    paragraphs = (
        f'<p>{"Café words. " * 54}<a href="{FORMS[n % len(FORMS)].format(n)}">more</a></p>'
        for n in range(links)
    )
    return f"<!doctype html><title>Story</title>{''.join(paragraphs)}".encode()


def milliseconds(work, number: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=7)) / number * 1e3


def main() -> None:
    body, extractor = page(), LinkExtractor()
    document = parse_html(body, CONTENT_TYPE)
    links = page_links(document, URL, images=False, assets=False).links
    ours = {
        "parse": lambda: parse_html(body, CONTENT_TYPE),
        "links": lambda: page_links(document, URL, images=False, assets=False),
        "keys": lambda: list(map(url_key, links)),
    }
    costs = {name: milliseconds(work, 100) for name, work in ours.items()}
    stock = milliseconds(
        lambda: extractor.extract_links(HtmlResponse(URL, body=body, encoding="utf-8")), 5
    )
    print(f"{len(body):,} bytes, {len(links)} links; CPU time, best of 7")
    for name, cost in {**costs, "LinkExtractor": stock}.items():
        print(f"{name:14}{cost:7.3f} ms")
    print(f"LinkExtractor takes {stock / sum(costs.values()):.0f} times as long as all three")


if __name__ == "__main__":
    main()
