"""The opt-out signals that bear on a response, gathered from its host, headers and meta tags."""

from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.http import Exchange
from webcrawl.options import Options
from webcrawl.policy.optouts import opt_out_signals
from webcrawl.policy.robots import product_token
from webcrawl.policy.urls import origin_of


def opt_outs_of(
    host: HostQueue, url: str, response: Exchange, metas: list[tuple[str, str]], options: Options
) -> tuple[str, ...]:
    rules = host.rules.get(origin := origin_of(url))
    signals = opt_out_signals(
        url,
        robots_lines=host.robots(origin).other_lines if rules else [],
        tdmrep=(rules and rules.tdmrep) or [],
        headers=response.headers,
        metas=metas,
        agent=product_token(options.user_agent),
    )
    return tuple(signals)
