"""`webcrawl changes`: the pages that are new, changed or gone since a date."""

import json
from argparse import Namespace
from contextlib import closing
from datetime import UTC, datetime

from webcrawl.archive.warc import iso_date
from webcrawl.cli.arguments import Parser, options_given
from webcrawl.model import CrawlError
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.report.wording import printable
from webcrawl.worker.crawl import Crawl


def configure(parser: Parser) -> None:
    parser.epilog = "example:\n  webcrawl changes --since 2026-05-01"
    parser.add_argument("--since", required=True, metavar="DATE", help="ISO 8601; UTC by default")
    parser.add_argument("--json", action="store_true", help="one object on each line")
    parser.add_options(["out", "store"])


def run(arguments: Namespace) -> int:
    try:
        moment = datetime.fromisoformat(arguments.since)
    except ValueError:
        raise CrawlError(f"{arguments.since!r} is not a date such as 2026-05-01T12:00") from None
    since = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    with closing(Crawl.find(options_given(arguments)).store) as store:
        for record in store.urls():
            if change := _change_of(record, since):
                row = {"change": change[0], "at": iso_date(change[1]), "url": record.url}
                line = f"{row['change']:8} {row['at']}  {printable(record.url)}"
                print(json.dumps(row) if arguments.json else line)
    return 0


def _change_of(record: UrlRecord, since: float) -> tuple[str, float] | None:
    visits = record.facts.get("visits", {}) if record.kind is Kind.PAGE else {}
    events = [("gone", "gone")] if "gone" in visits else [("new", "first"), ("changed", "changed")]
    return next(((name, visits[key]) for name, key in events if visits.get(key, -1) >= since), None)
