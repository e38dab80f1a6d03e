"""What a default crawl imports. Each package here would cost every start tens of milliseconds."""

import re

from tests.support.crawls import Output
from tests.support.scrapyd import run_program
from tests.support.web import prose

UNNEEDED = {
    *("redis", "scrapy_redis", "pyarrow", "boto3", "botocore", "playwright", "prometheus_client"),
    "chardet",  # pages have their own decoder
    *("aiohttp", "twisted.conch"),  # of Scrapy's consoles
    *("tldextract", "requests"),  # an address has no registered domain
    *("webcrawl.operate", "webcrawl.corpus", "webcrawl.dashboard", "webcrawl.cli.supervisor"),
}


def test_a_default_crawl_imports_only_what_it_needs(web, tmp_path):
    url = web.site().page("/", text=f"Café {prose(1, 400)}")
    (tmp_path / "seeds.txt").write_text(url)

    result = run_program(
        "webcrawl", "crawl", "seeds.txt", "--delay=0", folder=tmp_path, env={"PYTHONVERBOSE": "1"}
    )

    Output(tmp_path / "crawl").assert_whole([url])
    imported = set(re.findall(r"^import '([\w.]+)'", result.stderr, re.MULTILINE))
    assert "scrapy.extensions.corestats" in imported
    assert imported & UNNEEDED == set()
