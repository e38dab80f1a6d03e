"""The seen set: every URL that the crawl has met, and what became of it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec.structs import replace

from webcrawl.model.reasons import LIFTABLE, Reason, State
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.policy.redirects import MAX_HOPS, chain_after
from webcrawl.policy.scope import admitting_prefixes, seed_has_moved, seed_prefixes
from webcrawl.policy.url_filter import is_too_deep
from webcrawl.threaded.rules import Rules
from webcrawl.threaded.targets import NAMES_HOST, Target

Status = Literal["fetched", "redirected", "failed", "refused", "parked", "queued"]
_STATUSES: dict[State, Status] = {
    State.DONE: "fetched",
    State.DEAD: "failed",
    State.REFUSED: "refused",
    State.PARKED: "parked",
    State.QUEUED: "queued",
}


class Outcome(NamedTuple):
    """What became of one URL, as `Crawler.outcomes` gives it."""

    status: Status
    depth: int
    error: str | None  # the last failure, or the rule that stopped it
    attempts: int
    parent: str | None  # the page that led to it first


class Pages:
    """All of a Crawler's URLs. Each method that lets URLs in returns those to queue."""

    def __init__(self, rules: Rules) -> None:
        self.fetched: list[str] = []
        self.changed: list[UrlRecord] = []  # since whoever saves them last looked
        self._rules = rules
        self._seen: dict[UrlId, UrlRecord] = {}
        self._prefixes: set[str] = set()

    def start(self, seed: Target, earlier: Iterable[UrlRecord]) -> list[UrlRecord]:
        """What earlier runs left unfetched is filtered again, by this run's rules."""
        self._seen = {record.id: record for record in earlier}
        first = UrlRecord(*seed, Reason.SEED)
        first = self._seen.setdefault(first.id, first)
        first.seed = True
        if first.state not in (State.DONE, State.DEAD):
            first.depth, first.parent = 0, None
        self.changed.append(first)
        records = self._seen.values()
        for record in records:
            if record.seed or record.meta.adopted:
                self._widen_scope(record)
        fetched = sorted((r.meta.order, r.url) for r in records if r.meta.order is not None)
        self.fetched = [url for _, url in fetched]
        return [r for r in records if r.state not in (State.DONE, State.DEAD) and self._admit(r)]

    def succeed(self, page: UrlRecord, links: Iterable[Target]) -> list[UrlRecord]:
        page.meta = replace(page.meta, order=len(self.fetched))
        self.fetched.append(page.url)
        self.record_outcome(page, State.DONE, Reason.HANDLED)
        new = (
            UrlRecord(*link, Reason.LINK, page.depth + 1, page.id)
            for link in links
            if (link.host, link.key) not in self._seen
            or self._seen[link.host, link.key].reason in LIFTABLE
        )
        return [record for record in new if self._enqueue(record)]

    def redirect(self, page: UrlRecord, target: Target) -> list[UrlRecord]:
        if (chain := chain_after(page)) is None:
            error = f"over {MAX_HOPS} redirects"
            self.record_outcome(page, State.DEAD, Reason.TOO_MANY_REDIRECTS, error)
            return []
        self.record_outcome(page, State.DONE, Reason.REDIRECTED)
        hop = UrlRecord(*target, Reason.REDIRECT_TARGET, page.depth, page.id)
        hop.meta.chain = chain
        hop.meta.seed = seed = None if NAMES_HOST in (page.host, hop.host) else page.seed_url
        if seed and seed_has_moved(seed, hop.url):
            page.meta = replace(page.meta, adopted=hop.url)
            self._widen_scope(page)
        earlier = self._seen.get(hop.id)
        if earlier and earlier.reason is Reason.REDIRECTED and hop.key in chain:
            # A hop back into its own chain, usually with a new cookie.
            earlier.url, earlier.attempts = hop.url, 0
            earlier.meta = replace(earlier.meta, chain=chain, seed=seed or earlier.meta.seed)
            return [earlier] if self._admit(earlier) else []
        return [hop] if self._enqueue(hop) else []

    def record_outcome(
        self, record: UrlRecord, state: State, reason: Reason, error: str = ""
    ) -> None:
        """The meta is replaced and never changed, so a shallow copy of a record is a snapshot."""
        record.state, record.reason = state, reason
        if error != record.meta.detail:
            record.meta = replace(record.meta, detail=error)
        self.changed.append(record)

    def outcomes(self) -> dict[str, Outcome]:
        return {
            record.url: Outcome(
                "redirected" if record.reason is Reason.REDIRECTED else _STATUSES[record.state],
                record.depth,
                record.meta.detail or None,
                record.attempts,
                self._seen[record.parent].url if record.parent else None,
            )
            for record in self._seen.values()
        }

    def _enqueue(self, record: UrlRecord) -> bool:
        earlier = self._seen.get(record.id)
        if earlier and (earlier.reason not in LIFTABLE or self._refusal(record)):
            return False
        self._seen[record.id] = record
        self.changed.append(record)
        return self._admit(record)

    def _admit(self, record: UrlRecord) -> bool:
        if refusal := self._refusal(record):
            if refusal is not record.reason:
                self.record_outcome(record, State.REFUSED, refusal, refusal.phrase)
            return False
        if record.state is not State.QUEUED:
            self.record_outcome(record, State.QUEUED, Reason.SEED if record.seed else Reason.LINK)
        return True

    def _refusal(self, record: UrlRecord) -> Reason | None:
        scope, max_depth = self._rules.scope, self._rules.max_depth
        if scope and record.host != NAMES_HOST and not record.seed_url:
            prefixes = admitting_prefixes(record.url, record.host, scope)
            if prefixes and self._prefixes.isdisjoint(prefixes):
                return Reason.OUT_OF_SCOPE
        return Reason.TOO_DEEP if is_too_deep(record, max_depth) else None

    def _widen_scope(self, record: UrlRecord) -> None:
        if self._rules.scope and record.host != NAMES_HOST:
            if record.seed:
                self._prefixes.update(seed_prefixes(record.url))
            if adopted := record.meta.adopted:
                self._prefixes.update(seed_prefixes(adopted))
