"""The CPU time of each stage beside its floor: python -m benchmarks.stages

A floor is the one step that the stage cannot do without, by the fastest means we know.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from hashlib import sha1
from pathlib import Path

import pycld2
import turbohtml

from benchmarks.made_up_web import address, reply, serving
from benchmarks.webs import Web, made_up, real
from webcrawl.archive import cdxj, warc
from webcrawl.archive.documents import document_line
from webcrawl.extract.declarations import Declarations
from webcrawl.extract.facts import declared_facts
from webcrawl.extract.html import parse_html
from webcrawl.extract.language import identify_language
from webcrawl.extract.links import page_links
from webcrawl.extract.maintext import main_text
from webcrawl.extract.quality import quality_signals
from webcrawl.extract.similarity import shingles_of, sketch_of
from webcrawl.model.http import Exchange
from webcrawl.model.url_meta import Location

_ROUNDS, _BURST, _REQUESTS = 3, 50, 4000
_LABEL = "text/html; charset=utf-8"


def archive(url: str, body: bytes) -> None:
    exchange = Exchange(url, 200, [], body, request_head=b"GET /", response_head=reply(b""))
    digest, ids = warc.digest_of(body), warc.RecordIds(warc.new_record_id(), warc.new_record_id())
    warc.request_record(exchange, ids)
    warc.response_record(exchange, ids, digest, "text/html")
    cdxj.IndexLine.of(exchange, "text/html", digest, Location("file", 0, 0)).encode()


def page_stages(web: Web) -> dict[str, list[float]]:
    """Seconds for a page: each stage's, then its floor's."""
    seconds = defaultdict(lambda: [0.0, 0.0])
    places = [(host, page) for host in range(web.hosts) for page in range(5)]

    def compare(name: str, inputs: list, stage, floor) -> list:
        for column, work in ((1, floor), (0, stage)):  # a stage may change its input
            started = time.process_time()
            results = [work(each) for each in inputs]
            seconds[name][column] += (time.process_time() - started) / len(places)
        return results

    for first in range(0, len(places), _BURST):
        url, bodies = web.url(0, 0, 80), [web.page(*at, 80) for at in places[first:][:_BURST]]
        trees = compare(
            "Decode and parse",
            bodies,
            lambda body: parse_html(body, _LABEL),
            lambda body: turbohtml.parse(body, encoding="utf-8", positions=False),
        )
        compare(
            "Links and declared facts",
            trees,
            lambda tree, url=url: (
                page_links(tree, url, images=False, assets=False),
                declared_facts(Declarations(tree), url),
            ),
            lambda tree: [link.attr("href") for link in tree.iter_elements("a")],
        )
        texts = compare(
            "Main text", trees, lambda tree: main_text(tree).text, lambda tree: tree.main_text()
        )
        compare(
            "Language",
            texts,
            identify_language,
            lambda text: pycld2.detect(text[-1200:].encode("ascii", "ignore"), isPlainText=True),
        )
        compare(
            "Quality and near-duplicates",
            texts,
            lambda text: (quality_signals(text, 0, found := shingles_of(text)), sketch_of(found)),
            str.split,
        )
        compare(
            "WARC records and index",
            bodies,
            lambda body, url=url: archive(url, body),
            lambda body: (warc.gzip_member(body), sha1(body), sha1(body)),
        )
        compare(
            "Text shard",
            texts,
            lambda text: warc.gzip_member(document_line({"text": text})),
            lambda text: warc.gzip_member(text.encode()),
        )
    return seconds


def cpu_of(command: list[str], seeds: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "seeds.txt").write_text("\n".join(seeds))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True
        )
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def request_stages(port: int) -> dict[str, list[float]]:
    """From crawls of one and of many tiny pages, beside those of a spider that only fetches."""
    ours = ["webcrawl", "crawl", "seeds.txt", "--delay=0", "--delay-factor=0", "--text=off"]
    bare = ["scrapy", "runspider", str(Path(__file__).parent / "peers/bare_spider.py")]
    bare += ["-a", "seeds=seeds.txt", "-s", "ASYNCIO_EVENT_LOOP=uvloop.Loop"]
    seeds = [f"http://{address(number % 100)}:{port}/{number}" for number in range(_REQUESTS)]
    starts = [cpu_of(command, seeds[:1]) for command in (ours, bare)]
    wholes = [cpu_of(command, seeds) for command in (ours, bare)]
    each = [(whole - start) / _REQUESTS for whole, start in zip(wholes, starts, strict=True)]
    return {"Fetching, frontier and store": each, "Start-up, once": starts}


def tiny_page(host: int, path: str, port: int) -> tuple[float, bytes]:
    return 0, reply(f"<p>{path}".encode()) if path[1:].isdecimal() else reply(b"", 404)


def show(title: str, rounds: list[dict[str, list[float]]]) -> None:
    print(f"{title:32}{'ms':>8}{'floor':>8}")
    for name in rounds[0]:
        medians = (statistics.median(each) for each in zip(*(r[name] for r in rounds), strict=True))
        print(f"  {name:30}" + "".join(f"{1000 * median:8.2f}" for median in medians))


def main() -> None:
    for web in (made_up, real):
        show(web.__name__, [page_stages(web()) for _ in range(_ROUNDS)])
    with serving(list(range(100)), tiny_page) as (port, _):
        show("tiny", [request_stages(port) for _ in range(_ROUNDS)])


if __name__ == "__main__":
    main()
