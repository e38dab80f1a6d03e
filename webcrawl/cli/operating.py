"""What the operating commands share: finding the crawl, and printing safely."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.crawl.crawl import Crawl
from webcrawl.operate.tables import Rows, write_csv, write_json_lines
from webcrawl.report.wording import printable
from webcrawl.threaded.folder import refuse_crawlers_folder


def parse_common(parser: Parser, *examples: str, has_json: bool = True) -> Namespace:
    """Add the examples and the flags that every operating command has, then parse."""
    parser.epilog = "\n  webcrawl ".join(["examples:" if examples[1:] else "example:", *examples])
    parser.add_options(["out", "store"])
    if has_json:
        parser.add_argument("--json", action="store_true", help="print JSON")
    return parser.parse()


@contextmanager
def found_crawl(arguments: Namespace) -> Iterator[Crawl]:
    crawl = Crawl.find(options_given(arguments))
    with closing(crawl.store):
        yield crawl


@contextmanager
def steered_crawl(arguments: Namespace) -> Iterator[Crawl]:
    """The Crawler class would ignore the options, blocks and pauses stored in its folder."""
    with found_crawl(arguments) as crawl:
        refuse_crawlers_folder(crawl.options)
        yield crawl


def add_format(parser: Parser) -> None:
    """The flag that `show_rows` reads."""
    formats = ("table", "jsonl", "csv")
    parser.add_argument("--format", choices=formats, default="table", help="--json means jsonl")


def show_rows(
    arguments: Namespace, rows: Rows, columns: Sequence[str], table: Iterable[str]
) -> None:
    """Only one of `rows` and `table` is read."""
    if arguments.json or arguments.format == "jsonl":
        write_json_lines(rows, sys.stdout)
    elif arguments.format == "csv":
        write_csv(rows, columns, sys.stdout)
    else:
        sys.stdout.writelines(printable(line) + "\n" for line in table)


def show(arguments: Namespace, data: object, lines: Iterable[str]) -> None:
    """Both forms escape control characters."""
    if arguments.json:
        print(json.dumps(data, indent=2))
    else:
        for line in lines:
            print(printable(line))
