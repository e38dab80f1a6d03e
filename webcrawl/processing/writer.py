"""Writing a page: its links, its WARC records, its text and its outcome, all in one commit."""

from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from webcrawl.archive.documents import document_line
from webcrawl.archive.warc import Earlier, digest_of, iso_date
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.media import declared_type
from webcrawl.extract.page import Page
from webcrawl.extract.wanted import Use
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.outcomes import Outcome, withdraw_text
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.revisits import note_visit
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind
from webcrawl.model.signs import Judgement
from webcrawl.model.url_meta import Mark, StoredBody, UrlMeta, Visits
from webcrawl.policy.priority import PLAIN, count_parameters
from webcrawl.policy.scope import is_front_page
from webcrawl.processing.content_index import as_indexed, displace, note_duplicate
from webcrawl.processing.content_seen import ContentSeen
from webcrawl.processing.following import enqueue_links, marks_for
from webcrawl.processing.host_yield import learn_from
from webcrawl.processing.page import ParsedPage
from webcrawl.processing.revalidation import learn_validators

Document = MutableMapping[str, Any]


@dataclass
class PageWriter:
    """The last step for every response. No `write` awaits, so a commit never has half a page."""

    transaction: Transaction
    frontier: Frontier
    content_seen: ContentSeen

    async def prepare(self, page: ParsedPage) -> None:
        """Put a large body on the disk ahead of `write`, which must be quick."""
        if page.response.large_body and page.use is not Use.LINKS and not _earlier_body(page, None):
            write_large, media_type = self.transaction.archive.write_large, page.request.media_type
            page.large = await write_large(page.response, page.entry.body, media_type)

    def write(self, page: ParsedPage, document: Document | None) -> None:
        """`document` is None if the page gave none, or a pipeline dropped it."""
        meta, reason = page.record.meta, self._reason(page, document)
        self._enqueue_links(page)
        if page.use is Use.PAGE:
            self._count(page, document)
        if page.use is not Use.LINKS and not self._was_archived_by_the_browser(page):
            self._archive(page, self._note_visit(page, reason), document)
        self.content_seen.release(page.request)
        meta.cookies = meta.chain = ()  # these served only to get the page
        meta.barren_parent = meta.variant_parent = meta.target = None
        meta.marks, meta.is_check, meta.is_noindex = Mark.NONE, False, page.is_noindex
        meta.is_from_non_page, meta.repeats = False, 0
        meta.sets_cookies = page.request.cookies_set if is_front_page(page.record.url) else ()
        meta.is_suspect = meta.is_bare_domain = False
        partly = "read only up to a parsing limit" if page.content.is_partial else ""
        partly = f"scrolling stopped: {meta.scroll_limit}" if meta.scroll_limit else partly
        outcome = Outcome(State.DONE, reason, "truncated" if page.response.cut else partly)
        self.frontier.record_outcome(page.request, outcome)

    def write_non_page(self, request: CrawlRequest, content: Page, judgement: Judgement) -> None:
        """A site's own error or login page still has its menus, which may lead to real pages.

        Those links are followed one step, since no budget or trap rule would end a chain of them.
        A first shell is archived, as a replay can run its scripts.
        """
        record, response, enqueue = (
            request.record,
            request.response,
            self.frontier.url_filter.enqueue_links,
        )
        assert record and response
        has_own_menus = judgement.reason not in (Reason.PARKED_DOMAIN, Reason.CONSENT_WALL)
        if has_own_menus and not record.meta.is_from_non_page:
            shared = UrlMeta(is_from_non_page=True)
            enqueue(record, content.links, shared=shared, marks=marks_for(record, content))
        if judgement.reason is Reason.NEEDS_RENDERING and not record.meta.visits:
            self.transaction.add_capture(
                record, response, digest_of(response.body), request.media_type
            )
            enqueue(record, content.assets, Kind.ASSET)
        record.meta.cookies, record.meta.target = (), None
        outcome = self.frontier.refusals.outcome_for(request.host, record, judgement)
        self.frontier.record_outcome(request, outcome)

    def write_handled(self, request: CrawlRequest, *, is_for_archive: bool) -> None:
        """For a response or failure that a spider's own callback or errback has dealt with."""
        record, response = request.record, request.response
        assert record
        if failure := request.refusal or request.failure:
            is_refusal = failure.reason in (Reason.ROBOTS, Reason.DROPPED)
            state = State.REFUSED if is_refusal else State.DEAD
            outcome = Outcome(state, failure.reason, failure.detail)
        elif response is None:
            outcome = Outcome(State.REFUSED, Reason.DROPPED)
        else:
            if is_for_archive:
                media_type = declared_type(response.content_type)
                self.transaction.add_capture(record, response, digest_of(response.body), media_type)
            if is_page := response.status < 300:
                self._spend_budgets(request)
            outcome = Outcome(State.DONE, Reason.HANDLED if is_page else Reason.REDIRECTED)
        self.frontier.record_outcome(request, outcome)

    def _reason(self, page: ParsedPage, document: Document | None) -> Reason:
        if page.use is not Use.PAGE:
            return Reason.ASSET if page.use is Use.ASSET else Reason.LINKS_ONLY
        if page.is_withheld:
            return Reason.OPTED_OUT
        if page.is_left_out:
            return Reason.NOINDEX
        if document or page.keeps_its_text:
            return Reason.SAVED
        if page.match:
            return page.match.reason
        return page.content.without_text if self.transaction.crawl.options.text else Reason.TEXT_OFF

    def _was_archived_by_the_browser(self, page: ParsedPage) -> bool:
        """As a script is that both a rendered page and a plain one use."""
        is_new_asset = page.use is Use.ASSET and not (page.record.meta.captures or page.large)
        if not is_new_asset or self.transaction.crawl.options.render == "never":
            return False
        return self.frontier.unqueued.holds(page.response, page.entry.body)

    def _enqueue_links(self, page: ParsedPage) -> None:
        options = self.transaction.crawl.options
        pattern = learn_from(page, options)
        self.transaction.save_host(page.request.host)
        if page.content.refresh:
            self.frontier.redirects.follow_refresh(page.record, page.content.refresh)
        enqueue_links(self.frontier.url_filter, page, pattern, options)
        queue, links = page.request.host.urls, page.content.links
        if queue and queue[0].priority > PLAIN and not all(map(count_parameters, links)):
            self.transaction.commit_soon()  # so that plain links pass those that are to wait

    def _count(self, page: ParsedPage, document: Document | None) -> None:
        stats, meta = self.transaction.batch.stats, page.record.meta
        if meta.visits:
            stats["changed" if page.has_changed else "unchanged"] += 1
        else:
            self._spend_budgets(page.request)
        stats["documents"] += bool(document)
        stats.update(f"opt_out {signal}" for signal in page.opt_outs if signal not in meta.opt_outs)
        meta.opt_outs = page.opt_outs

    def _spend_budgets(self, request: CrawlRequest) -> None:
        self.transaction.batch.spent.update(request.page_quotas)
        self.transaction.batch.stats["pages"] += 1
        request.page_quotas = ()

    def _note_visit(self, page: ParsedPage, reason: Reason) -> Visits:
        now = self.transaction.crawl.now()
        visits = note_visit(page.request.host, page.record, now, has_changed=page.has_changed)
        learn_validators(page, visits)
        visits.reason = reason
        if page.text_hash:
            visits.text_hash, visits.quality = page.text_hash, page.content.about["quality"]
        if not page.is_withheld:
            visits.was_kept = True
            if visits.gone:
                visits.gone, visits.changed = None, visits.last
        if not page.keeps_its_text:
            withdraw_text(self.transaction, page.record)
        return visits

    def _archive(self, page: ParsedPage, visits: Visits, document: Document | None) -> None:
        """A body that the archive already holds is written as a revisit record."""
        transaction, record, entry, match = self.transaction, page.record, page.entry, page.match
        earlier, media_type = _earlier_body(page, document), page.request.media_type
        record.meta.duplicate_of = None
        if match:
            note_duplicate(transaction.batch, record, match.original)
        location, record_id = transaction.add_capture(
            record, page.response, entry.body, media_type, earlier, page.rendered, page.large
        )
        holder = earlier or Earlier(record.url, iso_date(page.response.started), record_id)
        visits.body = StoredBody(entry.body, *holder[:3])
        if document:
            record.meta.document, document["warc"] = location, asdict(location)
            transaction.archive.add_line(document_line(document))
            if page.displaced:
                displace(transaction, page.displaced, entry)
        if page.was_compared and not earlier:
            entry = entry if document else entry.without_text()
            entry = entry._replace(date=holder.date, record_id=holder.record_id)
            transaction.batch.indexed.append(as_indexed(entry))


def _earlier_body(page: ParsedPage, document: Document | None) -> Earlier | None:
    """The record that holds the page's body already, if there is one."""
    match, visits = page.match, page.record.meta.visits
    if match and match.reason is Reason.SAME_BODY:
        return Earlier(match.original.url, match.original.date, match.original.record_id)
    if visits and page.is_same_body and not document and not page.rendered:
        return Earlier(*visits.body[1:])
    return None
