"""The item pipeline that writes each page: its WARC records, its text and its links."""

from typing import Any

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from webcrawl.components.engine import source_of_item
from webcrawl.components.lifecycle import Component
from webcrawl.components.scheduler import dupefilter_of
from webcrawl.components.tracking import tracking_of
from webcrawl.policy.urls import document_id
from webcrawl.processing.following import followed
from webcrawl.processing.page import ParsedPage
from webcrawl.processing.writer import Document


class ArchivePipeline(Component):
    """Runs last, so other pipelines may change a document in any way, or drop it.

    A page that gives no item, such as a duplicate or an image, is written when its request ends.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.lifecycle.on_page_end = self.write

    def process_item(self, item: Any) -> Any:
        source = source_of_item.get(None)  # the item as the spider yielded it, and its request
        page = tracking_of(source.request).page if source else None
        if source and page and page.document and ItemAdapter.is_item(item):
            document = item if isinstance(item, dict) else ItemAdapter(item).asdict()
            # A subclass of the spider may also yield items of its own, which are not the page's.
            ids = source.id, document.get("id")
            if source.item is page.document or document_id(page.record.url) in ids:
                self.write(page, document if document.get("text") else None)
                if self.crawler.engine.scraper.itemproc.middlewares[-1] is self:
                    self.lifecycle.feeds.export_early(item, self.crawler.spider)
        return item

    def write(self, page: ParsedPage, document: Document | None = None) -> None:
        """Nothing here awaits, so a commit holds all of a page or none of it."""
        if page.request.has_outcome or not (worker := self.runner.worker_of(page.request)):
            return
        try:
            worker.frontier.url_filter.votes.note_links(page.record.host, followed(page.content))
            dupefilter_of(self.crawler).drop_seen_links(page)
            worker.processor.writer.write(page, document)
        except Exception as error:  # the transaction may hold half a page, so it must be dropped
            worker.fail(error)
