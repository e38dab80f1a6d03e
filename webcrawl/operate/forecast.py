"""What the rules would do with a URL that has not had its turn, by what the store knows today."""

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.preconditions import Candidate, Logins, verdicts
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.url_filter import filter_urls, is_trusted, refusal_detail
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.policy.addresses import AddressGuard, parse_address
from webcrawl.policy.urls import origin_of
from webcrawl.report.effective_status import EffectiveStatus, EffectiveStatuses


def forecast(crawl: Crawl, record: UrlRecord) -> EffectiveStatus | None:
    """None if nothing is against the URL. The frontier's own filter and preconditions decide."""
    if refused := filter_urls(crawl, [record])[0]:
        return EffectiveStatus(State.REFUSED, refused, refusal_detail(record, refused))
    if (
        status := EffectiveStatuses(crawl.store, crawl.steering).of(record)
    ).state is not State.QUEUED:
        return status
    guard = AddressGuard(crawl.options.allow_networks)
    is_private = parse_address(record.host) and not guard.allows(record.host)
    if is_private and not is_trusted(crawl, record.url):
        return EffectiveStatus(State.REFUSED, Reason.PRIVATE_ADDRESS, record.host)
    stored, now = crawl.store.find_host(record.host) or HostRecord(record.host), crawl.now()
    host = HostQueue(stored, crawl.options, now)
    context = crawl, FrontQueues(crawl, {}), Quotas(crawl, ""), Logins()
    for verdict in verdicts(Candidate(record, origin_of(record.url), host, now, *context)):
        if isinstance(verdict, Outcome) and verdict.state is State.REFUSED:  # the rest only delay
            return EffectiveStatus(*verdict[:3])
    return None
