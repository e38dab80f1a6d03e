"""What has happened to a URL: how it was found, each attempt, and its visits."""

from webcrawl.archive.warc import iso_date
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Visits
from webcrawl.policy.urls import origin_of
from webcrawl.report.wording import counted, span, with_detail

_LONGEST_CHAIN = 100
_RESPELLED = (Reason.NO_HTTPS, Reason.NO_BARE_NAME)


def chain_to(crawl: Crawl, record: UrlRecord) -> list[dict[str, str]]:
    chain: list[dict[str, str]] = []
    seen = {record.id}
    while True:
        parent_id = record.parent if not record.seed and record.parent not in seen else None
        parent = crawl.store.find_urls([parent_id]).get(parent_id) if parent_id else None
        if parent and len(chain) == _LONGEST_CHAIN:
            return [{"how": "after more links", "url": record.url}, *reversed(chain)]
        chain.append({"how": _how(parent, record), "url": record.url})
        if parent is None:
            return chain[::-1]
        seen.add(parent.id)
        record = parent


def _how(parent: UrlRecord | None, record: UrlRecord) -> str:
    if parent is None:
        if record.kind is Kind.SITEMAP and record.meta.invited_by == origin_of(record.url):
            return "guessed"
        is_in_robots = record.kind is Kind.SITEMAP and record.meta.invited_by
        return "seed" if record.seed else "robots.txt names" if is_in_robots else "requested"
    if parent.meta.target:
        return "tried as" if parent.reason in _RESPELLED else "redirects to"
    if parent.reason is Reason.VARIANT:
        return "tried as"
    if parent.kind is Kind.SITEMAP:
        return "lists"
    return "embeds" if record.kind is Kind.ASSET else "links to"


def attempts_at(record: UrlRecord) -> list[dict[str, str]]:
    failed = [
        {"date": iso_date(at), "outcome": with_detail(reason.phrase, detail)}
        for at, reason, detail in record.meta.failures
    ]
    stored = [
        {
            "date": capture.date,
            "outcome": f"HTTP {capture.status}, in {capture.file} at byte {capture.offset}"
            + (f", with the body of {capture.copy_of}" if capture.copy_of else ""),
        }
        for capture in record.meta.captures
    ]
    return sorted(failed + stored, key=lambda attempt: attempt["date"])


def history_of(visits: Visits | None) -> str:
    if visits is None or (visits.checks < 2 and not visits.gone):
        return ""
    parts = [f"{counted(visits.checks, 'visit')} since {iso_date(visits.first)}"]
    parts.append(f"last changed {iso_date(visits.changed)}" if visits.changed else "no change seen")
    if visits.rate:
        parts.append(f"expected to change every {span(1 / visits.rate)}")
    if visits.gone:
        parts.append(f"gone since {iso_date(visits.gone)}")
    return "; ".join(parts)
