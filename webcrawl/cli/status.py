"""`webcrawl status`"""

from argparse import Namespace
from dataclasses import asdict

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, found_crawl, show
from webcrawl.report.status import read_status
from webcrawl.report.status_text import status_lines


def configure(parser: Parser) -> None:
    configure_common(parser, "status --out crawl")


def run(arguments: Namespace) -> int:
    with found_crawl(arguments) as crawl:
        status = read_status(crawl.store, crawl.options, crawl.steering)
    show(arguments, asdict(status), status_lines(status))
    return 0
