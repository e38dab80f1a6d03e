"""`webcrawl add`"""

from argparse import Namespace

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, show, steered_crawl
from webcrawl.operate.adding import add_seeds
from webcrawl.operate.presence import living_workers
from webcrawl.report.wording import counted

_ASIDES = {
    "known": "Seeds already",
    "skipped": "Skipped",
    "blocked": "Blocked, and kept for an unblock",
    "brought_in": "Known URLs that are now in scope",
}


def configure(parser: Parser) -> None:
    parser.add_argument("words", nargs="+", metavar="SEEDS", help="seed files, URLs or domains")
    configure_common(parser, "add more-seeds.txt https://example.net/")


def run(arguments: Namespace) -> int:
    with steered_crawl(arguments) as crawl:
        counts = add_seeds(crawl, " ".join(arguments.words))
        lines = [f"Added {counted(counts['added'], 'seed')}."]
        lines += [f"{aside}: {counts[name]:,}." for name, aside in _ASIDES.items() if counts[name]]
        if not living_workers(crawl.store):
            lines.append("No worker is running; `webcrawl crawl` goes on.")
    show(arguments, {name: counts[name] for name in ("added", *_ASIDES)}, lines)
    return 0 if counts["added"] or counts["known"] else 1
