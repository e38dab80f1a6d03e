"""Offering a page's links, and learning from the page what its host's other URLs are worth."""

from webcrawl.extract.media import HTML_TYPES
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.traps import pattern_of
from webcrawl.policy.urls import host_of
from webcrawl.worker.intake.admission import Admission
from webcrawl.worker.intake.redirects import Redirects
from webcrawl.worker.jobs import Findings, Job, Use
from webcrawl.worker.ledger import Ledger


class Follower:
    def __init__(self, ledger: Ledger, admission: Admission, redirects: Redirects) -> None:
        self._ledger = ledger
        self._admission = admission
        self._redirects = redirects

    def follow(self, job: Job, record: UrlRecord, findings: Findings) -> None:
        page = findings.page
        barren_pattern = self._learn(job, record, findings)
        if page.refresh:
            self._redirects.follow_refresh(record, page.refresh)
        # Should a link lead to a good page, the barren pattern that it came from gets the credit.
        facts = {"via": barren_pattern} if barren_pattern else None
        self._admission.offer_links(record, page.links, facts=facts, quality=job.host.quality)
        if page.assets:
            self._admission.offer_links(record, page.assets, Kind.ASSET)

    def _learn(self, job: Job, record: UrlRecord, findings: Findings) -> str | None:
        """Returns the page's pattern if the page was barren."""
        page, match, host = findings.page, findings.match, job.host
        if findings.use is Use.ASSET or "visits" in record.facts:
            return None
        if match and host_of(match.original.url) != record.host:
            return None
        pattern, patterns = pattern_of(job.url), host.patterns
        self._ledger.save_host(host)
        is_judged_by_text = job.media_type in HTML_TYPES and page.was_read_for_text
        if is_judged_by_text and findings.use is Use.PAGE and not match:
            host.rate_page(pattern, page.about.get("quality", 0.0))
        words = page.about.get("words", 0)
        if match or (is_judged_by_text and patterns.is_hollow(job.url, page.text, words)):
            patterns.barren(pattern)
            return pattern
        patterns.good(pattern)
        if via := record.facts.get("via"):
            patterns.led_to_good_page(via)
        return None
