"""Queueing again the URLs that were set aside, once seeds, options or the run have changed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.policy.priority import priority_of
from webcrawl.store.protocol import Revision
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.intake.admission import judge

_STEP = 2000
# What a change to each rule may let in.
LIFTED_BY = {
    "scope": [Reason.OUT_OF_SCOPE],
    "include": [Reason.NOT_INCLUDED],
    "exclude": [Reason.EXCLUDED],
    "max_depth": [Reason.TOO_DEEP],
    "allow_traps": [Reason.TRAP],
    "allow_networks": [Reason.PRIVATE_ADDRESS],
    "accept": [Reason.UNWANTED_TYPE, Reason.LINKS_ONLY],
    "max_size": [Reason.TOO_LARGE],
    "blocked_patterns": [Reason.BLOCKED],
}
LIFTED_BY_A_SEED = [Reason.OUT_OF_SCOPE, Reason.PRIVATE_ADDRESS]


def rules_in_force(crawl: Crawl) -> dict[str, str]:
    rules = {name: text for name, text in crawl.remembered.items() if name in LIFTED_BY}
    if patterns := crawl.steering.blocked_patterns:
        rules["blocked_patterns"] = "\n".join(pattern.pattern for pattern in patterns)
    return rules


def lifted_reasons(before: Mapping[str, str], now: Mapping[str, str]) -> list[Reason]:
    return [
        r for name, lifts in LIFTED_BY.items() if before.get(name) != now.get(name) for r in lifts
    ]


def requeue(crawl: Crawl, records: Iterable[UrlRecord]) -> Iterator[list[Revision]]:
    """Revisions for those that today's rules treat otherwise, a few at a time."""
    records = iter(records)
    while step := list(islice(records, _STEP)):
        yield [
            Revision(record.state, record.reason, _revised(crawl, record, refused))
            for record, refused in zip(step, judge(crawl, step, {}), strict=True)
            if refused is not record.reason
        ]


def refused_for(
    crawl: Crawl, reasons: Collection[Reason], sites: Collection[str] = ()
) -> Iterable[UrlRecord]:
    present = {reason for _, reason in crawl.store.counts().urls}.intersection(reasons)
    states = [State.REFUSED, State.DONE]
    return crawl.store.urls(states=states, reasons=present, sites=sites) if present else []


def _revised(crawl: Crawl, record: UrlRecord, refused: Reason | None) -> UrlRecord:
    facts = {name: value for name, value in record.facts.items() if name != "detail"}
    if refused:
        return replace(record, state=State.REFUSED, reason=refused, facts=facts, due=None)
    reason = Reason.SEED if record.seed else Reason.LINK
    queued = replace(record, state=State.QUEUED, reason=reason, facts=facts, attempts=0, due=None)
    queued.priority = priority_of(queued, crawl.options.override_for(record.host).priority)
    return queued
