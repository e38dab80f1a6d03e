"""The item pipeline that writes the archive and the text."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from webcrawl.components.bridge import Bridge


class ArchivePipeline:
    """Writes a page's WARC records and its document in one step, so that a commit has both.

    It runs last: other pipelines may change a document or drop it. A page that has no document,
    or has lost it, is archived when its request ends.
    """

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Bridge.of(crawler))

    def process_item(self, item: Any) -> Any:
        if not ItemAdapter.is_item(item):
            return item
        document = item if isinstance(item, dict) else ItemAdapter(item).asdict()
        if trip := self._bridge.documents.get(str(document.get("id"))):
            trip.keep(document if document.get("text") else None)
        return item
