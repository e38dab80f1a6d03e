"""Writing a page: its WARC records, its text, its outcome and its links, all in one batch."""

from collections.abc import MutableMapping
from typing import Any

from webcrawl.archive.documents import document_line
from webcrawl.archive.warc import Earlier, iso_date
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import IndexedContent
from webcrawl.worker.captures import archive_capture
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.checks import Checks
from webcrawl.worker.history.originals import Originals
from webcrawl.worker.history.visits import Visits
from webcrawl.worker.intake.following import Follower
from webcrawl.worker.jobs import Findings, Job, Use
from webcrawl.worker.ledger import Ledger

Document = MutableMapping[str, Any]

_PASSING_FACTS = ("cookies", "chain", "suspect", "via", "bare", "target")


class Keeper:
    def __init__(
        self,
        crawl: Crawl,
        ledger: Ledger,
        follower: Follower,
        originals: Originals,
        visits: Visits,
        checks: Checks,
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._follower = follower
        self._originals = originals
        self._visits = visits
        self._checks = checks

    def keep(self, job: Job, document: Document | None) -> None:
        """`document` is None if the page gave none, or a pipeline dropped it."""
        record, exchange, findings = job.record, job.exchange, job.findings
        assert record and exchange and findings
        job.settled = True
        self._follower.follow(job, record, findings)
        reason = self._reason(findings, document)
        if findings.use is Use.PAGE:
            self._count(job, record, findings, document)
        if findings.use is not Use.LINKS:
            self._note_visit(job, record, exchange, findings, reason)
            self._write(job, record, exchange, findings, document)
        for name in _PASSING_FACTS:
            record.facts.pop(name, None)
        self._ledger.settle(record, State.DONE, reason, _what_is_missing(exchange, findings))

    def count_page(self, job: Job) -> None:
        self._ledger.batch.spent.update(job.budgets)
        self._ledger.batch.stats["pages"] += 1
        job.budgets = ()

    def _reason(self, findings: Findings, document: Document | None) -> Reason:
        if findings.use is not Use.PAGE:
            return Reason.ASSET if findings.use is Use.ASSET else Reason.LINKS_ONLY
        if findings.is_withheld:
            return Reason.OPTED_OUT
        if document or findings.keeps_its_text:
            return Reason.SAVED
        if findings.match:
            return findings.match.reason
        return Reason.NO_TEXT if self._crawl.options.text else Reason.TEXT_OFF

    def _count(
        self, job: Job, record: UrlRecord, findings: Findings, document: Document | None
    ) -> None:
        stats = self._ledger.batch.stats
        if "visits" in record.facts:
            stats["changed" if findings.has_changed else "unchanged"] += 1
        else:
            self.count_page(job)
        stats["documents"] += bool(document)
        before = record.facts.pop("opt_outs", [])
        if findings.opt_outs:
            record.facts["opt_outs"] = findings.opt_outs
            stats.update(f"opt_out {s}" for s in findings.opt_outs if s not in before)

    def _note_visit(
        self, job: Job, record: UrlRecord, exchange: Exchange, findings: Findings, reason: Reason
    ) -> None:
        self._visits.seen(job.host, record, has_changed=findings.has_changed)
        # With no text to go by, a clock in the page would make any validator a liar.
        is_news = findings.has_changed and bool(findings.card.text) and not findings.rendered
        self._checks.learn(job, record, exchange, has_changed=is_news)
        visits = record.facts["visits"]
        visits["reason"] = reason
        if findings.text_hash:
            visits |= {"text": findings.text_hash, "quality": findings.page.about["quality"]}
        if not findings.is_withheld:
            visits["was_kept"] = True
            if visits.pop("gone", None):
                visits["changed"] = visits["at"]
        if not findings.keeps_its_text:
            self._visits.withdraw_text(record)

    def _write(
        self,
        job: Job,
        record: UrlRecord,
        exchange: Exchange,
        findings: Findings,
        document: Document | None,
    ) -> None:
        ledger, card, match, visits = (
            self._ledger,
            findings.card,
            findings.match,
            record.facts["visits"],
        )
        earlier = None
        if findings.is_same_body and not document and not findings.rendered:
            earlier = Earlier(*visits["body"][1:])
        record.facts.pop("duplicate_of", None)
        if match:
            record.facts["duplicate_of"] = match.original.url
            visits["original_text"] = match.original.text
            self._originals.name_heir(record, match.original.url)
            if match.reason is Reason.SAME_BODY:
                earlier = Earlier(match.original.url, match.original.date, match.original.record_id)
        capture = archive_capture(
            ledger, record, exchange, card.body, job.media_type, earlier, findings.rendered
        )
        holder = earlier or Earlier(job.url, iso_date(exchange.started), capture.record_id)
        visits["body"] = [card.body, *holder[:3]]
        if document:
            document["warc"] = record.facts["document"] = capture.location()
            ledger.archive.add_line(document_line(document))
        else:
            card = card.without_text()
        ledger.batch.unclaimed += findings.claimed
        if findings.claimed and not earlier:
            card = card._replace(date=holder.date, record_id=holder.record_id)
            fingerprints = card.fingerprints()
            ledger.batch.indexed.append(IndexedContent(fingerprints, card.to_json()))


def _what_is_missing(exchange: Exchange, findings: Findings) -> str:
    if exchange.cut:
        return "truncated"
    return "read only up to a parsing limit" if findings.page.is_partial else ""
