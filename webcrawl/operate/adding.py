"""Adding seeds from outside the workers."""

import logging
from collections import Counter
from collections.abc import Iterator

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.requeue import LIFTED_BY_A_SEED, scan_refused
from webcrawl.frontier.seeds import seed_records
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.operate.presence import wait_for_workers
from webcrawl.operate.reading import batches
from webcrawl.operate.retrying import requeue
from webcrawl.policy.urls import site_of
from webcrawl.seeds.reader import BadLine, read_seeds

logger = logging.getLogger(__name__)

_STEP = 2000
_SITES_PER_LOOK = 50_000


def add_seeds(crawl: Crawl, seeds: str) -> Counter[str]:
    """Counts the seeds that were `added`, `known`, `blocked` or `skipped`, and the URLs that they
    `brought_in` to the scope."""
    counts: Counter[str] = Counter()
    sites: set[str] = set()
    for step in batches(_records(crawl, seeds, counts), _STEP):
        _commit(crawl, list({record.id: record for record in step}.values()), counts)
        sites.update(site_of(record.host) for record in step)
        if len(sites) >= _SITES_PER_LOOK:
            counts["brought_in"] += _requeue_refused(crawl, sites)
            sites = set()
    if sites:
        counts["brought_in"] += _requeue_refused(crawl, sites)
        crawl.store.unpark_hosts(Reason.SITE_BUDGET)  # an adopted site's limit is lower
        crawl.store.unpark_hosts(Reason.LOW_TRUST)
    return counts


def _records(crawl: Crawl, seeds: str, counts: Counter[str]) -> Iterator[UrlRecord]:
    for line in read_seeds(seeds):
        if isinstance(line, BadLine):
            logger.warning("Skipped number %d: %s: %s", line.number, line.problem, line.text)
        elif line.credentials:
            logger.warning(
                "Skipped %s: credentials are never stored, so give it to crawl", line.url
            )
        elif records := seed_records(line, crawl.options):
            yield from records
            continue
        counts["skipped"] += 1


def _commit(crawl: Crawl, records: list[UrlRecord], counts: Counter[str]) -> None:
    transaction = Transaction(crawl, worker="")
    url_filter = UrlFilter(transaction, FrontQueues(crawl, {}))
    known = crawl.store.find_urls([record.id for record in records])
    for record in records:
        url_filter.enqueue_seed(record)
        counts["known" if record.id in known and known[record.id].seed else "added"] += 1
        counts["blocked"] += crawl.steering.blocks(record.url, record.host)
    url_filter.before_commit(has_peers=False)
    crawl.store.commit(None, transaction.batch)


def _requeue_refused(crawl: Crawl, sites: set[str]) -> int:
    # A worker may be about to commit links that it filtered by the old scope.
    wait_for_workers(crawl.store)
    return sum(requeue(crawl, step) for step in scan_refused(crawl, LIFTED_BY_A_SEED, sites))
