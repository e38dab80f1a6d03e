"""`webcrawl block`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, show, show_change, steered_crawl
from webcrawl.crawl.crawl import Crawl
from webcrawl.operate.steer import block_names, described, impose, in_force
from webcrawl.operate.subjects import is_under
from webcrawl.policy.steering import BLOCKED_HOST, BLOCKED_PATTERN
from webcrawl.policy.urls import site_of


def add_subjects(parser: Parser) -> None:
    meaning = "a host with its subdomains, a URL with all that begin with it, or an expression"
    parser.add_argument("subjects", nargs="*", metavar="WHAT", help=meaning)
    meaning = "a regular expression on the URL, even if it looks like a host"
    parser.add_argument("--pattern", action="append", default=[], metavar="REGEX", help=meaning)


def configure(parser: Parser) -> None:
    add_subjects(parser)
    parser.add_argument("--note", default="", help="why; explain shows it")
    configure_common(
        parser,
        "block example.org --note 'the owner asked'",
        r"block https://example.org/private/ --pattern '\?sort='",
        "block    # lists the blocks",
    )


def run(arguments: Namespace) -> int:
    names = block_names(arguments.subjects, arguments.pattern)
    with steered_crawl(arguments) as crawl:
        if not names:
            blocks = in_force(crawl, BLOCKED_HOST, BLOCKED_PATTERN)
            lines = [f"{described(name)}, since {since}" for name, since in blocks.items()]
            show(arguments, blocks, lines or ["Nothing is blocked."])
            return 0
        impose(crawl, names, arguments.note)
        lines = [f"Blocked {described(name)}.{_caution(crawl, name)}" for name in names]
        show_change(arguments, crawl, {"blocked": names}, lines)
    return 0


def _caution(crawl: Crawl, name: str) -> str:
    """Against a block that is narrower than was meant."""
    if not name.startswith(BLOCKED_HOST):
        return ""
    host = name.removeprefix(BLOCKED_HOST)
    if (site := site_of(host)) != host:
        return f" The rest of {site} is not blocked."
    is_known = any(is_under(record.host, [host]) for record in crawl.store.urls(sites=[site]))
    return "" if is_known else " The crawl has met no such site; for a pattern, use --pattern."
