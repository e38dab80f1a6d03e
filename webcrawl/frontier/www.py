"""Trying a seed with `www.` when its own name fails in DNS or in TLS."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from webcrawl.crawl.network import Network
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model.http import FetchFailed, NoQuickReply
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.standing import FIRST_CONTACT
from webcrawl.policy.urls import host_of, is_literal_host, new_record, origin_of, site_of

_IN_TLS = (Reason.BAD_CERTIFICATE, Reason.TLS_FAILED)
_OF_THE_NAME = (Reason.NO_SUCH_HOST, Reason.DNS_FAILED, *_IN_TLS)


@dataclass
class WwwFallback:
    """A seed moves only to a name that does better, so a dead domain keeps its own cause."""

    transaction: Transaction
    url_filter: UrlFilter
    network: Network

    async def takes_over(
        self,
        host: HostQueue,
        origin: str,
        failure: FetchFailed,
        read_robots: Callable[[str], Awaitable[None]],
    ) -> bool:
        """Whether the origin's seeds have moved to `www.`, after this failure of its robots.txt."""
        health = host.health_of(origin)
        if failure.reason not in _OF_THE_NAME or isinstance(failure, NoQuickReply):
            return False
        if (
            health.answered
            or health.failures
            or is_literal_host(host.name)
            or host.name.startswith("www.")
        ):
            return False
        if not _seeds_at(host, origin):
            return False
        try:
            await self.network.addresses_of(f"www.{host.name}", FIRST_CONTACT)
            if failure.reason in _IN_TLS:
                await read_robots(_with_www(origin) + "/")
        except FetchFailed as other:
            if other.reason not in (Reason.ROBOTS, Reason.CRAWL_DELAY):  # which are answers
                return False
        for record in _seeds_at(host, origin):
            host.urls.remove(record)
            url = record.meta.target = _with_www(record.url)
            meta = UrlMeta(seed=url, is_bare_domain=record.meta.is_bare_domain)
            self.url_filter.enqueue_seed(new_record(url, Reason.SEED, parent=record.id, meta=meta))
            refusal = Outcome(State.REFUSED, Reason.NO_BARE_NAME, str(failure))
            record_outcome(self.transaction, host, record, refusal)
        return True


def _seeds_at(host: HostQueue, origin: str) -> list[UrlRecord]:
    """With the URLs that they redirect to on their own site."""
    at_origin = (record for record in host.urls if origin_of(record.url) == origin)
    return [r for r in at_origin if r.seed_url and site_of(host_of(r.seed_url)) == host.site]


def _with_www(url: str) -> str:
    return url.replace("://", "://www.", 1)
