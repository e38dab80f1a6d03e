"""Which front queue a URL joins. Lower numbers are served more."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from webcrawl.model import CrawlError
from webcrawl.model.host_state import HostStats
from webcrawl.model.reasons import Reason
from webcrawl.model.records import PRIORITIES, Kind, UrlRecord
from webcrawl.policy.url_parts import UrlParts

ASSETS = 0  # a queue of their own, which is drained even after the last page of a budget
REDIRECTS = 1
SEEDS = 2
PLAIN = 4  # the last queue for a URL with nothing against it
LAST = PRIORITIES - 2  # of the queues for pages that may be good
POOR = PRIORITIES - 1  # suspected traps too
_REQUESTS = 4

POOR_QUALITY = 0.1  # a stub or a list of links; a manual that a corpus would reject scores more
GOOD_QUALITY = 0.7
_WELL_LINKED = 3
_FAIR_SAMPLE = 4  # the first pages of a good site are often little but links
_RECENT_SECONDS = 7 * 86_400


class Prospect(NamedTuple):
    """What is known of a page before it is fetched. None is unknown."""

    url: str
    depth: int
    boost: int = 0  # from host_overrides
    inlinks: int = 0  # to its host, from good pages of other sites
    modified_ago: float | None = None  # seconds, by a sitemap
    quality: float | None = None  # 0 to 1: its own, or its pattern's, host's or parent's host's
    change_rate: float | None = None  # a second
    nofollow: bool = False  # its link's own `rel`


def prioritise(page: Prospect) -> int:
    """Depths 0, 1, and 2 on each share a queue. Good signs move a page up by one.

    Each parameter moves it down by one, and a `nofollow` link goes behind all plain ones.
    """
    if page.quality is not None and page.quality < POOR_QUALITY and page.boost <= 0:
        return POOR  # however often it changes
    priority = min(SEEDS + page.depth, PLAIN)
    if page.depth:
        priority = LAST if page.nofollow else min(priority + count_parameters(page.url), LAST)
    is_good = page.quality is not None and page.quality >= GOOD_QUALITY
    is_lively = is_good and (page.change_rate or 0) * _RECENT_SECONDS > 2
    is_recent = page.modified_ago is not None and page.modified_ago < _RECENT_SECONDS
    if is_lively or is_recent or page.inlinks >= _WELL_LINKED:
        priority = max(priority - 1, SEEDS)
    return priority - page.boost


def count_parameters(url: str) -> int:
    return len(UrlParts.of(url).choices) if "?" in url else 0


def host_quality(stats: HostStats) -> float | None:
    return stats.quality if stats.rated >= _FAIR_SAMPLE else None


def load_prioritiser(name: str | None) -> Callable[[Prospect], int]:
    try:
        function: Callable[[Prospect], int] = resolve_name(name) if name else prioritise
        int(function(Prospect("https://example.org/", 0)))
    except Exception as error:
        raise CrawlError(f"cannot use the prioritiser {name}: {error}") from error
    return function


def fixed_priority(record: UrlRecord) -> int | None:
    """For the URLs that no prioritiser is asked about."""
    if record.kind is Kind.ASSET:
        return ASSETS
    if (request := record.meta.request) is not None:  # Scrapy's priorities, where higher goes first
        wish: int = request.get("priority", 0)
        steps = len(str(abs(wish))) if wish else 0
        return as_front_queue(_REQUESTS - steps if wish > 0 else _REQUESTS + steps)
    return REDIRECTS if record.reason is Reason.REDIRECT_TARGET else None


def as_front_queue(priority: int) -> int:
    return max(REDIRECTS, min(priority, POOR))
