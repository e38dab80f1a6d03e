"""The Python manual, from Debian's python3.11-doc."""

import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from fastwarc.warc import ArchiveIterator, WarcRecordType

from tests.support.web import Reply

MANUAL = Path("/usr/share/doc/python3.11/html")
_HREF = re.compile(r'<a\s[^>]*?href="([^"#]+)')


def reachable_pages():
    """A second opinion, which is simple because Sphinx writes regular markup."""
    found, to_read = {"/index.html"}, ["/index.html"]
    while to_read:
        path = to_read.pop()
        for href in set(_HREF.findall((MANUAL / path[1:]).read_text())):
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
