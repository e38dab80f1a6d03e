"""`webcrawl list`"""

import sys
from argparse import Namespace

from webcrawl.cli.arguments import Parser, members_of
from webcrawl.cli.operating import configure_common, found_crawl
from webcrawl.model.reasons import Reason
from webcrawl.operate.listing import COLUMNS, list_urls
from webcrawl.operate.subjects import require_host
from webcrawl.report.status import STATES
from webcrawl.report.tables import WRITERS


def configure(parser: Parser) -> None:
    for flag, choices, meaning in (
        ("--state", STATES, f"any of {','.join(STATES)}"),
        ("--reason", Reason, "any of the reasons that status shows, such as robots,not_found"),
    ):
        parser.add_argument(
            flag, type=members_of(choices), action="extend", default=[], help=meaning
        )
    parser.add_argument("--host", action="append", default=[], help="with its subdomains")
    parser.add_argument("--seeds", action="store_true", help="the outcome of each seed")
    parser.add_argument("--format", choices=WRITERS, default="table", help="--json means jsonl")
    configure_common(parser, "list --state dead", "list --seeds --format csv > seeds.csv")


def run(arguments: Namespace) -> int:
    hosts = [require_host(host) for host in arguments.host]
    with found_crawl(arguments) as crawl:
        rows = list_urls(
            crawl,
            states=arguments.state,
            reasons=arguments.reason,
            hosts=hosts,
            seeds=arguments.seeds,
        )
        WRITERS["jsonl" if arguments.json else arguments.format](rows, COLUMNS, sys.stdout)
    return 0
