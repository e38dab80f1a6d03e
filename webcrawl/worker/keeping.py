"""Writing a page: its WARC records, its text, its outcome and its links, all in one batch."""

from collections.abc import Mapping, MutableMapping
from typing import Any

from webcrawl.archive.documents import document_line
from webcrawl.archive.warc import Earlier, iso_date
from webcrawl.archive.writer import Capture
from webcrawl.content.media import HTML_TYPES
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.traps import pattern_of
from webcrawl.policy.urls import host_of
from webcrawl.store.protocol import Original
from webcrawl.worker.admission import Admission
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.jobs import Findings, Job, Use
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.redirects import Redirects

_PASSING_FACTS = ("cookies", "chain", "suspect", "via", "bare")


def archive_capture(
    ledger: Ledger,
    record: UrlRecord,
    exchange: Exchange,
    digest: str,
    media_type: str,
    earlier: Earlier | None = None,
    rendered: bytes | None = None,
) -> Capture:
    """Write the exchange to the archive, and note on the record where it is."""
    capture = ledger.archive.add_capture(exchange, digest, media_type, earlier, rendered)
    noted = {"date": iso_date(exchange.started), "status": exchange.status, **capture.location()}
    noted["digest"] = digest
    if earlier:
        noted["copy_of"] = earlier.url
    record.facts.setdefault("captures", []).append(noted)
    return capture


class Keeper:
    def __init__(
        self, crawl: Crawl, ledger: Ledger, admission: Admission, redirects: Redirects
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._admission = admission
        self._redirects = redirects

    def keep(self, job: Job, document: MutableMapping[str, Any] | None) -> None:
        """`document` is None if the page gave none, or a pipeline dropped it."""
        record, exchange, findings = job.record, job.exchange, job.findings
        assert record and exchange and findings
        job.settled = True
        self._follow_links(job, record, findings)
        reason = self._reason(findings, document)
        if findings.use is not Use.LINKS:
            self._write(job, record, exchange, findings, document)
        if findings.use is Use.PAGE:
            self._count(job, record, findings, document)
        for name in _PASSING_FACTS:
            record.facts.pop(name, None)
        self._ledger.settle(record, State.DONE, reason, "truncated" if exchange.cut else "")

    def count_page(self, job: Job) -> None:
        self._ledger.batch.spent.update(job.budgets)
        self._ledger.batch.tallies["pages"] += 1
        job.budgets = ()

    def _reason(self, findings: Findings, document: Mapping[str, Any] | None) -> Reason:
        if findings.use is not Use.PAGE:
            return Reason.ASSET if findings.use is Use.ASSET else Reason.LINKS_ONLY
        if findings.is_withheld:
            return Reason.OPTED_OUT
        if findings.match:
            return findings.match.reason
        if document:
            return Reason.SAVED
        return Reason.NO_TEXT if self._crawl.options.text else Reason.TEXT_OFF

    def _write(
        self,
        job: Job,
        record: UrlRecord,
        exchange: Exchange,
        findings: Findings,
        document: MutableMapping[str, Any] | None,
    ) -> None:
        ledger, card, match = self._ledger, findings.card, findings.match
        earlier = None
        if match:
            record.facts["duplicate_of"] = match.original.url
            if match.reason is Reason.SAME_BODY:
                earlier = Earlier(match.original.url, match.original.date, match.original.record_id)
        capture = archive_capture(
            ledger, record, exchange, card.body, job.media_type, earlier, findings.rendered
        )
        if document:
            document["warc"] = record.facts["document"] = capture.location()
            ledger.archive.add_line(document_line(document))
        else:
            card = card._replace(text="", signature="")
        ledger.batch.unclaimed += findings.claimed
        if findings.claimed and not earlier:
            card = card._replace(date=iso_date(exchange.started), record_id=capture.record_id)
            fingerprints = card.fingerprints(findings.page.bands)
            ledger.batch.originals.append(Original(fingerprints, card.to_json()))

    def _count(
        self, job: Job, record: UrlRecord, findings: Findings, document: Mapping[str, Any] | None
    ) -> None:
        self.count_page(job)
        batch = self._ledger.batch
        batch.tallies["documents"] += bool(document)
        if findings.opt_outs:
            record.facts["opt_outs"] = findings.opt_outs
            batch.tallies.update(f"opt_out {signal}" for signal in findings.opt_outs)

    def _follow_links(self, job: Job, record: UrlRecord, findings: Findings) -> None:
        page = findings.page
        barren_pattern = self._learn_pattern(job, record, findings)
        if page.refresh:
            self._redirects.follow_refresh(record, page.refresh)
        # Should a link lead to a good page, the barren pattern that it came from gets the credit.
        facts = {"via": barren_pattern} if barren_pattern else None
        self._admission.offer_links(record, page.links, facts=facts)
        if page.assets:
            self._admission.offer_links(record, page.assets, Kind.ASSET)

    def _learn_pattern(self, job: Job, record: UrlRecord, findings: Findings) -> str | None:
        """Returns the page's pattern if the page was barren."""
        page, match, patterns = findings.page, findings.match, job.host.patterns
        if findings.use is Use.ASSET or (match and host_of(match.original.url) != record.host):
            return None
        pattern = pattern_of(job.url)
        self._ledger.save_host(job.host)
        is_judged_by_text = job.media_type in HTML_TYPES and page.was_read_for_text
        words = page.about.get("words", 0)
        if match or (is_judged_by_text and patterns.is_hollow(job.url, page.text, words)):
            patterns.barren(pattern)
            return pattern
        patterns.good(pattern)
        if via := record.facts.get("via"):
            patterns.led_to_good_page(via)
        return None
