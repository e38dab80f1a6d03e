"""Checking a known page cheaply: by a conditional request, or by HEAD first."""

from dataclasses import dataclass

from webcrawl.archive.warc import Earlier
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.revisits import note_visit
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import Visits
from webcrawl.policy.validators import Check, choose_check, note_body, note_unchanged, validators_of
from webcrawl.processing.content_index import still_has_text
from webcrawl.processing.page import ParsedPage, opt_outs_of


@dataclass
class Revalidation:
    """Chooses the check for a revisit, and deals with a response that has no body to read."""

    transaction: Transaction
    frontier: Frontier

    def choose_check(self, host: HostQueue, record: UrlRecord) -> Check:
        """A page whose outcome can change while its body stays the same is fetched in full."""
        meta, visits, crawl = record.meta, record.meta.visits, self.transaction.crawl
        if not (visits and visits.validators) or record.is_spider_request:
            return Check.FULL
        if visits.gone or meta.unconditional or meta.opt_outs or meta.render or meta.uses:
            return Check.FULL
        if visits.reason is Reason.TEXT_OFF and crawl.options.text and not meta.document:
            return Check.FULL
        if visits.reason is Reason.NOINDEX and crawl.options.noindex == "ignore":
            return Check.FULL
        original = meta.duplicate_of
        if original and not still_has_text(crawl, original, visits.original_text_hash):
            return Check.FULL
        return choose_check(host.stats.validators, visits.trusted, record.key)

    def checked(self, request: CrawlRequest, record: UrlRecord, response: Exchange) -> None:
        """After a 304 or a HEAD: record the page as unchanged, or have it fetched in full."""
        transaction, host, visits = self.transaction, request.host, record.meta.visits
        assert visits
        crawl, status = transaction.crawl, response.status
        is_same = status == 304 or (status == 200 and validators_of(response) == visits.validators)
        if not is_same or opt_outs_of(request, [], crawl.options):
            record.meta.unconditional = "after HEAD" if request.check is Check.HEAD else "yes"
            request.has_outcome = True
            host.urls.appendleft(record)
            return
        note_unchanged(host.stats.validators, request.check, status)
        visits.trusted += 1
        earlier = Earlier(*visits.body[1:], is_trusted=True)
        transaction.add_capture(record, response, visits.body.digest, "", earlier)
        note_visit(host, record, crawl.now(), has_changed=False)
        transaction.batch.stats["unchanged"] += 1
        reason = Reason.SAVED if record.meta.document else visits.reason
        self.frontier.record_outcome(request, Outcome(State.DONE, reason))


def learn_validators(page: ParsedPage, visits: Visits) -> None:
    """From a response with a body: keep its validators, and learn whether the last were true."""
    validators = validators_of(page.response)
    if visits.validators:
        stats, check = page.request.host.stats.validators, page.request.check
        check = Check.HEAD if page.record.meta.unconditional == "after HEAD" else check
        # With no text to go by, a clock in the page would make any validator a liar.
        changed = page.has_changed and bool(page.entry.text) and not page.rendered
        note_body(stats, check, same_validators=validators == visits.validators, changed=changed)
        if visits.trusted and check is Check.FULL:
            stats.since_audit = 0
    visits.trusted, visits.validators = 0, {} if page.response.cut else validators
