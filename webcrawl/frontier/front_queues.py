"""Mercator's front queues: which one a URL joins, and which one a refill draws from.

The queues themselves are in the store, split by host, so a refill never scans another host's URLs.
"""

from collections.abc import Mapping

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.reasons import Reason
from webcrawl.model.records import PRIORITIES, Kind, UrlId, UrlRecord
from webcrawl.model.url_meta import Mark
from webcrawl.policy import priority as rules
from webcrawl.policy.priority import PLAIN, POOR, POOR_QUALITY, Prospect, prioritise

_POOR_SHARE = 8  # one page in this many, so that poor pages never starve
_ENTRANCE_PAGES = 20
_POOR_EARLY = (*range(PLAIN + 1), POOR, *range(PLAIN + 1, POOR))
_ORDERS = [
    (first, *(priority for priority in range(PRIORITIES) if priority != first))
    for first in range(PRIORITIES)
]


def front_queue_order(turn: int) -> tuple[int, ...]:
    """The queues to draw from on this turn, counted from 1: Mercator's biased selector.

    Queue 0 leads on every second turn, queue 1 on every fourth, and so on, so none starves.
    What the leader can't fill goes to the others, best first.
    """
    trailing_zeros = (turn & -turn).bit_length() - 1
    return _ORDERS[min(trailing_zeros, PRIORITIES - 1)]


def refill_order(turn: int) -> tuple[int, ...]:
    """Within one host, poor pages come right after plain ones on every fourth turn.

    Links with parameters may have no end, and a page that only looks poor must not wait for that.
    """
    return _POOR_EARLY if turn % 4 == 3 else front_queue_order(turn)


class FrontQueues:
    """Gives every queued URL its priority, by the user's prioritiser or by ours.

    `hosts` are the leased hosts, whose pages so far predict the quality of their other URLs.
    """

    def __init__(self, crawl: Crawl, hosts: Mapping[str, HostQueue]) -> None:
        self._crawl = crawl
        self._hosts = hosts
        self._prioritise = rules.load_prioritiser(crawl.options.prioritiser)
        self.is_rationed = False  # the page budget can't cover the queue, so poor pages wait
        self._credit = 0  # good pages started since the last poor one

    def priority(self, record: UrlRecord, parent_quality: float | None = None) -> int:
        if (fixed := rules.fixed_priority(record)) is not None:
            return fixed
        host = self._hosts.get(record.host)
        visits, lastmod = record.meta.visits, record.meta.lastmod
        quality = visits.quality if visits else None
        if quality is None and not record.seed and record.kind is Kind.PAGE:
            quality = _expected_quality(host, record.url) if host else None
            quality = parent_quality if quality is None else quality
        prospect = Prospect(
            record.url,
            record.depth,
            self._crawl.options.override_for(record.host).priority,
            host.inlinks if host else 0,
            None if lastmod is None else self._crawl.now() - lastmod,
            quality,
            visits.rate if visits else None,
            Mark.NOFOLLOW in record.meta.marks and not visits,
        )
        return rules.as_front_queue(int(self._prioritise(prospect)))

    def assign(self, records: list[UrlRecord], by_parent: Mapping[UrlId | None, float]) -> None:
        """Set each priority. To save time, one page's links to one host share one if they can."""
        is_ours, link = self._prioritise is prioritise, Reason.LINK
        uneven = {name for name, host in self._hosts.items() if host.stats.has_poor_pages}
        known: dict[tuple[UrlId | None, str], int] = {}
        for record in records:
            alike = record.parent, record.host
            is_plain = is_ours and record.reason is link and record.host not in uneven
            is_plain = is_plain and not record.meta.marks and "?" not in record.url
            priority = known.get(alike) if is_plain else None
            if priority is None:
                priority = self.priority(record, by_parent.get(record.parent))
                if is_plain:
                    known[alike] = priority
            record.priority = priority
        for name, priority in {(r.host, r.priority) for r in records if r.reason is link}:
            if host := self._hosts.get(name):
                host.best_new_link = min(host.best_new_link, priority)

    # Hosts take turns whatever their worth, so priority alone can't save a tight page budget.

    def has_good_and_poor_work(self) -> bool:
        hosts = self._hosts.values()
        return any(h.stats.has_poor_pages or self._looks_poor(h) for h in hosts) and any(
            h.urls and not self._looks_poor(h) and h.stats.quality >= POOR_QUALITY for h in hosts
        )

    def may_start(self, host: HostQueue) -> bool:
        """Whether the host's first URL may have a part of a rationed budget now."""
        return not self.is_rationed or self._credit >= _POOR_SHARE - 1 or not self._looks_poor(host)

    def note_start(self, host: HostQueue) -> None:
        self._credit = 0 if self._looks_poor(host) else self._credit + 1

    def _looks_poor(self, host: HostQueue) -> bool:
        """Whether the host's next page is likely to be of low quality, by as few as two pages."""
        is_unpromising = host.stats.rated >= 2 and host.stats.quality < POOR_QUALITY
        is_ours = self._prioritise is prioritise
        return bool(host.urls) and (host.urls[0].priority == POOR or (is_ours and is_unpromising))


def _expected_quality(host: HostQueue, url: str) -> float | None:
    stats = host.stats
    if not stats.has_poor_pages:
        return rules.host_quality(stats)
    if (of_pattern := host.patterns.quality(url)) is not None:
        return of_pattern
    # An application's first pages are menus and lists, which say nothing against the rest.
    is_poor = stats.rated >= _ENTRANCE_PAGES and not stats.has_good_pages
    return stats.quality if is_poor else max(stats.quality, POOR_QUALITY)
