"""Holding each site beyond the seeds to its allowance, before even its name is looked up."""

from collections.abc import Collection
from dataclasses import dataclass

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.votes import votes_beyond_seeds
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.reputation import OPENING_COST, allowance_of
from webcrawl.policy.urls import origin_of


@dataclass
class Allowances:
    """An allowance is a quota. A host pays for one URL at a time, so failures cost it too."""

    transaction: Transaction
    quotas: Quotas

    def read(self, hosts: Collection[HostQueue]) -> None:
        """For hosts just leased, and again for those that run short."""
        crawl = self.transaction.crawl
        if crawl.options.scope == "web":
            votes = votes_beyond_seeds(crawl, {host.site for host in hosts})
            for host in hosts:
                found = votes.get(host.site)
                host.allowance = None if found is None else allowance_of(host.site, found)

    def is_spent(self, host: HostQueue) -> bool:
        """For a host that could not pay, as of the quotas' last renewal."""
        quota = host.allowance and host.allowance.quota
        return bool(quota and host.short_of == quota and self.quotas.left(quota) <= 0)

    def pay(self, host: HostQueue) -> bool:
        """For the host's first URL. If False, the host is scheduled again after the next round."""
        if host.allowance is None or host.state.is_paid or self._is_free(host.urls[0]):
            return True
        quota = host.allowance.quota
        cost = 1 if origin_of(host.urls[0].url) in host.rules else OPENING_COST
        if not self.quotas.take_up_to(quota, cost, host):
            if host.short_of != quota:
                self.transaction.commit_soon()
            host.short_of = quota
            return False
        host.short_of, host.state.is_paid = None, True
        self.transaction.batch.spent[quota] += cost
        self.transaction.save_host(host)
        return True

    def park_new_urls(self, host: HostQueue) -> None:
        """In a recrawl the host goes on with its revisits."""
        assert host.allowance
        outcome = Outcome(State.PARKED, Reason.LOW_TRUST, host.allowance.basis)
        for record in [record for record in host.urls if not self._is_free(record)]:
            host.urls.remove(record)
            record_outcome(self.transaction, host, record, outcome)
        host.short_of = None
        self.transaction.commit_soon()

    def _is_free(self, record: UrlRecord) -> bool:
        lifted = self.transaction.crawl.options.allow_traps
        is_new = record.meta.checked is None and record.meta.visits is None
        if record.kind is Kind.ASSET or record.is_spider_request or record.seed_url or not is_new:
            return True
        return bool(lifted and lifted.search(record.url))
