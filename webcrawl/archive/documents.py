"""A document: one page's text with its description, as a line of a text shard."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from webcrawl.extract.page import Page
from webcrawl.model.records import UrlRecord
from webcrawl.policy.urls import document_id, site_of

# Legal in JSON, but Python's splitlines() and some readers take them for line ends.
_LINE_BREAKS = {chr(code).encode(): b"\\u%04x" % code for code in (0x85, 0x2028, 0x2029)}


def new_document(
    record: UrlRecord, page: Page, fetched_at: str, opt_outs: Sequence[str], *, truncated: bool
) -> dict[str, Any]:
    """`warc` is filled in when the page is written."""
    return {
        "id": document_id(record.url),
        "url": record.url,
        **page.fields,
        "site": site_of(record.host),
        "depth": record.depth,
        "fetched_at": fetched_at,
        "opt_outs": list(opt_outs),
        "truncated": truncated or page.is_partial,
        "warc": None,
    }


def document_line(document: Mapping[str, Any]) -> bytes:
    line = orjson.dumps(document, default=str, option=orjson.OPT_APPEND_NEWLINE)
    for character, escape in _LINE_BREAKS.items():
        if character[-1] in line:  # one byte is far quicker to seek
            line = line.replace(character, escape)
    return line
