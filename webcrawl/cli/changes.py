"""`webcrawl changes`"""

import json
from argparse import Namespace

from webcrawl.archive.warc import iso_date
from webcrawl.cli.arguments import Parser
from webcrawl.cli.operating import configure_common, found_crawl
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.operate.subjects import as_time
from webcrawl.report.wording import printable


def configure(parser: Parser) -> None:
    parser.add_argument("--since", required=True, metavar="DATE", help="ISO 8601; UTC by default")
    configure_common(parser, "changes --since 2026-05-01")


def run(arguments: Namespace) -> int:
    since = as_time(arguments.since)
    with found_crawl(arguments) as crawl:
        for record in crawl.store.urls():
            if change := _change_of(record, since):
                row = {"change": change[0], "at": iso_date(change[1]), "url": record.url}
                line = f"{row['change']:8} {row['at']}  {printable(record.url)}"
                print(json.dumps(row) if arguments.json else line)
    return 0


def _change_of(record: UrlRecord, since: float) -> tuple[str, float] | None:
    if record.kind is not Kind.PAGE or not (visits := record.meta.visits):
        return None
    events = (
        {"gone": visits.gone} if visits.gone else {"new": visits.first, "changed": visits.changed}
    )
    return next(((name, at) for name, at in events.items() if at and at >= since), None)
