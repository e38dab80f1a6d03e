"""The commands of the README, the first crawl and the recipes, taken from their text.

They run as written, but on loopback, with no delay and a fixed number of workers.
"""

import csv
import os
import re
import shlex
import shutil
import subprocess
from string import Template
from urllib.request import urlopen

import pyarrow.parquet
import pytest

from tests.support.crawls import Output, wait_until
from tests.support.graphs import tree
from tests.support.manual import ROOT, blocks, commands, section
from tests.support.s3 import s3
from tests.support.scrapyd import PROGRAMS, copy_project
from tests.support.servers import free_port, require, running
from tests.support.web import Reply, new_host
from webcrawl.policy.urls import host_of

__all__ = ["s3"]

README = (ROOT / "README.md").read_text()
RECIPES = "docs/getting-started.md"
_MORE_WORDS = {"crawl": ["--delay=0", "--delay-factor=0"], "dashboard": ["--port=0"]}


class Reader:
    """Someone who types the commands, with `site` in place of example.org."""

    def __init__(self, crawl, site):
        self.site = site
        self.swaps = {"https://example.org": site.origin, "--workers auto": "--workers 1"}
        self.env = {}
        self._crawl = crawl

    def words(self, line):
        for written, ours in self.swaps.items():
            line = line.replace(written, ours)
        return shlex.split(Template(line).substitute(self.env))

    def start(self, words):
        assert words[0] == "webcrawl", f"no test runs {words}"
        return self._crawl.launch(*words[1:], *_MORE_WORDS.get(words[1], []), env=self.env)

    def run(self, line):
        """Returns all that it printed."""
        match self.words(line):
            case ["export", *pairs]:
                self.env |= dict(pair.split("=", 1) for pair in pairs)
                return ""
            case [*words, ">", name]:
                run = self.start(words).succeeds()
                (self._crawl.folder / name).write_bytes(run.stdout)
                return run.log
            case words:
                run = self.start(words).succeeds()
                return run.log + run.stdout.decode()

    def run_all(self, lines):
        """What each kind of command printed, the last time it ran."""
        return {line.split()[1]: self.run(line) for line in lines}


@pytest.fixture
def reader(crawl, web):
    site = web.site()
    site.robots("User-agent: *\nDisallow: /private/\n")
    site.page("/", "/a", "/b", "/private/")
    site.page("/a")
    site.page("/b")
    return Reader(crawl, site)


def pages_of(site):
    return [site.url(path) for path in ("/", "/a", "/b")]


def urls_in(parquet_file):
    return sorted(pyarrow.parquet.read_table(parquet_file)["url"].to_pylist())


def shell(line, folder):
    require("make")
    inherited = ("PYTHONPATH", "MAKE", "MFLAGS", "ARGS", "PYTEST")  # from the run of this suite
    env = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
    result = subprocess.run(line, shell=True, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def readme_blocks():
    """The quick start, the look at its result, and the other ways to run."""
    start, look, others = (commands(f"```sh\n{block}```") for block in blocks(README, "sh"))
    return start, look, others


def test_the_readme_crawls_with_make_and_looks_at_the_result(reader, tmp_path):
    [make_crawl, _], [_, *looks], _ = readme_blocks()
    # As if installed already, with a pip that can't run. The slow test below really installs.
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/webcrawl").symlink_to(PROGRAMS / "webcrawl")
    for name in ("pyproject.toml", "requirements.txt", ".venv/bin/pip", ".venv/.runtime"):
        (tmp_path / name).touch()

    shell(shlex.join([*reader.words(make_crawl), "ARGS=--delay=0"]), tmp_path)
    printed = reader.run_all(looks)

    Output(tmp_path / "crawl").assert_whole(pages_of(reader.site))
    assert all(list(tmp_path.glob(line.split()[0])) for line in blocks(README, "")[0].splitlines())
    assert re.search(r"pages +3\b", printed["status"])
    assert '<a href="/a">' in printed["get"]
    assert re.search(r"state +done \(saved\)", printed["explain"])
    assert urls_in(tmp_path / "corpus.parquet") == pages_of(reader.site)


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_the_readme_works_in_a_fresh_checkout(reader, tmp_path):
    [make_crawl, make_test], looks, _ = readme_blocks()
    project = copy_project(tmp_path / "project")
    shutil.copy(ROOT / "Makefile", project)
    shutil.copytree(ROOT / "tests", project / "tests", ignore=shutil.ignore_patterns("__pycache__"))

    shell(" && ".join(shlex.join(reader.words(line)) for line in [make_crawl, *looks]), project)
    tested = shell(f"{make_test} ARGS='-n 0 tests/frontier'", project)

    Output(project / "crawl").assert_whole(pages_of(reader.site))
    assert urls_in(project / "corpus.parquet") == pages_of(reader.site)
    assert re.search(r"\d+ passed", tested)


def test_the_readmes_two_spellings_are_one_crawl_that_the_dashboard_shows(reader, scrapy, tmp_path):
    _, _, [ours, scrapys, dashboard] = readme_blocks()
    (tmp_path / "seeds.txt").write_text(reader.site.url("/"))
    reader.run(ours)

    result = scrapy(*reader.words(scrapys)[1:])
    server = reader.start(reader.words(dashboard))
    address = wait_until(lambda: re.search(r"http://\S+/metrics", server.stdout.decode()))[0]

    assert result.returncode == 0, result.stderr
    assert re.search(r"Saved 3 pages .*\(0 pages in this run\)", result.stderr)
    assert sorted(reader.site.paths()) == ["/", "/a", "/b"]
    with urlopen(address, timeout=60) as reply:
        assert b"\nwebcrawl_pages_total 3" in reply.read()


def test_the_first_crawl_prints_what_its_page_shows(reader):
    page = section(RECIPES, "A first crawl")

    def timeless(text):
        text = re.sub(r"(?m)^\d+ pages? \(.*\n", "", text)  # progress, on a slow machine
        text = re.sub(r"\d+ (s[.,]|URLs? left|URLs?:)", "N", text)
        return text.replace(reader.site.origin, "https://example.org").replace(
            reader.site.host, "example.org"
        )

    printed = [timeless(reader.run(line)) for line in commands(page)]

    assert printed == [timeless(block) for block in blocks(page, "text")] != []


def list_domains(web, folder):
    """Two sites, in a table with other columns. Returns the seeds and all the pages."""
    sites = [tree(web.site(), 6) for _ in range(2)]
    rows = (f"{rank},{urls[0]}\n" for rank, urls in enumerate(sites, 1))
    (folder / "domains.csv").write_text("rank,website\n" + "".join(rows))
    return [urls[0] for urls in sites], sorted(url for urls in sites for url in urls)


def test_the_corpus_recipe(reader, web, tmp_path):
    seeds, pages = list_domains(web, tmp_path)

    reader.run_all(commands(section(RECIPES, "A corpus from many domains")))

    with (tmp_path / "sites.csv").open() as file:
        verdicts = {row["site"]: row["verdict"] for row in csv.DictReader(file)}
    assert verdicts == dict.fromkeys(map(host_of, seeds), "complete")
    assert urls_in(tmp_path / "corpus/data") == pages


def test_the_backup_recipe(reader, tmp_path):
    site = reader.site
    site.page("/a", "/report.pdf", head='<link rel="stylesheet" href="/site.css">')
    site.serve("/site.css", Reply("p { margin: 0 }", content_type="text/css"))
    site.serve("/report.pdf", Reply(b"%PDF-1.4\n", content_type="application/pdf"))
    reader.swaps["2026-05-01"] = "2000-01-01"

    printed = reader.run_all(commands(section(RECIPES, "A site backup")))

    output = Output(tmp_path / "backup")
    bodies = sorted(record.url for record in output.records("response") if record.status == 200)
    assert bodies == [*pages_of(site), *map(site.url, ["/report.pdf", "/robots.txt", "/site.css"])]
    assert set(pages_of(site)) <= {record.url for record in output.records("revisit")}
    assert "site.wacz, listing" in printed["export"]
    assert site.url("/private/") in printed["list"]
    assert re.search(r"robots +4 ", printed["sites"])
    assert site.url("/a") in printed["changes"]
    assert '<a href="/a">' in (tmp_path / "home.html").read_text()


@pytest.mark.slow
def test_the_fleet_recipe(reader, web, s3, tmp_path):
    redis, install, *exports, first, other, status, sites, export = commands(
        section(RECIPES, "A fleet")
    )
    _, pages = list_domains(web, tmp_path)
    host, bucket = new_host(), s3.new_url()
    port = free_port(host)
    reader.env = s3.env | {"PASSWORD": "for the test"}
    reader.env |= {"KEY": s3.env["AWS_ACCESS_KEY_ID"], "SECRET": s3.env["AWS_SECRET_ACCESS_KEY"]}
    reader.swaps |= {
        "redis-server": f"{require('redis-server')} --port {port} --dir {tmp_path}",
        "--bind 10.0.0.1": f"--bind {host}",
        "redis://10.0.0.1": f"redis://{host}:{port}",
        "http://10.0.0.1:8333": s3.endpoint,
        "s3://crawls/first": bucket,
        "--workers auto": "--workers 2",
    }
    assert install == "pip install '.[s3]'"  # the tests' environment has it

    with running(reader.words(redis), host, port):
        reader.run_all(exports)
        logs = reader.run(f"{first} --out one --max-pages 5")
        logs += reader.run(f"{other} --out two --max-pages none")
        for folder in ("one", "two"):  # so that only the bucket has the files
            shutil.rmtree(tmp_path / folder)
        printed = reader.run_all([status, sites, export])

    assert "appendfsync" not in logs
    assert re.search(r"pages +12\b", printed["status"])
    assert printed["sites"].count(" complete ") == 2
    assert urls_in(tmp_path / "corpus.parquet") == pages
    s3.download(bucket, tmp_path / "bucket").assert_whole(pages)
