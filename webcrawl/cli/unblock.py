"""`webcrawl unblock`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.block import add_subjects
from webcrawl.cli.operating import configure_common, show_change, steered_crawl
from webcrawl.model import CrawlError
from webcrawl.operate.steer import block_names, described, lift
from webcrawl.policy.steering import BLOCKED_HOST


def configure(parser: Parser) -> None:
    add_subjects(parser)
    configure_common(parser, "unblock example.org")


def run(arguments: Namespace) -> int:
    if not (names := block_names(arguments.subjects, arguments.pattern)):
        raise CrawlError("name the site or pattern; `webcrawl block` lists them")
    with steered_crawl(arguments) as crawl:
        for name in names:
            if not crawl.values.get(name):
                raise CrawlError(
                    f"there is no block on {described(name)}; `webcrawl block` lists them"
                )
        lift(crawl, names)
        lines = [f"Unblocked {described(name)}." for name in names]
        for host in (n.removeprefix(BLOCKED_HOST) for n in names if n.startswith(BLOCKED_HOST)):
            if hold := crawl.steering.hold_on(host):
                lines.append(f"{host} is still {hold[0]}, as part of {hold[1]}.")
        show_change(arguments, crawl, {"unblocked": names}, lines)
    return 0
