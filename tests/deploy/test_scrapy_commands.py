"""`scrapy crawl` and `scrapy check`, as a Scrapy user types them in the project's folder."""

import json
import re

import pytest
from scrapy.settings import Settings

from tests.support.crawls import Output
from tests.support.web import assert_polite, prose
from webcrawl.spiders.web import WebSpider

PIPELINE = """
from scrapy.exceptions import DropItem

class Stamp:
    def process_item(self, item):
        if item["url"].endswith("/unwanted"):
            raise DropItem("not for us")
        return item | {"stamp": "ours"}
"""
# A commit falls between the last pipeline and the signal that Scrapy's feeds wait for.
EARLY_COMMIT = """
from scrapy import signals
from webcrawl.components.lifecycle import Component

class EarlyCommit(Component):
    def __init__(self, crawler):
        super().__init__(crawler)
        crawler.signals.connect(self.commit, signals.item_scraped)

    def commit(self):
        if self.runner.worker:
            self.runner.worker.round(refill=False)
"""


def test_arguments_settings_feeds_pipelines_and_stats_work(web, scrapy, tmp_path):
    site = web.site()
    site.page("/", "/a", "/unwanted", "/excluded")
    site.page("/a")
    site.page("/unwanted")
    (tmp_path / "mine.py").write_text(PIPELINE)

    result = scrapy(
        *("crawl", "web", "-a", f"seeds={site.url('/')}", "-a", "out=here", "-o", "items.jsonl"),
        *("-s", "WEBCRAWL_OUT=overruled", "-s", "WEBCRAWL_EXCLUDE=excluded"),
        *("-s", "DOWNLOAD_DELAY=0.1", "-s", 'ITEM_PIPELINES={"mine.Stamp": 300}'),
    )

    assert result.returncode == 0, result.stderr
    assert not re.search("Traceback|ERROR|Deprecat", result.stderr), result.stderr
    output = Output(tmp_path / "here")
    items = list(map(json.loads, (tmp_path / "items.jsonl").read_text().splitlines()))
    assert output.paths() == ["/", "/a", "/unwanted"]
    for documents in (items, output.documents()):
        assert [(d["url"], d["stamp"]) for d in documents] == [
            (site.url(path), "ours") for path in ("/", "/a")
        ]
    assert items == output.documents()  # with their places in the archive
    for stat in ("'item_scraped_count': 2", "'webcrawl/pages': 3", "'finish_reason': 'finished'"):
        assert stat in result.stderr
    assert not (tmp_path / "overruled").exists()
    assert_polite(site, 0.1)


@pytest.mark.parametrize(
    ("flag", "word", "complaint"),
    [
        ("-a", "max_page=3", "did you mean max_pages"),
        ("-s", "WEBCRAWL_DELAY=soon", "bad value 'soon' for delay"),
        ("-a", "workers=2", "webcrawl crawl --workers"),
        ("-s", "SCHEDULER=scrapy_redis.scheduler.Scheduler", "remove the setting SCHEDULER"),
    ],
)
def test_a_wrong_option_is_one_line_and_changes_nothing(
    web, scrapy, tmp_path, flag, word, complaint
):
    result = scrapy("crawl", "web", "-a", f"seeds={web.site().url('/')}", flag, word)

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert complaint in line
    assert not (tmp_path / "crawl").exists()
    assert web.log == []


def test_contracts_run_offline_and_touch_no_state(web, scrapy, tmp_path):
    spy = web.site()  # any request would come here, as to a proxy or to the store
    proxies = {"http_proxy": spy.origin, "https_proxy": spy.origin}
    before = set(tmp_path.iterdir())

    result = scrapy("check", "-s", f"REDIS_URL=redis://{spy.host}:{spy.port}", env=proxies)

    assert result.returncode == 0, result.stderr
    assert re.search(r"Ran 3 contracts in .*\s+OK", result.stderr), result.stderr
    assert set(tmp_path.iterdir()) == before
    assert spy.log == []


@pytest.mark.parametrize("is_wanted", [False, True])
def test_a_console_is_loaded_only_if_it_is_switched_on(is_wanted):
    settings = Settings({"TELNETCONSOLE_ENABLED": True} if is_wanted else {})

    WebSpider.update_settings(settings)

    loaded = " ".join(settings.get_component_priority_dict_with_base("EXTENSIONS"))
    assert ("TelnetConsole" in loaded, "RemoteControl" in loaded) == (is_wanted, False)


@pytest.mark.parametrize("length", [50, 5000], ids=["buffered", "larger than the buffer"])
def test_a_full_disk_under_a_feed_stops_the_crawl_and_loses_no_item(web, scrapy, tmp_path, length):
    url = web.site().page("/", text=prose(1, length))
    words = ("crawl", "web", "-a", f"seeds={url}", "-a", "delay=0", "-o", "items.jsonl")
    feed = tmp_path / "items.jsonl"
    feed.symlink_to("/dev/full")
    (tmp_path / "mine.py").write_text(EARLY_COMMIT)

    result = scrapy(*words, "-s", 'EXTENSIONS={"mine.EarlyCommit": 0}')

    assert result.returncode == 1
    assert "cannot write to a feed: [Errno 28] No space left" in result.stderr
    feed.unlink()
    assert scrapy(*words).returncode == 0
    assert [json.loads(line)["url"] for line in feed.read_text().splitlines()] == [url]
    Output(tmp_path / "crawl").assert_whole([url])
