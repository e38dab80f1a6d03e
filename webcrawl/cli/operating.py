"""What the operating commands share: finding the crawl, and printing safely."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from webcrawl.cli.arguments import Parser, options_given
from webcrawl.crawl.crawl import Crawl
from webcrawl.operate.presence import wait_for_workers
from webcrawl.report.wording import counted, printable
from webcrawl.threaded.folder import refuse_crawlers_folder


def configure_common(parser: Parser, *examples: str, has_json: bool = True) -> None:
    parser.epilog = "\n  webcrawl ".join(
        ["example:" if len(examples) == 1 else "examples:", *examples]
    )
    parser.add_options(["out", "store"])
    if has_json:
        parser.add_argument("--json", action="store_true", help="print JSON")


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


def show(arguments: Namespace, data: object, lines: Iterable[str]) -> None:
    """Both forms escape control characters."""
    if arguments.json:
        print(json.dumps(data, indent=2))
    else:
        for line in lines:
            print(printable(line))


def show_change(
    arguments: Namespace, crawl: Crawl, data: dict[str, object], lines: list[str]
) -> None:
    """Returns once the workers have the change."""
    told, late = wait_for_workers(crawl.store)
    if late:
        effect = f"{counted(late, 'worker')} did not answer, and will obey on waking."
    elif told:
        effect = f"In effect on {counted(told, 'worker')}."
    else:
        effect = "No worker is running; this holds from the next run."
    show(arguments, data | {"workers": told, "late_workers": late}, [*lines, effect])
