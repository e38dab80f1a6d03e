"""Which front queue a URL joins. Lower numbers are served more."""

from webcrawl.model.reasons import Reason
from webcrawl.model.records import PRIORITIES, Kind, UrlRecord

ASSETS = 0  # a queue of their own, which is drained even after the last page of a budget
REDIRECTS = 1
SEEDS = 2
DEEPEST = PRIORITIES - 2
SUSPECTED_TRAPS = PRIORITIES - 1


def priority_of(record: UrlRecord, boost: int = 0) -> int:
    """Depths 0, 1, 2-3, 4-7 and 8 on each share a queue; `boost` moves a page up."""
    if record.kind is Kind.ASSET:
        return ASSETS
    if record.reason is Reason.REDIRECT_TARGET:
        return REDIRECTS
    by_depth = min(SEEDS + record.depth.bit_length(), DEEPEST)
    return max(REDIRECTS, min(by_depth - boost, SUSPECTED_TRAPS))
