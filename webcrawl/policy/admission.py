"""Whether a URL may join the frontier."""

from collections.abc import Container

from webcrawl.model.reasons import Reason
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.options import Options
from webcrawl.policy.scope import marks_that_admit
from webcrawl.policy.traps import trap_shape


def marks_needed(record: UrlRecord, options: Options) -> list[str]:
    """One of these must have been left by a seed. Empty for a URL that scope doesn't bind."""
    if record.seed or record.kind is Kind.ASSET or (record.facts and "invited" in record.facts):
        return []
    return marks_that_admit(record.url, record.host, options.scope)


def refusal(record: UrlRecord, options: Options, marks: Container[str]) -> Reason | None:
    if record.seed:
        return None
    url = record.url
    if (needed := marks_needed(record, options)) and not any(m in marks for m in needed):
        return Reason.OUT_OF_SCOPE
    if options.exclude and options.exclude.search(url):
        return Reason.EXCLUDED
    # A seed that redirects is still the seed, and a sitemap is only a way to pages.
    is_plain_page = record.kind is Kind.PAGE and "seed" not in record.facts
    if options.include and is_plain_page and not options.include.search(url):
        return Reason.NOT_INCLUDED
    max_depth = None if record.kind is Kind.ASSET else options.max_depth
    if max_depth is not None and record.depth > max_depth:
        return Reason.TOO_DEEP
    if trap_shape(url) and not (options.allow_traps and options.allow_traps.search(url)):
        return Reason.TRAP
    return None
