"""Under `all_replies`: archiving the errors and sitemaps that queued URLs give."""

from webcrawl.archive.warc import digest_of
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.media import declared_type
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind

_ENDED = (State.DONE, State.DEAD, State.REFUSED)


def archive_other_reply(transaction: Transaction, request: CrawlRequest) -> None:
    """Call it once the URL has its outcome. An error that will be retried is left out."""
    record, response = request.record, request.response
    if not (transaction.crawl.options.all_replies and record and response):
        return
    is_sitemap = record.kind is Kind.SITEMAP and record.reason in (
        Reason.SITEMAP,
        Reason.REDIRECTED,
    )
    if record.state not in _ENDED or not (is_sitemap or response.status >= 400):
        return
    # A replay shows the newest capture, and a failing server has not taken its page away.
    has_good_version = any(capture.status < 400 for capture in record.meta.captures)
    if has_good_version and not is_sitemap and record.reason is not Reason.NOT_FOUND:
        return
    digest = digest_of(response.body)
    if not (record.is_spider_request or record.meta.has_just_archived(response.status, digest)):
        media_type = request.media_type or declared_type(response.content_type)
        transaction.add_capture(record, response, digest, media_type)
