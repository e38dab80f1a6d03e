"""The item pipeline that writes the archive and the text."""

from typing import Any

from itemadapter import ItemAdapter

from webcrawl.components.engine import source_of_item
from webcrawl.components.lifecycle import Component
from webcrawl.components.messages import page_of
from webcrawl.policy.urls import document_id


class ArchivePipeline(Component):
    """Writes a page's WARC records, document and links in one step, so that a commit has them all.

    It runs last, and other pipelines may change a document in any way or drop it. A page that has
    no document, or has lost it, is written when its request ends.
    """

    def process_item(self, item: Any) -> Any:
        source = source_of_item.get(None)
        page = page_of(source.request) if source else None
        if not (source and page and page.document and ItemAdapter.is_item(item)):
            return item
        # A subclass of the spider may yield other items too, or a copy of the document.
        if source.item is page.document or source.id == document_id(page.record.url):
            document = item if isinstance(item, dict) else ItemAdapter(item).asdict()
            if worker := self.runner.worker_of(page.request):
                worker.write_page(page, document if document.get("text") else None)
        return item
