"""Queueing stored URLs and parked hosts again, when a run starts or its seeds or options change.

Finding them may take a scan of the whole store. A worker scans in the background, in short steps,
and notes a scan as done only after its last commit, so that a later run finishes it after a crash.
"""

import asyncio
import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from webcrawl.crawl.crawl import RUN_STARTED, Crawl
from webcrawl.crawl.tasks import BackgroundTasks
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier import revisits
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.url_filter import filter_urls
from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import NOT_THE_PAGE, Reason, State
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.policy.url_filter import refusal_detail
from webcrawl.policy.urls import site_of
from webcrawl.store.protocol import Revision, UrlQuery

Steps = Iterable[list[Revision]]
Change = Callable[[UrlRecord], UrlRecord | None]  # gives the new record, or None to leave it

# What a change to each rule may let in.
_LIFTED_BY = {
    "scope": [Reason.OUT_OF_SCOPE],
    "include": [Reason.NOT_INCLUDED],
    "exclude": [Reason.EXCLUDED],
    "max_depth": [Reason.TOO_DEEP],
    "allow_traps": [Reason.TRAP, Reason.LOW_TRUST],
    "allow_actions": [Reason.ACTION],
    "variants": [Reason.VARIANT],
    "allow_variants": [Reason.VARIANT],
    "nofollow": [Reason.NOFOLLOW],
    "noindex": [Reason.VARIANT],
    "allow_pages": list(NOT_THE_PAGE),
    "cookies": [Reason.LOGIN_WALL, Reason.CONSENT_WALL],
    "host_headers": [Reason.LOGIN_WALL, Reason.CONSENT_WALL],
    "render": [Reason.NEEDS_RENDERING, Reason.SOFT_404, Reason.VARIANT],
    "allow_networks": [Reason.PRIVATE_ADDRESS],
    "accept": [Reason.UNWANTED_TYPE, Reason.LINKS_ONLY, Reason.VARIANT],
    "max_size": [Reason.TOO_LARGE],
    "blocked_patterns": [Reason.BLOCKED],
}
LIFTED_BY_A_SEED = [Reason.OUT_OF_SCOPE, Reason.PRIVATE_ADDRESS, Reason.LOW_TRUST]
_HOLDS_THAT_OPTIONS_LIFT = (
    Reason.SITE_BUDGET,
    Reason.LOW_TRUST,
    Reason.CRAWL_DELAY,
    Reason.BLOCKED,
    Reason.PAUSED,
)
_UNPARKED_FOR = "unparked_for"  # a shared value: the last run that has retried all it found parked
_FILTERED_WITH = "judged_with"  # a shared value: the rules that the refused URLs last met
_REVISIONS_PER_COMMIT = 2000


def scan_refused(
    crawl: Crawl, reasons: Collection[Reason], sites: Collection[str] = ()
) -> Iterable[list[UrlRecord]]:
    """The counters spare the scan when no URL has such a reason."""
    present = {reason for _, reason in crawl.store.counts().urls}.intersection(reasons)
    query = UrlQuery([State.REFUSED, State.DONE, State.PARKED, State.DEAD], present, sites)
    return crawl.store.scan_urls(query) if present else ()


def refilter(crawl: Crawl, front_queues: FrontQueues, records: list[UrlRecord]) -> list[Revision]:
    """Revisions for the URLs that today's rules queue, or refuse for another reason."""
    revisions = []
    for old, refused in zip(records, filter_urls(crawl, records), strict=True):
        if refused is not old.reason:
            new = replace(old, meta=replace(old.meta, detail=""), due=None)
            if refused:
                new.state, new.reason = State.REFUSED, refused
                new.meta.detail = refusal_detail(new, refused)
            else:
                queue_afresh(new, front_queues)
            revisions.append(Revision(old.state, old.reason, new))
    return revisions


def queue_afresh(record: UrlRecord, front_queues: FrontQueues) -> None:
    record.state, record.attempts, record.due = State.QUEUED, 0, None
    record.reason = Reason.SEED if record.seed else Reason.LINK
    record.priority = front_queues.priority(record)


@dataclass
class Requeuer:
    """Changes URLs that this worker has not leased, by adding revisions to its commits."""

    transaction: Transaction
    tasks: BackgroundTasks
    front_queues: FrontQueues

    def revise(self, ids: Collection[UrlId], change: Change) -> list[UrlRecord]:
        """Change a few known URLs. Returns them as they were."""
        records = list(self.transaction.crawl.store.find_urls(ids).values())
        self.transaction.batch.revisions += self._revisions(records, change)
        return records

    def lift_holds(self) -> None:
        """A host whose hold still applies is soon parked again."""
        self._run(self._unpark(_HOLDS_THAT_OPTIONS_LIFT))

    def start_scans(self) -> None:
        """Start each scan that the run or its options call for, and that no worker has finished."""
        crawl = self.transaction.crawl
        if (run := crawl.values.get(RUN_STARTED, "")) != crawl.values.get(_UNPARKED_FOR, ""):
            self._run(self._unpark_all(), {_UNPARKED_FOR: run})
        before = json.loads(crawl.values.get(_FILTERED_WITH, "{}"))
        rules = {name: text for name, text in crawl.remembered.items() if name in _LIFTED_BY}
        if patterns := crawl.steering.blocked_patterns:
            rules["blocked_patterns"] = "\n".join(pattern.pattern for pattern in patterns)
        changed = [name for name in _LIFTED_BY if before.get(name) != rules.get(name)]
        if lifted := [reason for name in changed for reason in _LIFTED_BY[name]]:
            scan = scan_refused(crawl, lifted)
            if changed == ["allow_pages"]:  # only a fetch would show that the others still stand
                allowed = crawl.options.allow_pages
                scan = ([r for r in step if allowed and allowed.search(r.url)] for step in scan)
            self._run(self._refilter(scan), {_FILTERED_WITH: json.dumps(rules)})
        if mode := revisits.sweep_needed(crawl):
            ended = crawl.store.scan_urls(UrlQuery([State.DONE, State.DEAD, State.REFUSED]))
            steps = (self._revisions(s, lambda r: revisits.rescheduled(crawl, r)) for s in ended)
            self._run(steps, {revisits.SWEPT_FOR: mode})

    def sites_came_into_scope(self, sites: Collection[str]) -> None:
        if refused := scan_refused(self.transaction.crawl, LIFTED_BY_A_SEED, sites):
            self._run(self._refilter(refused))

    async def queue_variants(self, host: str, traits: Collection[str]) -> None:
        """Queue, and commit, what a host skipped by rules that have proved wrong."""
        await self.transaction.flush()  # only a committed refusal can be revised
        Hook.RULE_DROPPED.reach()
        scan = scan_refused(self.transaction.crawl, [Reason.VARIANT], [site_of(host)])
        details = tuple(f"{trait} " for trait in traits)
        ours = (
            [r for r in rs if r.host == host and r.meta.detail.startswith(details)] for rs in scan
        )
        await self._take(self._refilter(ours))

    def _revisions(self, records: list[UrlRecord], change: Change) -> list[Revision]:
        revisions = [Revision(r.state, r.reason, new) for r in records if (new := change(r))]
        for _, _, record in revisions:
            if record.state is State.QUEUED:
                record.priority = self.front_queues.priority(record)
        return revisions

    def _unpark(self, reasons: Iterable[Reason | None]) -> Steps:
        store = self.transaction.crawl.store
        return ([] for reason in reasons for _ in store.unpark_in_steps(reason))

    def _unpark_all(self) -> Steps:
        """Whatever an earlier run parked gets another try."""
        store = self.transaction.crawl.store
        yield from self._unpark([None])
        if any(state is State.PARKED for state, _ in store.counts().urls):
            yield from self._refilter(store.scan_urls(UrlQuery([State.PARKED])))

    def _refilter(self, scan: Iterable[list[UrlRecord]]) -> Steps:
        return (refilter(self.transaction.crawl, self.front_queues, step) for step in scan)

    def _run(self, steps: Steps, done: dict[str, str] | None = None) -> None:
        """Take the steps in the background, then write the shared values in `done`."""

        async def run() -> None:
            await self._take(steps)
            if done:
                self.transaction.crawl.set_values(done)

        self.tasks.start(run(), then=self.transaction.commit_soon)

    async def _take(self, steps: Steps) -> None:
        transaction = self.transaction
        for revisions in steps:
            transaction.batch.revisions += revisions
            is_full = len(transaction.batch.revisions) >= _REVISIONS_PER_COMMIT
            await (transaction.flush() if is_full else asyncio.sleep(0))
        if transaction.batch.revisions:
            await transaction.flush()
