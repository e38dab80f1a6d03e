"""Telling a seed that has moved to another domain from one that points at a page of a large site.

Both redirect to a path such as `/en/home`. Only in the first case does that site's own `/` lead
there too, so that is asked, once for each host.
"""

import logging

from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.request import CrawlRequest
from webcrawl.policy.scope import may_be_landing_page, site_prefix
from webcrawl.policy.urls import host_of, origin_of, site_of
from webcrawl.processing.controls import Controls, landing_key

logger = logging.getLogger(__name__)


async def adopt_if_landing_page(
    request: CrawlRequest, frontier: Frontier, controls: Controls
) -> None:
    """Call for a real page, before its links are enqueued."""
    record, host, replies = request.record, request.host, request.host.stats.replies
    seed = record and record.meta.seed
    if not seed or site_of(host_of(seed)) == host.site:
        return
    if controls.crawl.prefixes([site_prefix(host.site)]):
        return
    if replies.landing is None and may_be_landing_page(request.url):
        replies.landing = await controls.landing_keys(request)
    if landing_key(request.url) in (replies.landing or ()):
        frontier.redirects.adopt(seed, f"{origin_of(request.url)}/")
        frontier.robots.enqueue_sitemaps(host, origin_of(request.url))
    elif controls.crawl.options.scope != "web":
        logger.info("The seed %s redirects to %s; only that page is taken.", seed, request.url)
