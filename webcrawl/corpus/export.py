"""Writing an export of text, and counting what goes into it."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

from webcrawl.archive.export_file import STANDARD_OUTPUT, export_file, remove_export
from webcrawl.archive.replacement import replacing_writers
from webcrawl.archive.warc import iso_date
from webcrawl.corpus.card import data_card
from webcrawl.corpus.filters import Filters
from webcrawl.corpus.folders import CARD, export_folder
from webcrawl.corpus.formats import WRITERS, Row, write_file
from webcrawl.corpus.selection import Selection
from webcrawl.corpus.shards import language_of, write_shards
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.membership import clear_up
from webcrawl.model import CrawlError
from webcrawl.model.reasons import WITHOUT_DOCUMENT, Reason, State

Report = dict[str, Any]

_WITHOUT_TEXT = (*WITHOUT_DOCUMENT, Reason.TEXT_OFF)


def export(
    crawl: Crawl, target: str, file_format: str, filters: Filters, shard_size: int | None = None
) -> Report:
    """Returns what the card says. With `shard_size`, the target is a folder."""
    with suppress(CrawlError):  # the folder may be read-only, and the store's list is right anyway
        clear_up(crawl, replacing_writers(crawl.out))
    urls = crawl.store.counts().urls
    report: Report = {
        "file": target,
        "card": f"{target}/{CARD}" if shard_size else f"{target}.card.md",
        "format": file_format,
        "made_at": iso_date(time.time()),
        "filters": {name: v for name, v in asdict(filters).items() if v not in (None, ())},
        "without_text": {r.value: n for r in _WITHOUT_TEXT if (n := urls.get((State.DONE, r)))},
    }
    with closing(Selection(crawl, filters)) as selection:
        rows, new_writer = _counted(selection, report), WRITERS[file_format](selection.documents)
        if target == STANDARD_OUTPUT:
            report["card"] = None
            with export_file(crawl.out, target) as file:
                write_file(rows, file, new_writer)
        elif shard_size:
            with export_folder(crawl.out, target) as folder:
                names = write_shards(rows, folder, new_writer, file_format, shard_size)
                report["shards"] = len(names)
                folder.publish(names, data_card(report))
        else:
            with export_file(crawl.out, report["card"]) as card:
                with export_file(crawl.out, target) as file:
                    write_file(rows, file, new_writer)
                    remove_export(report["card"])  # a crash must not leave it by the new file
                card.write(data_card(report).encode())
    return report


def _counted(selection: Selection, report: Report) -> Iterator[Row]:
    """The rows. After the last, the report has their figures."""
    languages, opt_outs = Counter[str](), Counter[str]()
    words, first, last = 0, None, None
    for row in selection.rows():
        words += row["words"] or 0
        languages[language_of(row)] += 1
        opt_outs.update(row["opt_outs"])
        if date := row["fetched_at"]:
            first, last = min(first or date, date), max(last or date, date)
        yield row
    counters = {"languages": languages, "dropped": selection.dropped, "opt_outs": opt_outs}
    report |= {name: dict(counter.most_common()) for name, counter in counters.items()}
    report |= {"documents": languages.total(), "words": words, "from_copies": selection.from_copies}
    report |= {"first_fetched": first, "last_fetched": last}
