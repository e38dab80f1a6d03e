"""The steps from a downloaded response to the archive and the text.

    judge.py          a challenge, a ban or a wall stops here, or else after extraction
    revalidation.py   a known page that answers "unchanged" stops here
    decoding.py       undo the content encoding, and find the media type
    sitemaps.py       a sitemap gives only URLs, and stops here
    extraction.py     links and main text, perhaps after rendering.py has run the page's scripts
    content_seen.py   is this a copy of another page?
    variants.py       learn from that which of the host's URLs are variants
    writer.py         archive the response, write its text, enqueue its links, record its outcome

Scrapy's middleware, spider, dupefilter and pipeline each call their own step.
"""

import asyncio
from functools import partial

from webcrawl.archive.warc import digest_of, digest_of_pieces
from webcrawl.crawl.network import Network
from webcrawl.crawl.tasks import BackgroundTasks
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.media import HTML_TYPES, PDF
from webcrawl.extract.page import Needs, Page
from webcrawl.extract.wanted import Use, use_of
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.rendered import Conversion
from webcrawl.model.signs import Judgement
from webcrawl.policy.directives import robots_directives
from webcrawl.policy.judging import forward_of, judge, short_words
from webcrawl.policy.redirects import refresh_header
from webcrawl.policy.referers import stricter_policy
from webcrawl.policy.robots import product_token
from webcrawl.processing.content_seen import ContentSeen
from webcrawl.processing.controls import Controls
from webcrawl.processing.extraction import Extraction
from webcrawl.processing.following import mark_as_nofollow
from webcrawl.processing.judge import FOR_ANY_URL, Judge, reply_to
from webcrawl.processing.landing import adopt_if_landing_page
from webcrawl.processing.page import ParsedPage, opt_outs_of
from webcrawl.processing.rendering import Rendering
from webcrawl.processing.revalidation import Revalidation
from webcrawl.processing.sitemaps import SitemapReader
from webcrawl.processing.variants import VariantLearner
from webcrawl.processing.writer import PageWriter


class Processor:
    """One worker's parts for those steps, and `read`, which is the spider's."""

    def __init__(
        self,
        transaction: Transaction,
        tasks: BackgroundTasks,
        network: Network,
        frontier: Frontier,
        extraction: Extraction,
    ) -> None:
        self._crawl, self._frontier = transaction.crawl, frontier
        self._extraction = extraction
        self.sitemaps = SitemapReader(transaction, frontier)
        self._rendering = Rendering(transaction, network, frontier)
        self._controls = Controls(self._crawl, frontier, extraction)
        self.judge = Judge(transaction, frontier, self._controls)
        frontier.robots.examine = self.judge.examine_rules
        self.content_seen = ContentSeen(transaction, tasks, frontier.requeuer)
        self.variants = VariantLearner(transaction, tasks, frontier)
        self.revalidation = Revalidation(transaction, frontier)
        self.writer = PageWriter(transaction, frontier, self.content_seen)

    async def read(self, request: CrawlRequest) -> ParsedPage | None:
        """None for a sitemap, and for a reply that is not the page. Raises Unreadable."""
        record, response, options = request.record, request.response, self._crawl.options
        assert record and response
        if record.kind is Kind.SITEMAP:
            await self.sitemaps.read(request, record)
            return None
        use = use_of(record, request.media_type, options)
        content, rendered, judgement = await self._extract(request, record, response, use)
        if request.has_outcome:
            return None
        agent = product_token(options.user_agent)
        directives = robots_directives(response.headers, content.metas, agent)
        if options.assets:
            record.meta.referrer_policy = stricter_policy(response.headers, content.metas)
        self.variants.follow_canonical(request, content)
        if "nofollow" in directives:
            mark_as_nofollow(content)
        if judgement:
            self.writer.write_non_page(request, content, judgement)
            return None
        await adopt_if_landing_page(request, self._frontier, self._controls)
        if record.kind is Kind.PAGE:
            self.sitemaps.guess(request, record)

        opt_outs = opt_outs_of(request, content.metas, options) if use is Use.PAGE else ()
        is_withheld = bool(opt_outs) and options.opt_outs == "honour"
        whole = ContentEntry.of(request.url, await _payload_digest(response), content)
        is_noindex = use is Use.PAGE and "noindex" in directives
        is_left_out = is_noindex and options.noindex == "honour"
        keeps_text = use is Use.PAGE and options.text and not (is_withheld or is_left_out)
        entry = whole if keeps_text else whole.without_text()
        text_hash = whole.text if options.text and use is Use.PAGE else ""
        found = content, rendered, entry, text_hash, opt_outs, is_withheld, is_noindex, is_left_out
        page = ParsedPage(request, record, response, use, *found)
        _compare_with_last_visit(page)
        return page

    async def _extract(
        self, request: CrawlRequest, record: UrlRecord, response: Exchange, use: Use
    ) -> tuple[Page, Conversion | None, Judgement | None]:
        """The content, the HTML that it came from if a browser made it, and any judgement."""
        options, is_style = self._crawl.options, request.media_type == "text/css"
        if use is Use.ASSET and not is_style:
            return Page(), None, None
        if response.large_body and request.media_type == PDF:
            unread = Page(without_text=Reason.LARGE_PDF)
            return unread, None, await self.judge.examine(request, unread)
        keeps_text = options.text and use is Use.PAGE
        has_assets = options.assets and (use is Use.PAGE or is_style)
        takes_images = any(accepted.startswith(("image/", "*/")) for accepted in options.accept)
        is_html = request.media_type in HTML_TYPES
        needs = Needs(
            text=keeps_text or (is_html and request.host.patterns.wants_sample(request.url)),
            description=keeps_text,
            images=takes_images and not has_assets,  # as assets, no budget or rule drops them
            pdfs=options.accepts(PDF),
            assets=has_assets,
            routes=options.render != "never",
            style=TextStyle(markdown=options.markdown),
            signs=short_words(bool(record.meta.chain)),
        )
        extract = partial(self._extraction.run, request.host, record, record.url, needs)
        content = await extract(request.body, response.content_type, request.media_type)
        if target := refresh_header(response):
            content.refresh, content.links = target, [*content.links, target]
        # The plain page is judged first, so the browser never runs a challenge.
        judgement = await self.judge.examine(request, content)
        # An application's shell is also what its host gives for any URL.
        may_be_shell = judgement is FOR_ANY_URL and content.signs and content.signs.has_script
        is_final = judgement and judgement.reason is not Reason.NEEDS_RENDERING and not may_be_shell
        if request.has_outcome or is_final or use is Use.ASSET:
            return content, None, judgement
        is_exempt = self.judge.is_exempt(record, response)
        if not is_exempt and (forward := forward_of(reply_to(record, response, content.signs))):
            self._frontier.redirect(request, response, forward)
            return content, None, judgement
        shown, rendered = await self._rendering.apply(request, response, content, extract)
        if not rendered or (may_be_shell and _say_the_same(shown, content)):
            return shown, None, judgement
        judgement = None if is_exempt else judge(reply_to(record, response, shown.signs))
        is_empty = judgement and judgement.reason is Reason.NEEDS_RENDERING
        if is_empty and not record.meta.document:  # then that is all there is to the page
            judgement = None
        return shown, rendered, judgement


def _say_the_same(one: Page, other: Page) -> bool:
    if one.was_read_for_text:
        return one.text == other.text
    return bool(one.signs and other.signs and one.signs.gist == other.signs.gist)


async def _payload_digest(response: Exchange) -> str:
    if response.large_body:
        return await asyncio.to_thread(digest_of_pieces, response.large_body.pieces())
    return digest_of(response.body)


def _compare_with_last_visit(page: ParsedPage) -> None:
    """What counts as a change is the main text, or the body if there is no text to go by."""
    meta = page.record.meta
    if meta.visits:
        page.is_same_body = page.entry.body == meta.visits.body.digest
        is_same_text = bool(page.text_hash) and page.text_hash == meta.visits.text_hash
        page.has_changed = not is_same_text and not (page.is_same_body and not page.rendered)
        is_as_before = page.opt_outs == meta.opt_outs and not page.has_changed
        is_wanted = not (page.is_withheld or page.is_left_out)
        page.keeps_its_text = meta.document is not None and is_as_before and is_wanted
