"""Subclasses of the spider as a Scrapy programmer writes them, in a project of their own."""

import json
import re

import pytest

from tests.addon.projects import Project
from tests.support.crawls import Output
from tests.support.graphs import tree
from tests.support.manual import section
from tests.support.web import Reply, html, prose

HEAD = """
import scrapy
from webcrawl.spiders.web import WebSpider

class Mine(WebSpider):
    name = "mine"
"""
PLAIN = """
    def __init__(self, home, **others):
        super().__init__(**others)
        self.start_urls = [home]

    def parse(self, response):
        if response.url.endswith(getattr(self, "breaks_at", "nothing")):
            raise KeyError("price")
        yield {"mine": response.url, "links": len(response.css("a"))}
        yield response.follow("/unlinked", callback=self.parse)
"""
SKIPPING = """
    async def start(self):
        yield scrapy.Request(self.home, dont_filter=True)

    def parse(self, response):
        if not response.url.endswith("/p/2"):
            yield from super().parse(response)
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = mysettings\n")
    (tmp_path / "mysettings.py").write_text(
        'SPIDER_MODULES = ["mine"]\nWEBCRAWL_DELAY_FACTOR = 0\n'
    )
    with Project(tmp_path) as project:
        project.write = (tmp_path / "mine.py").write_text
        project.output = lambda: Output(tmp_path / "crawl")
        yield project


def test_the_manuals_example_passes_its_contract_and_adds_its_fields(web, project):
    site, manual = web.site(), section("docs/python.md", "A subclass of the spider")
    urls = [
        site.serve("/", Reply(html("/next", text=f"<h1>Leek</h1>{prose(1)}"))),
        site.page("/next"),
    ]
    code, commands = re.findall(r"```\w+\n(.*?)```", manual, re.DOTALL)
    project.write(code.replace("https://example.org/", urls[0]))
    check, crawl = (line.split()[1:] for line in commands.splitlines())

    assert re.search(r"Ran 2 contracts in .*\s+OK", project.run(*check))
    assert not (project.folder / "crawl").exists()

    project.run(*crawl)
    project.output().assert_whole(urls)
    fields = {d["url"]: (d["category"], d["heading"]) for d in project.output().documents()}
    assert fields == {urls[0]: ("soups", "Leek"), urls[1]: ("soups", None)}


def test_a_plain_parse_leaves_the_crawl_whole_and_its_errors_can_be_retried(web, project, crawl):
    project.expects_errors = True
    site = web.site()
    urls = [*tree(site, 7), site.page("/unlinked")]
    project.write(HEAD + PLAIN)
    words = "crawl", "mine", "-a", f"home={urls[0]}", "-o", "items.jsonl"

    log = project.run(*words, "-a", "breaks_at=/p/6", "-a", "max_page=1")
    assert "max_page is no option, so it goes to the spider; did you mean max_pages?" in log
    assert project.output().fate(urls[6]) == "dead callback_error"

    assert crawl.command("retry", "--out", project.folder / "crawl").status == 0
    project.run(*words)
    project.output().assert_whole(urls)
    assert len(project.output().documents()) == len(urls)
    assert sorted(filter(None, (json.loads(i).get("mine") for i in project.written()))) == sorted(
        urls
    )


def test_an_override_that_calls_ours_may_skip_a_page_and_start_gives_seeds(web, project):
    urls = tree(web.site(), 3)
    project.write(HEAD + SKIPPING)

    project.run("crawl", "mine", "-a", f"home={urls[0]}")

    assert sorted(project.output().urls()) == urls[:2]


def test_a_subclass_with_no_seeds_gets_one_line(project):
    project.write(HEAD)

    log = project.finish(project.start("crawl", "mine"), status=1)

    assert "webcrawl: no seeds" in log and "Traceback" not in log
