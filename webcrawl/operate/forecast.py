"""What the rules would do with a URL that has not had its turn, by what the store knows today."""

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.operate.effective_status import EffectiveStatus, EffectiveStatuses
from webcrawl.policy import traps
from webcrawl.policy.addresses import AddressGuard, parse_address
from webcrawl.policy.robots import Robots
from webcrawl.policy.scope import PrefixSource, origin_prefix
from webcrawl.policy.urls import origin_of
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.intake.admission import judge, refusal_detail


def forecast(crawl: Crawl, record: UrlRecord) -> EffectiveStatus | None:
    """None if nothing is against it. The rules are asked in a worker's order."""
    if refused := judge(crawl, [record], {})[0]:
        return EffectiveStatus(State.REFUSED, refused, refusal_detail(record, refused))
    if (status := EffectiveStatuses(crawl).of(record)).state is not State.QUEUED:
        return status
    if _is_private(crawl, record):
        return EffectiveStatus(State.REFUSED, Reason.PRIVATE_ADDRESS, record.host)
    if not (host := crawl.store.find_host(record.host)):
        return None
    if rules := (host.rules or {}).get(origin_of(record.url)):
        robots = Robots(rules["robots"], crawl.options.user_agent)
        if not robots.allows(record.url):
            return EffectiveStatus(
                State.REFUSED, Reason.ROBOTS, robots.deciding_rule(record.url) or ""
            )
    is_cut = traps.Patterns(host.facts.get("patterns")).status(record.url) is traps.TrapStatus.CUT
    if is_cut and not _is_exempt_from_cuts(crawl, record):
        detail = f"{traps.pattern_of(record.url)} kept giving empty or duplicate pages"
        return EffectiveStatus(State.REFUSED, Reason.TRAP, detail)
    return None


def _is_private(crawl: Crawl, record: UrlRecord) -> bool:
    if not parse_address(record.host) or AddressGuard(crawl.options.allow_networks).allows(
        record.host
    ):
        return False
    return PrefixSource.SEED not in crawl.store.prefixes([origin_prefix(record.url)]).values()


def _is_exempt_from_cuts(crawl: Crawl, record: UrlRecord) -> bool:
    allowed = crawl.options.allow_traps
    is_exempt = record.seed or record.kind is not Kind.PAGE or "listed" in record.facts
    return is_exempt or bool(allowed and allowed.search(record.url))
