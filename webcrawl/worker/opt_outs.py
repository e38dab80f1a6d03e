"""The opt-out signals that bear on a reply, gathered from its host, headers and meta tags."""

from webcrawl.model.http import Exchange
from webcrawl.policy.optouts import opt_out_signals
from webcrawl.policy.robots import product_token
from webcrawl.policy.urls import origin_of
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.jobs import Job


def opt_outs_of(
    crawl: Crawl, job: Job, exchange: Exchange, metas: list[tuple[str, str]]
) -> list[str]:
    origin, host = origin_of(job.url), job.host
    return opt_out_signals(
        job.url,
        robots_lines=host.robots(origin).other_lines if origin in host.rules else [],
        tdmrep=host.rules.get(origin, {}).get("tdmrep", []),
        headers=exchange.headers,
        metas=metas,
        agent=product_token(crawl.options.user_agent),
    )
