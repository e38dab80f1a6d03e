"""A user's own subclass of the spider, with their own pipelines and middleware."""

import json
import sys
from subprocess import run

import pytest

from tests.support.crawls import Output
from tests.support.web import Reply, html, prose, redirect

SPIDER = """
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from webcrawl.spiders import web

class Mine(web.WebSpider):
    name = "mine"

    async def parse(self, response):
        yield {"url": response.url, "text": "an item of the user's own"}
        async for document in super().parse(response):
            if response.url.endswith("/wrapped"):
                document = {"inner": document}
            yield dict(document) if response.url.endswith("/copied") else document
        if response.url.endswith("/ask"):
            headers = {"Authorization": "Bearer s3cret", "Cookie": "id=7", "X-Kept": "yes"}
            for path in ("/away", "/other-port", "/here"):
                yield Request(response.urljoin(path), self.own, headers=headers)

    def own(self, response):
        pass

class NewId:
    def process_item(self, item):
        return item | {"id": "ours:" + item["url"][-4:]}

class NewIdInPlace:
    async def process_item(self, item):
        item["id"] = "ours:" + item["url"][-4:]
        return item

class Unwrap:
    def process_item(self, item):
        return item.get("inner", item)

class DropsResponses:
    def process_response(self, request, response):
        if request.url.endswith("/dropped"):
            raise IgnoreRequest("not for us")
        if response.status == 503:
            return request.replace(dont_filter=True)
        return response
"""
SCRIPT = """
import sys
from scrapy.crawler import AsyncCrawlerProcess
from webcrawl.spiders.web import WebSpider

print("the script runs", flush=True)
process = AsyncCrawlerProcess({"LOG_LEVEL": "ERROR"})
process.crawl(WebSpider, seeds=sys.argv[1], delay=0, delay_factor=0)
process.start()
"""


@pytest.fixture
def run_mine(scrapy, tmp_path):
    def run_mine(*seeds, env=(), **tables):
        (tmp_path / "mine.py").write_text(SPIDER)
        words = [f"-s{name}={json.dumps(table)}" for name, table in tables.items()]
        words += [f"-aseeds={' '.join(seeds)}", "-adelay=0", "-aallow_networks=127.0.0.0/8"]
        result = scrapy(
            "runspider", "mine.py", *words, env={"PYTHONPATH": str(tmp_path), **dict(env)}
        )
        assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
        return Output(tmp_path / "crawl")

    return run_mine


def test_credentials_follow_a_redirect_only_as_far_as_in_stock_scrapy(web, run_mine):
    site, other = web.site(), web.site()
    same_host = web.site(site.host)
    for path, target in {"/away": other, "/other-port": same_host, "/here": site}.items():
        site.serve(path, redirect(target.page("/end")))

    run_mine(site.page("/ask"), other.page("/"))

    def sent_to(target):
        [hit] = [hit for hit in target.log if hit.path == "/end"]
        return hit.headers.keys() & {"authorization", "cookie", "x-kept"}

    assert sent_to(other) == {"x-kept"}
    assert sent_to(same_host) == {"cookie", "x-kept"}
    assert sent_to(site) == {"authorization", "cookie", "x-kept"}


@pytest.mark.parametrize("pipeline", ["NewId", "NewIdInPlace"])
def test_a_pipeline_may_change_a_documents_id(web, run_mine, pipeline):
    site = web.site()
    urls = [site.page("/first", "/copied"), site.page("/copied")]

    output = run_mine(urls[0], ITEM_PIPELINES={f"mine.{pipeline}": 300})

    output.assert_whole(urls)
    written = {document["id"]: document["text"] for document in output.documents()}
    assert written.keys() == {"ours:irst", "ours:pied"}
    assert prose(urls[0]) in written["ours:irst"]


def test_a_response_that_a_middleware_drops_does_not_count_as_a_page(web, run_mine):
    site = web.site()
    urls = [site.page("/", "/dropped"), site.page("/dropped")]

    output = run_mine(urls[0], DOWNLOADER_MIDDLEWARES={"mine.DropsResponses": 600})

    assert [output.fate(url) for url in urls] == ["done saved", "refused dropped"]


def test_a_pipeline_may_unwrap_a_document(web, run_mine):
    url = web.site().page("/wrapped")

    run_mine(url, ITEM_PIPELINES={"mine.Unwrap": 300}).assert_whole([url])


def test_a_failure_that_a_middleware_retries_is_no_dead_letter(web, run_mine):
    url = web.site().serve("/", Reply(status=503), Reply(html(text=prose(1))))

    output = run_mine(url, DOWNLOADER_MIDDLEWARES={"mine.DropsResponses": 600})

    assert (output.urls(), output.fate(url)) == ([url], "refused dropped")


def test_no_proxy_is_used_without_scrapys_proxy_middleware(web, run_mine):
    url, proxy = web.site().page("/"), web.site()
    stock = "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware"
    env = {"http_proxy": proxy.origin, "all_proxy": proxy.origin}

    run_mine(url, env=env, DOWNLOADER_MIDDLEWARES={stock: None}).assert_whole([url])

    assert proxy.log == []


def test_a_heavy_page_does_not_run_the_users_script_again(web, tmp_path):
    url = web.site().serve("/", Reply(html(text=prose(1), head=f"<!--{' ' * 5_000_000}-->")))
    (tmp_path / "script.py").write_text(SCRIPT)

    result = run([sys.executable, "script.py", url], cwd=tmp_path, capture_output=True, text=True)

    assert (result.stdout, result.stderr) == ("the script runs\n", "")
    Output(tmp_path / "crawl").assert_whole([url])
