"""Links between sites, as votes in the store. `policy/reputation.py` says what they are worth."""

from collections.abc import Collection, Iterable

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.recent import RecentUrls
from webcrawl.model.reasons import Reason
from webcrawl.model.records import Kind, UrlRecord, Votes
from webcrawl.policy.reputation import counts, vote_of
from webcrawl.policy.scope import site_prefix
from webcrawl.policy.urls import host_of, site_of

_RECENT_CHARS = 4_000_000


def votes_beyond_seeds(crawl: Crawl, sites: Collection[str]) -> dict[str, Votes]:
    """Leaves out the sites of seeds, and those that a seed has moved to."""
    seeded = crawl.prefixes([site_prefix(site) for site in sites])
    beyond = [site for site in sites if site_prefix(site) not in seeded]
    stored = crawl.store.votes(beyond) if beyond else {}
    return {site: stored.get(site, {}) for site in beyond}


class VoteCounter:
    """Collects the links from one site to another since the last commit."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._crawl = transaction, transaction.crawl
        self._recent = RecentUrls(_RECENT_CHARS)
        self._links: list[str] = []  # each is a site and the host that it links to

    def note_links(self, source_host: str, urls: Iterable[str]) -> None:
        """Seen URLs count too, as most sites link to the same front page."""
        if self._crawl.options.scope == "web":
            source = site_of(source_host)
            hosts = (host for host in set(map(host_of, urls)) if site_of(host) != source)
            self._links += self._recent.unseen([f"{source} {host}" for host in hosts])

    def before_commit(self, admitted: list[UrlRecord]) -> None:
        """Add the new votes to the batch, and give each host that gains by them another look."""
        if self._crawl.options.scope != "web":
            return
        batch = self._transaction.batch
        for record in [record for record in admitted if record.reason is not Reason.LINK]:
            if record.seed_url or record.kind is Kind.ASSET:
                batch.unparked[record.host] = Reason.LOW_TRUST
            if record.parent and record.kind is not Kind.ASSET:
                self.note_links(record.parent[0], [record.url])
            elif record.reason is Reason.IN_ROBOTS and record.meta.invited_by:
                self.note_links(host_of(record.meta.invited_by), [record.url])
        links, self._links = [link.split(" ") for link in self._links], []
        sites = {name for source, host in links for name in (source, site_of(host))}
        known = votes_beyond_seeds(self._crawl, sites)
        for source, host in links:
            if (target := site_of(host)) not in known:
                continue
            sponsor, distance = vote_of(source, known.get(source), target)
            if counts(sponsor, distance, known[target]):
                known[target][sponsor] = batch.votes.setdefault(target, {})[sponsor] = distance
            if target in batch.votes:
                batch.unparked[host] = Reason.LOW_TRUST
