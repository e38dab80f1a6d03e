"""`webcrawl pause`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, show_change, steered_crawl
from webcrawl.operate.steer import described, impose, pause_names


def configure(parser: Parser) -> None:
    parser.add_argument("hosts", nargs="*", metavar="HOST", help="with none, the whole crawl")
    configure_common(parser, "pause", "pause example.org")


def run(arguments: Namespace) -> int:
    names = pause_names(arguments.hosts)
    with steered_crawl(arguments) as crawl:
        impose(crawl, names)
        show_change(arguments, crawl, {"paused": names}, [f"Paused {described(n)}." for n in names])
    return 0
