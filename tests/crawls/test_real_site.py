"""The Python manual, from Debian's python3.11-doc."""

import os
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

import pytest
from fastwarc.warc import ArchiveIterator, WarcRecordType

from tests.support.web import Reply

MANUAL = Path("/usr/share/doc/python3.11/html")


class Anchors(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        if tag == "a" and (href := dict(attributes).get("href")):
            self.found.add(urldefrag(href.strip()).url)


def reachable_pages():
    """By the standard library, as a second opinion."""
    found, to_read = {"/index.html"}, ["/index.html"]
    while to_read:
        path = to_read.pop()
        for href in Anchors((MANUAL / path[1:]).read_text()).found:
            target = urljoin(path, href)
            is_page = target.endswith(".html") and not urlsplit(target).netloc
            if is_page and target not in found and (MANUAL / target[1:]).is_file():
                found.add(target)
                to_read.append(target)
    return found


def test_every_reachable_page_is_fetched_once_and_archived_byte_for_byte(web, crawl):
    if not MANUAL.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the package python3.11-doc")

    def serve(hit):
        file = MANUAL / hit.path[1:]
        if not file.is_file():
            return Reply(status=404)
        return Reply(
            file.read_bytes(), content_type="text/html" if file.suffix == ".html" else None
        )

    site = web.site()
    site.fallback = serve

    run = crawl.start(site.url("/index.html"))
    expected = reachable_pages()
    output = run.succeeds(200).output

    assert max(Counter(site.paths()).values()) == 1
    assert output.paths() == sorted(expected)
    for record in output.records("response"):
        assert record.body == (MANUAL / urlsplit(record.url).path[1:]).read_bytes()
    [path] = output.files("warc/*.warc.gz")
    with path.open("rb") as file:
        assert all(r.verify_block_digest() for r in ArchiveIterator(file, parse_http=False))
    with path.open("rb") as file:
        replies = ArchiveIterator(file, record_types=WarcRecordType.response)
        assert all(reply.verify_payload_digest() for reply in replies)
    assert len(output.documents()) >= 0.99 * len(expected)
