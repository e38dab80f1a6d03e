"""The way in for every URL. A batch is judged just before its commit, in one look-up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from webcrawl.frontier.recent import RecentUrls
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.policy.admission import refusals
from webcrawl.policy.priority import POOR_QUALITY
from webcrawl.policy.scope import PrefixSource, admitting_prefixes, seed_prefixes
from webcrawl.policy.traps import trap_shape
from webcrawl.policy.urls import host_of, site_of, url_key
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.intake.prioritising import Prioritiser
from webcrawl.worker.ledger import Ledger

_LARGE_BATCH = 20_000


def new_record(url: str, reason: Reason, depth: int = 0, **fields: Any) -> UrlRecord:
    return UrlRecord(url, host_of(url), url_key(url), reason, depth, **fields)


def judge(
    crawl: Crawl, records: Sequence[UrlRecord], new_marks: Mapping[str, int]
) -> list[Reason | None]:
    """Why each is refused, if it is."""

    def prefixes_among(needed: Collection[str]) -> set[str]:
        return (crawl.store.prefixes(needed) if needed else {}).keys() | new_marks.keys()

    refused = refusals(records, crawl.options, prefixes_among)
    if crawl.steering.blocked_patterns:
        for index, record in enumerate(records):
            if not refused[index] and crawl.steering.pattern_against(record.url):
                refused[index] = Reason.BLOCKED
    return refused


def refusal_detail(record: UrlRecord, reason: Reason) -> str:
    return (trap_shape(record.url) or "") if reason is Reason.TRAP else ""


class Admission:
    def __init__(self, crawl: Crawl, ledger: Ledger, prioritiser: Prioritiser) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._prioritiser = prioritiser
        self._offered: list[UrlRecord] = []
        self._parent_quality: dict[UrlId | None, float | None] = {}
        # A URL refused as one sort of link may be welcome as another.
        self._recent: dict[tuple[Kind, bool], RecentUrls] = defaultdict(RecentUrls)
        self._requested = RecentUrls()
        self.widened_sites: set[str] = set()  # whose refused URLs deserve a second look
        self._refused_marks: dict[str, str] = {}

    def offer(self, record: UrlRecord) -> None:
        self._offered.append(record)

    def offer_links(
        self,
        parent: UrlRecord,
        urls: Iterable[str],
        kind: Kind = Kind.PAGE,
        facts: Mapping[str, Any] | None = None,
        quality: float | None = None,
    ) -> None:
        reason = Reason.EMBEDDED if kind is Kind.ASSET else Reason.LINK
        depth, parent_id, max_depth = parent.depth + 1, parent.id, self._crawl.options.max_depth
        self._parent_quality[parent_id], shared = quality, facts or {}
        recent = self._recent[kind, max_depth is not None and depth > max_depth]
        self._offered += [
            UrlRecord(url, host_of(url), url_key(url), reason, depth, parent_id, kind, {**shared})
            for url in recent.unseen(urls)
        ]
        if len(self._offered) > _LARGE_BATCH:
            self._ledger.commit_now()

    def was_requested(self, fingerprint: str) -> bool:
        """Lately, by the spider itself."""
        return not self._requested.unseen([fingerprint])

    def widen_scope(self, url: str, prefix: PrefixSource) -> None:
        prefixes = self._ledger.batch.prefixes
        for name in seed_prefixes(url):
            prefixes[name] = max(prefix, prefixes.get(name, 0))
        self.widened_sites.add(site_of(host_of(url)))

    def before_commit(self, *, has_peers: bool) -> None:
        records, self._offered = self._offered, []
        qualities, self._parent_quality = self._parent_quality, {}
        batch, options = self._ledger.batch, self._crawl.options
        admitted = []
        for record, refused in zip(
            records, judge(self._crawl, records, batch.prefixes), strict=True
        ):
            if refused is None:
                admitted.append(record)
                continue
            record.state, record.reason = State.REFUSED, refused
            if detail := refusal_detail(record, refused):
                record.facts["detail"] = detail
            if has_peers and refused is Reason.OUT_OF_SCOPE:
                prefixes = admitting_prefixes(record.url, record.host, options.scope)
                self._refused_marks |= dict.fromkeys(prefixes, record.host)
        self._prioritiser.assign(admitted, qualities)
        batch.inlinks.update(_linked_hosts(admitted, qualities))
        batch.links += records

    def after_commit(self) -> None:
        """Another worker may have added a seed between our look at the marks and our commit."""
        if self._refused_marks:
            late = self._crawl.store.prefixes(self._refused_marks)
            self.widened_sites.update(site_of(self._refused_marks[prefix]) for prefix in late)
            self._refused_marks = {}


def _linked_hosts(
    links: list[UrlRecord], qualities: Mapping[UrlId | None, float | None]
) -> list[str]:
    """Once for each good page of another site that links there."""
    pairs = {(link.parent, link.host) for link in links}
    return [
        host
        for parent, host in pairs
        if parent
        and (qualities.get(parent) or 0) >= POOR_QUALITY
        and site_of(parent[0]) != site_of(host)
    ]
