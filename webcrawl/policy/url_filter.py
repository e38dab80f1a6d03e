"""The rules that keep a URL out of the frontier: scope, patterns, actions, depth and traps."""

from collections.abc import Callable, Collection, Container, Sequence

from webcrawl.model.reasons import Reason
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.url_meta import Mark
from webcrawl.options import Options
from webcrawl.policy.actions import action_in, changes_something
from webcrawl.policy.scope import admitting_prefixes
from webcrawl.policy.traps import trap_shape

_ASSET = Kind.ASSET  # looking a member up costs as much as a rule does


def refusals(
    records: Sequence[UrlRecord],
    options: Options,
    prefixes_among: Callable[[Collection[str]], Container[str]],
) -> list[Reason | None]:
    """Why each is refused, if it is. `prefixes_among` says, once, which are in scope."""
    by_host = options.scope == "site"  # so most links share an answer
    places = [None if _is_free_of_scope(r) else r.host if by_host else r.url for r in records]
    needed = {
        place: admitting_prefixes(record.url, record.host, options.scope)
        for place, record in dict(zip(places, records, strict=True)).items()
        if place
    }
    prefixes = prefixes_among({prefix for names in needed.values() for prefix in names})
    outside = {p for p, names in needed.items() if names and not any(m in prefixes for m in names)}
    return [
        Reason.OUT_OF_SCOPE if place in outside else _refusal_in_scope(record, options)
        for place, record in zip(places, records, strict=True)
    ]


def is_too_deep(record: UrlRecord, max_depth: int | None) -> bool:
    return max_depth is not None and record.depth > max_depth and record.kind is not _ASSET


def refusal_detail(record: UrlRecord, reason: Reason) -> str:
    if reason is Reason.ACTION:
        return action_in(record.url, record.meta.marks) or ""
    return (trap_shape(record.url) or "") if reason is Reason.TRAP else ""


def _is_action(record: UrlRecord) -> bool:
    """A sitemap's entries are pages, and a spider knows what it asks for."""
    meta = record.meta
    if record.kind is not Kind.PAGE or meta.is_listed or meta.seed or record.is_spider_request:
        return False
    if (
        meta.chain or meta.visits or meta.captures
    ):  # a redirect's target, or a URL that has been let in before
        return changes_something(record.url)
    return action_in(record.url, meta.marks) is not None


def _is_free_of_scope(record: UrlRecord) -> bool:
    return record.seed or record.kind is _ASSET or record.meta.invited_by is not None


def _refusal_in_scope(record: UrlRecord, options: Options) -> Reason | None:
    if record.seed:
        return None
    url = record.url
    if options.exclude and options.exclude.search(url):
        return Reason.EXCLUDED
    # A seed that redirects is still the seed, and a sitemap is only a way to pages.
    is_to_match = record.kind is Kind.PAGE and not record.meta.seed
    if is_to_match and options.include and not options.include.search(url):
        return Reason.NOT_INCLUDED
    if _is_action(record) and not (options.allow_actions and options.allow_actions.search(url)):
        return Reason.ACTION
    marks = record.meta.marks
    if marks and Mark.PAGE_NOFOLLOW in marks and options.nofollow == "honour":
        return Reason.NOFOLLOW
    if is_too_deep(record, options.max_depth):
        return Reason.TOO_DEEP
    if trap_shape(url) and not (options.allow_traps and options.allow_traps.search(url)):
        return Reason.TRAP
    return None
