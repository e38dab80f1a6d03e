"""`webcrawl explain`: print how one URL was found, where it stands, and why."""

from collections.abc import Iterator
from dataclasses import asdict

from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import found_crawl, parse_common, show
from webcrawl.operate.explaining import Explanation, explain
from webcrawl.report.wording import columns


def run_explain(parser: Parser) -> None:
    parser.add_argument("url", metavar="URL", help="in any spelling, seen or not")
    arguments = parse_common(parser, "explain https://example.org/missing-page")
    with found_crawl(arguments) as crawl:
        found = explain(crawl, arguments.url)
    show(arguments, asdict(found), _lines(found))


def _lines(found: Explanation) -> Iterator[str]:
    yield from (found.url, found.sentence)
    facts = {
        "state": f"{found.state} ({found.reason})" if found.seen else "never seen",
        "rule": found.rule,
        "to change": found.remedy,
        "depth": found.depth,
        "priority": found.priority,
        "history": found.history,
        "due": found.due,
    }
    yield from ("", *columns([[k, str(v)] for k, v in facts.items() if v not in ("", None)]))
    if found.chain:
        yield from ("", "Found by", *columns([[step["how"], step["url"]] for step in found.chain]))
    if found.attempts:
        yield from ("", "Attempts", *columns([[a["date"], a["outcome"]] for a in found.attempts]))
