"""Sorting a reply: a failure, a redirect, something unwanted, or something to read."""

from dataclasses import replace

from webcrawl.archive.warc import digest_of
from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress, peek
from webcrawl.extract.media import FTP_LISTING, HTML_TYPES, SNIFFED_BYTES, declared_type, media_type
from webcrawl.extract.sitemaps import looks_like_sitemap
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.priority import priority_of
from webcrawl.policy.retry import Blame, blame_for, status_failure
from webcrawl.policy.urls import origin_of
from webcrawl.worker.captures import archive_capture
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.checks import Checks
from webcrawl.worker.intake.admission import judge
from webcrawl.worker.intake.redirects import Redirects, seed_behind
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.outbound.failures import Failures
from webcrawl.worker.outbound.wanted import is_wanted


class Replies:
    def __init__(
        self, crawl: Crawl, ledger: Ledger, failures: Failures, redirects: Redirects, checks: Checks
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._failures = failures
        self._redirects = redirects
        self._checks = checks

    def sort(self, job: Job, record: UrlRecord, result: Exchange | FetchFailed) -> None:
        """Settle the job, or leave it with a body to read."""
        try:
            exchange = self._whole_or_last(record, result)
            health = job.host.health_of(origin_of(job.url))
            failure = status_failure(exchange.status)
            if not failure or blame_for(failure) is Blame.FINAL:
                health.recover()
            if self._checks.answers(job, record, exchange):
                return
            if failure:
                raise FetchFailed(failure, f"HTTP {exchange.status}")
            if exchange.status >= 300:
                self._redirect(job, record, exchange)
            else:
                health.served |= record.kind is not Kind.SITEMAP
                self._unpack(job, record, exchange)
        except FetchFailed as failure:
            job.settled = True
            self._failures.url_failed(job.host, record, failure)

    def _whole_or_last(self, record: UrlRecord, result: Exchange | FetchFailed) -> Exchange:
        """A body that ends early is retried, and on the last attempt kept as it is."""
        if isinstance(result, Exchange):
            return result
        is_last = record.attempts + 1 >= self._crawl.options.max_attempts
        if result.partial and (result.partial.status >= 300 or (is_last and result.partial.body)):
            return result.partial
        raise result

    def _redirect(self, job: Job, record: UrlRecord, exchange: Exchange) -> None:
        job.settled = True
        if exchange.protocol != "ftp" and record.kind is not Kind.SITEMAP:
            archive_capture(self._ledger, record, exchange, digest_of(exchange.body), "")
        self._redirects.follow(record, exchange)

    def _unpack(self, job: Job, record: UrlRecord, exchange: Exchange) -> None:
        options, label = self._crawl.options, exchange.content_type
        start = peek(exchange.body[: 16 * SNIFFED_BYTES], exchange.content_encoding)
        is_listing = exchange.protocol == "ftp" and label == FTP_LISTING
        found_type = FTP_LISTING if is_listing else media_type(label, start)
        if exchange.cut == "unwanted":
            raise FetchFailed(Reason.UNWANTED_TYPE, found_type if start else declared_type(label))
        try:
            body = decompress(exchange.body, exchange.content_encoding, job.max_size)
        except BodyTooLarge:
            detail = f"over {job.max_size:,} bytes once decompressed"
            raise FetchFailed(Reason.TOO_LARGE, detail) from None
        except BadEncoding as error:
            raise FetchFailed(Reason.BAD_RESPONSE, str(error)) from None
        if len(start) < min(len(body), SNIFFED_BYTES) and not is_listing:
            found_type = media_type(label, body)

        if record.kind is Kind.PAGE and "request" not in record.facts:
            if seed_behind(record) and found_type not in HTML_TYPES and looks_like_sitemap(body):
                record.kind = Kind.SITEMAP
            elif not is_wanted(found_type, options):
                raise FetchFailed(Reason.UNWANTED_TYPE, found_type)
            elif len(body) > options.max_size:
                raise FetchFailed(Reason.TOO_LARGE, f"over {options.max_size:,} bytes")
        elif record.kind is not Kind.PAGE and found_type in HTML_TYPES:
            job.settled = self._is_a_page(record, body)
        job.exchange, job.body, job.media_type = exchange, body, found_type

    def _is_a_page(self, record: UrlRecord, body: bytes) -> bool:
        """A page can be named as an image or a sitemap first. It is queued again, as a page."""
        if looks_like_sitemap(body):
            return False
        facts = {name: v for name, v in record.facts.items() if name not in ("invited", "nesting")}
        page = replace(record, kind=Kind.PAGE, reason=Reason.LINK, facts=facts)
        [refused] = judge(self._crawl, [page], {})
        if refused and record.kind is Kind.ASSET:
            return False
        page.priority = priority_of(page)
        self._ledger.settle(
            page, State.REFUSED if refused else State.QUEUED, refused or page.reason
        )
        return True
