"""Adding seeds from outside the workers."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.operate.presence import wait_for_workers
from webcrawl.policy.priority import priority_of
from webcrawl.policy.scope import PrefixSource, seed_prefixes
from webcrawl.policy.urls import resolve, site_of
from webcrawl.seeds.reader import BadLine, read_seeds
from webcrawl.store.protocol import Batch
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.intake import second_look
from webcrawl.worker.intake.admission import judge, new_record

logger = logging.getLogger(__name__)

_STEP = 2000
_SITES_PER_LOOK = 50_000


def add_seeds(crawl: Crawl, seeds: str) -> Counter[str]:
    """Counts the seeds that were `added`, `known`, `blocked` or `skipped`, and the URLs that they
    `brought_in` to the scope."""
    counts: Counter[str] = Counter()
    records = _records(seeds, counts)
    sites: set[str] = set()
    while step := list({record.id: record for record in islice(records, _STEP)}.values()):
        _commit(crawl, step, counts)
        sites.update(site_of(record.host) for record in step)
        if len(sites) >= _SITES_PER_LOOK:
            counts["brought_in"] += _look_again(crawl, sites)
            sites = set()
    if sites:
        counts["brought_in"] += _look_again(crawl, sites)
        crawl.store.unpark_hosts(Reason.SITE_BUDGET)  # an adopted site's limit is lower
    return counts


def _records(seeds: str, counts: Counter[str]) -> Iterator[UrlRecord]:
    for line in read_seeds(seeds):
        if isinstance(line, BadLine):
            logger.warning("Skipped number %d: %s: %s", line.number, line.problem, line.text)
        elif line.credentials:
            logger.warning(
                "Skipped %s: credentials are never stored, so give it to crawl", line.url
            )
        elif url := resolve(line.url):
            yield new_record(url, Reason.SEED, seed=True, facts={"bare": True} if line.bare else {})
            continue
        counts["skipped"] += 1


def _commit(crawl: Crawl, records: list[UrlRecord], counts: Counter[str]) -> None:
    prefixes: dict[str, int] = {
        name: PrefixSource.SEED for r in records for name in seed_prefixes(r.url)
    }
    known = crawl.store.find_urls([record.id for record in records])
    for record, refused in zip(records, judge(crawl, records, prefixes), strict=True):
        record.priority = priority_of(record, crawl.options.override_for(record.host).priority)
        if refused:
            record.state, record.reason = State.REFUSED, refused
        counts["known" if record.id in known and known[record.id].seed else "added"] += 1
        counts["blocked"] += crawl.steering.blocks(record.url, record.host)
    crawl.store.commit(None, Batch(links=records, prefixes=prefixes))


def _look_again(crawl: Crawl, sites: set[str]) -> int:
    # A worker may be about to commit links that it judged by the old scope.
    wait_for_workers(crawl.store)
    queued = 0
    refused = second_look.refused_for(crawl, second_look.LIFTED_BY_A_SEED, sites)
    for revisions in second_look.requeue(crawl, refused):
        crawl.store.commit(None, Batch(revisions=revisions))
        queued += sum(revision.becomes.state is State.QUEUED for revision in revisions)
    return queued
