"""Scrapy's dupefilter, with both of Mercator's tests: has this URL been seen, and this content?

The seen set of URLs is the store's unique key, so it holds across workers and crashes. Recent
repeats, which are most of a page's links, are dropped here and cost the store nothing.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from scrapy import Request
from scrapy.dupefilters import BaseDupeFilter

from webcrawl.components.lifecycle import Component
from webcrawl.extract.wanted import Use
from webcrawl.frontier.recent import RecentUrls
from webcrawl.processing.page import ParsedPage
from webcrawl.worker.worker import Worker


class DupeFilter(Component, BaseDupeFilter):
    """Called by the scheduler, the pipeline and the spider, in the order of these methods."""

    _worker = ""  # whose caches these are; the next worker must meet each URL again
    _recent: defaultdict[Hashable, RecentUrls]

    def request_seen(self, request: Request) -> bool:
        """For a spider's own request."""
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request).hex()
        worker = self.runner.worker
        return bool(worker and not self._unseen(worker.name, "requests", [fingerprint]))

    def drop_seen_links(self, page: ParsedPage) -> None:
        # A URL that was refused may be welcome higher up, by an unmarked link, or as an asset.
        max_depth, content = self.runner.crawl.options.max_depth, page.content
        is_too_deep = max_depth is not None and page.record.depth >= max_depth
        worker, links = page.request.worker, content.links
        if content.marks:
            links = [
                f"{url} {content.marks[url]}" if url in content.marks else url for url in links
            ]
        unseen = self._unseen(worker, ("links", is_too_deep), links)
        page.all_links = content.links
        content.links = [link.partition(" ")[0] for link in unseen]
        content.assets = self._unseen(worker, "assets", content.assets)

    async def content_seen(self, worker: Worker, page: ParsedPage) -> bool:
        """Whether the page copies a kept one, or is a view of one."""
        if page.use is not Use.LINKS and page.response.body and not page.keeps_its_text:
            await worker.processor.content_seen.compare(page)
        return page.match is not None

    def _unseen(self, worker: str, sort: Hashable, urls: Iterable[str]) -> list[str]:
        if worker != self._worker:
            self._worker, self._recent = worker, defaultdict(RecentUrls)
        return self._recent[sort].unseen(urls)
