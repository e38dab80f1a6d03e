"""`ParsedPage`: a response that has been read, on its way through the pipelines to the writer."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from webcrawl.archive.documents import new_document
from webcrawl.archive.warc import iso_date
from webcrawl.archive.writer import LargeCapture
from webcrawl.extract.duplicates import ContentEntry, Match
from webcrawl.extract.page import Page
from webcrawl.extract.wanted import Use
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.records import UrlRecord
from webcrawl.model.rendered import Conversion
from webcrawl.options import Options
from webcrawl.policy.optouts import opt_out_signals
from webcrawl.policy.robots import product_token
from webcrawl.policy.urls import origin_of

_Metas = list[tuple[str, str]]


@dataclass(slots=True)
class ParsedPage:
    """What extraction found, and what the crawl has decided about it. Nothing is written yet."""

    request: CrawlRequest
    record: UrlRecord
    response: Exchange
    use: Use
    content: Page
    rendered: Conversion | None
    entry: ContentEntry  # for the content-seen index; it has no text unless the text is kept
    text_hash: str
    opt_outs: tuple[str, ...]
    is_withheld: bool  # its text, for those opt-outs
    is_noindex: bool
    is_left_out: bool  # of the text, since noindex is honoured
    # Against its last visit.
    is_same_body: bool = False
    has_changed: bool = False
    keeps_its_text: bool = False  # the document that it gave then still stands
    # Against other pages.
    match: Match | None = None
    displaced: Match | None = None  # a variant that came first, and gives its document up
    is_nofollow_filter: bool = False  # linked with nofollow, and names a plainer canonical URL
    twins_seen: Collection[str] = ()  # the families of the kept pages that it was compared with
    was_compared: bool = False
    all_links: list[str] | None = None  # once those met lately have left the content's
    large: LargeCapture | None = None  # its record, if that was written ahead
    document: dict[str, Any] = field(default_factory=dict)  # as the spider yielded it

    def new_document(self) -> dict[str, Any]:
        """Empty if the page has no new text to keep."""
        if self.entry.text and not self.keeps_its_text:
            fetched_at, is_cut = iso_date(self.response.started), bool(self.response.cut)
            self.document = new_document(
                self.record, self.content, fetched_at, self.opt_outs, truncated=is_cut
            )
        return self.document


def opt_outs_of(request: CrawlRequest, metas: _Metas, options: Options) -> tuple[str, ...]:
    """The refusals of AI training in a page's robots.txt, tdmrep.json, headers and meta tags."""
    rules = request.host.rules.get(origin := origin_of(request.url))
    signals = opt_out_signals(
        request.url,
        robots_lines=request.host.robots(origin).other_lines if rules else [],
        tdmrep=(rules and rules.tdmrep) or [],
        headers=request.response.headers if request.response else [],
        metas=metas,
        agent=product_token(options.user_agent),
    )
    return tuple(signals)
