"""Reading a fetched page, and judging whether its text is new and ours to keep."""

from functools import partial
from typing import Any

from webcrawl.archive.documents import new_document
from webcrawl.archive.warc import digest_of, iso_date
from webcrawl.extract.duplicates import ContentEntry
from webcrawl.extract.page import EXTRACTORS, Needs, Page, extract
from webcrawl.model.http import Exchange
from webcrawl.model.records import UrlRecord
from webcrawl.policy.directives import robots_directives
from webcrawl.policy.robots import product_token
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.originals import Originals
from webcrawl.worker.inbound.isolation import Isolation
from webcrawl.worker.inbound.rendering import RENDERED_TYPE, Rendering
from webcrawl.worker.jobs import Findings, Job, Use
from webcrawl.worker.opt_outs import opt_outs_of
from webcrawl.worker.outbound.wanted import use_of


class Reader:
    def __init__(
        self, crawl: Crawl, isolation: Isolation, originals: Originals, rendering: Rendering
    ) -> None:
        self._crawl = crawl
        self._isolation = isolation
        self._originals = originals
        self._rendering = rendering

    async def read(self, job: Job, record: UrlRecord, exchange: Exchange) -> dict[str, Any] | None:
        """Leaves its findings on the job. Returns the document, if the page gives a new one."""
        options = self._crawl.options
        use = use_of(record, job.media_type, options)
        page = await self._parse(job, record, exchange, use)
        rendered = None
        if use is not Use.ASSET and self._rendering.is_wanted(job, exchange, page):
            parse = partial(self._parse_page, job, record, use, RENDERED_TYPE, "text/html")
            page, rendered = await self._rendering.render(job, exchange, page, parse)
        agent = product_token(options.user_agent)
        if "nofollow" in robots_directives(exchange.headers, page.metas, agent):
            page.links = [page.refresh] if page.refresh else []

        opt_outs = opt_outs_of(self._crawl, job, exchange, page.metas) if use is Use.PAGE else []
        is_withheld = bool(opt_outs) and options.opt_outs == "honour"
        keeps_text = use is Use.PAGE and options.text and not is_withheld
        card = ContentEntry.of(job.url, digest_of(exchange.body), page)
        findings = Findings(use, page, card, opt_outs=opt_outs, is_withheld=is_withheld)
        findings.rendered, findings.text_hash = rendered, card.text
        if not keeps_text:
            findings.card = card = card.without_text()
        if "visits" in record.facts:
            _compare_with_last_visit(record, findings)
        # Shells with one body render differently, so a rendered page is compared by its text alone.
        compared = card._replace(body="") if rendered else card
        is_comparable = use is not Use.LINKS and exchange.body and (compared.body or compared.text)
        if is_comparable and not findings.keeps_its_text:
            findings.claimed = compared.fingerprints()
            findings.match = await self._originals.match(record, compared, findings.claimed)
        job.findings = findings
        if findings.match or findings.keeps_its_text or not card.text:
            return None
        fetched_at = iso_date(exchange.started)
        return new_document(record, page, fetched_at, opt_outs, truncated=bool(exchange.cut))

    async def _parse(self, job: Job, record: UrlRecord, exchange: Exchange, use: Use) -> Page:
        is_style = job.media_type == "text/css" and self._crawl.options.assets
        if job.media_type not in EXTRACTORS or (use is Use.ASSET and not is_style):
            return Page()
        label = exchange.content_type
        return await self._parse_page(job, record, use, label, job.media_type, job.body)

    async def _parse_page(
        self, job: Job, record: UrlRecord, use: Use, label: str | None, media_type: str, body: bytes
    ) -> Page:
        options = self._crawl.options
        keeps_text = options.text and use is Use.PAGE
        needs = Needs(
            text=keeps_text or job.host.patterns.wants_sample(job.url),
            images=any(accepted.startswith(("image/", "*/")) for accepted in options.accept),
            assets=options.assets and (use is Use.PAGE or media_type == "text/css"),
        )
        steps = partial(extract, job.url, body, label, media_type, needs)
        return await self._isolation.parse(job.host, record, body, steps)


def _compare_with_last_visit(record: UrlRecord, findings: Findings) -> None:
    """What counts as a change is the main text, or the body if there is no text to go by."""
    visits = record.facts["visits"]
    findings.is_same_body = findings.card.body == visits["body"][0]
    is_same_text = bool(findings.text_hash) and findings.text_hash == visits.get("text")
    findings.has_changed = not is_same_text and not (
        findings.is_same_body and not findings.rendered
    )
    is_as_marked = findings.opt_outs == record.facts.get("opt_outs", [])
    findings.keeps_its_text = (
        "document" in record.facts
        and is_as_marked
        and not (findings.has_changed or findings.is_withheld)
    )
