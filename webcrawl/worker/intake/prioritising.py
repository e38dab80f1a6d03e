"""Gathering what is known of a URL for the prioritiser, and keeping a budget for the best pages."""

from collections.abc import Mapping

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.policy.priority import (
    POOR,
    POOR_QUALITY,
    Prospect,
    as_front_queue,
    fixed_priority,
    load_prioritiser,
    prioritise,
)
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import HeldHost

_POOR_SHARE = 8  # one page in this many, so that they never starve


class Prioritiser:
    def __init__(self, crawl: Crawl, hosts: Mapping[str, HeldHost]) -> None:
        self._crawl = crawl
        self._hosts = hosts
        self._prioritise = load_prioritiser(crawl.options.prioritiser)
        self._is_rationed = False
        self._credit = 0  # good pages started since the last poor one

    def priority(self, record: UrlRecord, parent_quality: float | None = None) -> int:
        fixed = fixed_priority(record)
        if fixed is not None:
            return fixed
        host, facts = self._hosts.get(record.host), record.facts
        visits = facts.get("visits", {})
        quality = visits.get("quality")
        if quality is None and not record.seed and record.kind is Kind.PAGE:
            quality = host.expected_quality(record.url) if host else None
            quality = parent_quality if quality is None else quality
        prospect = Prospect(
            record.url,
            record.depth,
            self._crawl.options.override_for(record.host).priority,
            host.inlinks if host else 0,
            self._crawl.store.now() - facts["lastmod"] if "lastmod" in facts else None,
            quality,
            visits.get("rate"),
        )
        return as_front_queue(int(self._prioritise(prospect)))

    def assign(
        self, records: list[UrlRecord], by_parent: Mapping[UrlId | None, float | None]
    ) -> None:
        """A page's plain links to one host all get the same answer, unless their URLs matter."""
        is_ours, link = self._prioritise is prioritise, Reason.LINK
        uneven = {name for name, host in self._hosts.items() if host.has_poor_pages}
        known: dict[tuple[UrlId | None, str], int] = {}
        for record in records:
            alike = record.parent, record.host
            is_plain = is_ours and record.reason is link and record.host not in uneven
            priority = known.get(alike) if is_plain else None
            if priority is None:
                priority = self.priority(record, by_parent.get(record.parent))
                if is_plain:
                    known[alike] = priority
            record.priority = priority

    def has_sunk(self, host: HeldHost, record: UrlRecord) -> bool:
        """Whether what was learned since it was queued sends it to the last queue."""
        if record.priority == POOR or not host.has_poor_pages or "visits" in record.facts:
            return False
        return self.priority(record) == POOR

    def ration(self, pages_left: int) -> None:
        """Each round. Hosts take turns whatever their worth, so a tight budget needs more."""
        self._is_rationed = False
        if self._crawl.options.max_pages is not None and self._has_good_and_poor_work():
            counts = self._crawl.store.counts().urls
            queued = sum(n for (s, _), n in counts.items() if s in (State.QUEUED, State.LEASED))
            self._is_rationed = pages_left < queued

    def may_start(self, host: HeldHost) -> bool:
        """Its first URL."""
        return (
            not self._is_rationed or self._credit >= _POOR_SHARE - 1 or not self._looks_poor(host)
        )

    def starts(self, host: HeldHost) -> None:
        self._credit = 0 if self._looks_poor(host) else self._credit + 1

    def _has_good_and_poor_work(self) -> bool:
        hosts = self._hosts.values()
        return any(host.has_poor_pages or self._looks_poor(host) for host in hosts) and any(
            host.urls
            and not self._looks_poor(host)
            and host.notes.get("quality", 0) >= POOR_QUALITY
            for host in hosts
        )

    def _looks_poor(self, host: HeldHost) -> bool:
        """On less evidence than the last queue takes, since a good page or two end it."""
        is_unpromising = host.notes.get("rated", 0) >= 2 and host.notes["quality"] < POOR_QUALITY
        is_ours = self._prioritise is prioritise
        return bool(host.urls) and (host.urls[0].priority == POOR or (is_ours and is_unpromising))
