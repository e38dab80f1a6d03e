"""The way into the frontier for every URL: the URL filter, then a front queue.

URLs wait here until the next commit, and are filtered together in one look-up. A refused URL is
stored too, with its reason. The seen test is the store's unique key, so a URL that is already
there is dropped by the commit itself.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.votes import VoteCounter
from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.model.url_meta import Mark, UrlMeta
from webcrawl.policy.priority import POOR_QUALITY
from webcrawl.policy.referers import referer_for
from webcrawl.policy.scope import PrefixSource, admitting_prefixes, origin_prefix, seed_prefixes
from webcrawl.policy.url_filter import refusal_detail, refusals
from webcrawl.policy.urls import host_of, is_literal_host, site_of, url_key

_LARGE_BATCH = 20_000
_NOTHING = UrlMeta()


def filter_urls(
    crawl: Crawl, records: Sequence[UrlRecord], new_prefixes: Collection[str] = ()
) -> list[Reason | None]:
    """Why each URL is refused, if it is. `new_prefixes` are in scope but not yet committed."""

    def in_scope(needed: Collection[str]) -> set[str]:
        return {*crawl.prefixes(needed), *(prefix for prefix in needed if prefix in new_prefixes)}

    refused = refusals(records, crawl.options, in_scope)
    if crawl.steering.blocked_patterns:
        for index, record in enumerate(records):
            if not refused[index] and crawl.steering.pattern_against(record.url):
                refused[index] = Reason.BLOCKED
    return refused


def is_trusted(crawl: Crawl, url: str) -> bool:
    """True for the origin of a seed given as an address or localhost: the guard lets it by."""
    if not is_literal_host(host_of(url)):
        return False
    return PrefixSource.SEED in crawl.prefixes([origin_prefix(url)]).values()


class UrlFilter:
    """Collects the URLs found since the last commit, and adds them to it."""

    def __init__(self, transaction: Transaction, front_queues: FrontQueues) -> None:
        self._transaction = transaction
        self._crawl = transaction.crawl
        self._front_queues = front_queues
        self.votes = VoteCounter(transaction)
        self._found: list[UrlRecord] = []
        self._parent_quality: dict[UrlId | None, float] = {}
        self._widened_sites: set[str] = set()
        self._missing_prefixes: dict[str, str] = {}  # each with a host refused for lack of it

    def enqueue(self, record: UrlRecord) -> None:
        self._found.append(record)
        self._transaction.commit_soon()

    def enqueue_seed(self, record: UrlRecord) -> None:
        self.widen_scope(record.url, PrefixSource.SEED)
        self.enqueue(record)
        Hook.SEED_ENQUEUED.reach()

    def enqueue_links(
        self,
        parent: UrlRecord,
        urls: Iterable[str],
        kind: Kind = Kind.PAGE,
        *,
        shared: UrlMeta = _NOTHING,
        marks: Mapping[str, Mark] | None = None,
        quality: float | None = None,
        depth: int | None = None,
    ) -> None:
        """A page's links, as one batch. Each starts with a copy of `shared`, and its own marks.

        `quality` is that of the page's host.
        """
        reason = Reason.EMBEDDED if kind is Kind.ASSET else Reason.LINK
        depth, source = depth or parent.depth + 1, parent.id
        sends_referer = self._crawl.options.assets
        if quality is not None:
            self._parent_quality[source] = quality
        for url in urls:
            meta = replace(shared, marks=marks.get(url, Mark.NONE)) if marks else replace(shared)
            record = UrlRecord(url, host_of(url), url_key(url), reason, depth, source, kind, meta)
            if record.host != parent.host:
                meta.variant_parent = None
            if sends_referer:
                meta.referer = referer_for(parent.url, url, parent.meta.referrer_policy)
            self._found.append(record)
        if len(self._found) > _LARGE_BATCH:
            self._transaction.commit_soon(at_once=True)

    def widen_scope(self, url: str, source: PrefixSource) -> None:
        prefixes = self._transaction.batch.prefixes
        for prefix in seed_prefixes(url):
            prefixes[prefix] = max(source, prefixes.get(prefix, 0))
        self._widened_sites.add(site_of(host_of(url)))

    def before_commit(self, *, has_peers: bool) -> None:
        records, self._found = self._found, []
        qualities, self._parent_quality = self._parent_quality, {}
        batch, crawl = self._transaction.batch, self._crawl
        admitted, reasons = [], filter_urls(crawl, records, batch.prefixes)
        for record, refused in zip(records, reasons, strict=True):
            if refused is None:
                admitted.append(record)
                continue
            record.state, record.reason = State.REFUSED, refused
            record.meta.detail = refusal_detail(record, refused)
            if has_peers and refused is Reason.OUT_OF_SCOPE:
                prefixes = admitting_prefixes(record.url, record.host, crawl.options.scope)
                self._missing_prefixes |= dict.fromkeys(prefixes, record.host)
        self.votes.before_commit(admitted)
        self._front_queues.assign(admitted, qualities)
        # A host gains an in-link for each good page of another site that links to it.
        batch.inlinks.update(
            host
            for parent, host in {(r.parent, r.host) for r in admitted if r.kind is Kind.PAGE}
            if parent
            and qualities.get(parent, 0) >= POOR_QUALITY
            and site_of(parent[0]) != site_of(host)
        )
        batch.links += records

    def after_commit(self) -> set[str]:
        """The sites that have come into scope, whose refused URLs must be filtered again."""
        sites, self._widened_sites = self._widened_sites, set()
        missing, self._missing_prefixes = self._missing_prefixes, {}
        if missing:  # a peer may have added a seed between our look at the scope and our commit
            sites.update(site_of(missing[late]) for late in self._crawl.prefixes(missing))
        return sites
