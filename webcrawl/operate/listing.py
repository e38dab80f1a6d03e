"""The rows of `webcrawl list` and `variants`, streamed from the store."""

from collections.abc import Iterator

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import STEERED, Reason, State
from webcrawl.operate.tables import Rows
from webcrawl.policy.urls import is_under, site_of
from webcrawl.policy.variants import VariantRules, evidence_of
from webcrawl.report.effective_status import PENDING, EffectiveStatuses, final_records

COLUMNS = ("url", "state", "reason", "detail", "depth", "attempts", "fetched_at", "target")


def list_urls(
    crawl: Crawl, states: list[State], reasons: list[Reason], hosts: list[str], *, seeds: bool
) -> Rows:
    """A seed's outcome is that of the end of its redirects, which is then its `target`."""
    store, statuses = crawl.store, EffectiveStatuses(crawl.store, crawl.steering)
    # The store's filters know nothing of parked hosts and redirects, so they only narrow.
    may_be_pending = not {State.QUEUED, State.PARKED, State.REFUSED}.isdisjoint(states)
    is_of_hosts = not {*STEERED, *store.counts().parked_hosts}.isdisjoint(reasons)
    for record in store.urls(
        states=() if seeds else {*states, *(PENDING if may_be_pending else ())},
        reasons=() if seeds or is_of_hosts else reasons,
        sites=set(map(site_of, hosts)),
        seeds_only=seeds,
    ):
        if hosts and not is_under(record.host, hosts):
            continue
        last = final_records(store, [record])[0] if seeds else record
        state, reason, detail = statuses.of(last)
        if (states and state not in states) or (reasons and reason not in reasons):
            continue
        captures = last.meta.captures
        fetched_at = captures[-1].date if captures else None
        target = record.meta.target if last is record else last.url
        cells = record.url, state, reason, detail, record.depth, last.attempts, fetched_at, target
        yield dict(zip(COLUMNS, cells, strict=True))


def list_variant_rules(crawl: Crawl, hosts: list[str]) -> Rows:
    """The rules in force, on each host that is named or has skipped a URL."""
    skipped = crawl.store.urls(
        states=[State.REFUSED], reasons=[Reason.VARIANT], sites=set(map(site_of, hosts))
    )
    for name in sorted({record.host for record in skipped}.union(hosts)):
        if (not hosts or is_under(name, hosts)) and (host := crawl.store.find_host(name)):
            rules = VariantRules(host.state.stats.variants, crawl.options).in_force()
            for rule, stats in sorted(rules.items(), key=lambda pair: -pair[1].skipped):
                row = {"host": name, "rule": rule, "gives": stats.gives, "samples": stats.variants}
                yield row | {"skipped": stats.skipped, "evidence": evidence_of(rule, stats)}


def url_lines(rows: Rows, *, has_header: bool) -> Iterator[str]:
    if has_header:
        yield f"{'STATE':<9}{'REASON':<20}URL"
    for row in rows:
        line = f"{row['state']:<9}{row['reason']:<20}{row['url']}"
        line += f"  -> {row['target']}" if row["target"] else ""
        yield line + (f"  ({row['detail']})" if row["detail"] else "")
