"""What a page declares about its own text: its headline, its summary, its kind, even its words."""

from typing import NamedTuple, Self

from webcrawl.extract.declarations import Declarations

_KINDS = {  # by schema.org's and Open Graph's types
    "article": {"Article", "NewsArticle", "BlogPosting"},
    "social article": {"article"},  # which many sites put on every page
    "product": {"Product", "product"},
    "listing": {"CollectionPage", "ItemList"},
    "thread": {"DiscussionForumPosting", "QAPage"},
}
_SUMMARY_START = 40


class Claims(NamedTuple):
    """Empty where the page says nothing."""

    headline: str
    summary_start: str
    kinds: dict[str, bool]
    article_body: str  # text or HTML

    @classmethod
    def of(cls, page: Declarations) -> Self:
        meta = page.meta
        summary = meta.get("og:description") or meta.get("description") or ""
        types = {meta.get("og:type"), *page.linked_data("@type")}
        bodies = set(page.linked_data("articleBody"))
        return cls(
            " ".join((meta.get("og:title") or page.title or "")[:500].split()),
            " ".join(summary[:200].split())[:_SUMMARY_START],
            {kind: not types.isdisjoint(names) for kind, names in _KINDS.items()},
            bodies.pop() if len(bodies) == 1 else "",  # several are a listing's
        )
