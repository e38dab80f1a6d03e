"""`webcrawl resume`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, show_change, steered_crawl
from webcrawl.model import CrawlError
from webcrawl.operate.steer import described, in_force, lift, pause_names
from webcrawl.policy.steering import PAUSED_CRAWL, PAUSED_HOST


def configure(parser: Parser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="with none, the whole crawl")
    configure_common(parser, "resume", "resume example.org")


def run(arguments: Namespace) -> int:
    names = pause_names(arguments.hosts)
    with steered_crawl(arguments) as crawl:
        for name in names:
            if arguments.hosts and not crawl.values.get(name):
                raise CrawlError(f"there is no pause on {described(name)}; status lists them")
        lifted = [name for name in names if crawl.values.get(name)]
        lift(crawl, lifted)
        lines = [f"Resumed {described(name)}." for name in lifted] or ["The crawl was not paused."]
        lines += [
            f"Still paused: {described(n)}." for n in in_force(crawl, PAUSED_CRAWL, PAUSED_HOST)
        ]
        show_change(arguments, crawl, {"resumed": lifted}, lines)
    return 0
