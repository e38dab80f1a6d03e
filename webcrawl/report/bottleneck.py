"""The one thing that most limits a running crawl's pace, from its workers' heartbeats."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple

from webcrawl.model.records import WorkerReport
from webcrawl.options import Options
from webcrawl.report.wording import counted

_BUSY, _BLOCKED = 0.85, 0.4  # of a worker's time
_HELD_BACK = 0.05  # of the leased hosts
_NAMED = 3


class Bottleneck(NamedTuple):
    """Its name, and what would lift it."""

    name: str
    advice: str


_CONCURRENCY = Bottleneck("concurrency", "A higher concurrency, or more workers, would go faster.")
_POLITENESS = Bottleneck(
    "politeness", "Hosts wait out their pauses; only more hosts or a shorter delay would go faster."
)
_SLOW = Bottleneck("slow replies", "Most hosts are still answering their last request.")
_PAUSES = Bottleneck("long pauses", "What is left waits out a back-off, a retry or a long delay.")
_FAILING = Bottleneck("failing hosts", "What is left is further tries of failing hosts.")
_ADDRESS = "a shared address"
# By what a host waits for. These are our own limits: the host itself is ready.
_LIMITS = {
    "concurrency": _CONCURRENCY,
    "rate": Bottleneck("rate", "The crawl sends as many requests as rate allows."),
    "DNS": Bottleneck("DNS", "Look-ups are slow or unanswered; see dns_servers."),
    "the share of unproven hosts": Bottleneck(
        "unproven hosts", "New or failing hosts fill their share of concurrency."
    ),
    "a page budget": Bottleneck(
        "a page budget", "The last pages of a budget are being shared out."
    ),
}
_OTHERS = {"replies": _SLOW, "robots.txt": _SLOW, "back-off": _PAUSES, "a retry": _PAUSES}


def bottleneck_of(
    reports: list[WorkerReport], options: Options, *, has_work: bool, is_all_failing: bool = False
) -> Bottleneck | None:
    if not reports:
        return None
    if any(report.outage for report in reports):
        return Bottleneck("our own network", "No host answers.")
    if is_all_failing:
        return _FAILING
    cpu, store_wait = fmean(r.cpu for r in reports), fmean(r.store_wait for r in reports)
    if store_wait > max(cpu, _BLOCKED):
        advice = f"Workers wait for it, or for the disk, {store_wait:.0%} of the time."
        return Bottleneck("the store", advice)
    if (busy := min(1.0, cpu + store_wait)) >= _BUSY:
        advice = f"Workers are {busy:.0%} busy; with many hosts, more cores would go faster."
        return Bottleneck("CPU", advice)
    waits = sum((Counter(report.waits) for report in reports), Counter())
    if not waits:  # a host that must wait long is not leased
        return _PAUSES if has_work else None
    waits -= sum((Counter(report.failing) for report in reports), Counter())
    if not waits:  # what they wait for costs no pages
        return _FAILING
    limit = max([_ADDRESS, *_LIMITS], key=waits.__getitem__)
    if waits[limit] >= _HELD_BACK * waits.total():
        return _LIMITS.get(limit) or _shared_address(reports, options)
    if all(report.full for report in reports):  # hosts wait in the store for a place
        return _CONCURRENCY
    kinds = Counter[Bottleneck]()
    for wait, hosts in waits.items():
        kinds[_OTHERS.get(wait, _POLITENESS)] += hosts
    return kinds.most_common(1)[0][0]


def _shared_address(reports: list[WorkerReport], options: Options) -> Bottleneck:
    crowded = sum((Counter(report.crowded) for report in reports), Counter())
    named = [f"{name} ({counted(n, 'connection')})" for name, n in crowded.most_common(_NAMED)]
    rule = "ip_connections sets the limit" if options.ip_connections else "the limit adapts"
    return Bottleneck(_ADDRESS, f"Sites wait for {', '.join(named) or 'one address'}; {rule}.")
