"""`webcrawl set`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, show, show_change, steered_crawl
from webcrawl.model import CrawlError
from webcrawl.operate.steer import READ_AT_START, change_options
from webcrawl.options import DEFINITIONS


def configure(parser: Parser) -> None:
    parser.add_argument("words", nargs="*", metavar="NAME=VALUE", help="as in crawl --help")
    configure_common(parser, "set delay=5 max_pages=none", "set    # lists the options in force")


def run(arguments: Namespace) -> int:
    given = _pairs(arguments.words)
    with steered_crawl(arguments) as crawl:
        before = {n: row.default for n, row in DEFINITIONS.items() if row.remembered}
        before |= crawl.remembered
        if not given:
            show(arguments, before, (f"{name}={text}" for name, text in before.items()))
            return 0
        change_options(crawl, given)
        lines = [
            f"Set {name}={text} (it was {before[name]})."
            + (" A worker reads this one only as it starts." if name in READ_AT_START else "")
            for name, text in given.items()
        ]
        show_change(arguments, crawl, {"set": given}, lines)
    return 0


def _pairs(words: list[str]) -> dict[str, str]:
    if len(words) == 2 and "=" not in words[0]:
        words = ["=".join(words)]
    for word in words:
        if "=" not in word:
            raise CrawlError(f"expected NAME=VALUE, not {word!r}")
    return {name.replace("-", "_"): text for name, text in (word.split("=", 1) for word in words)}
