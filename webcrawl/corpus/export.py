"""Writing an export and its data card. Each appears whole or not at all."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from webcrawl import __version__
from webcrawl.archive.export_file import export_file
from webcrawl.archive.replacement import replacing_writers
from webcrawl.archive.warc import iso_date
from webcrawl.corpus.formats import WRITERS
from webcrawl.corpus.selection import DROPS, Filters, Row, selected_rows
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.membership import clear_up
from webcrawl.model import CrawlError
from webcrawl.model.reasons import TEXTLESS, Reason, State
from webcrawl.report.wording import counted

_WITHOUT_TEXT = (
    Reason.SAME_BODY,
    Reason.SAME_TEXT,
    Reason.NEAR_DUPLICATE,
    Reason.VIEW,
    Reason.NOINDEX,
    Reason.OPTED_OUT,
    *TEXTLESS,
    Reason.TEXT_OFF,
)


def export(crawl: Crawl, target: Path, file_format: str, filters: Filters) -> dict[str, Any]:
    """Returns what the card says."""
    with suppress(CrawlError):  # the folder may be read-only, and the store's list is right anyway
        clear_up(crawl, replacing_writers(crawl.out))
    card_path = target.with_name(f"{target.name}.card.md")
    dropped: Counter[str] = Counter()
    languages: Counter[str] = Counter()
    opt_outs: Counter[str] = Counter()
    urls = crawl.store.counts().urls
    report: dict[str, Any] = {
        "file": str(target),
        "card": str(card_path),
        "format": file_format,
        "made_at": iso_date(time.time()),
        "documents": 0,
        "words": 0,
        "first_fetched": None,
        "last_fetched": None,
        "filters": {name: v for name, v in asdict(filters).items() if v not in (None, ())},
        "without_text": {r.value: n for r in _WITHOUT_TEXT if (n := urls.get((State.DONE, r)))},
    }

    def counted_rows() -> Iterator[Row]:
        for row in selected_rows(crawl, filters, dropped):
            report["documents"] += 1
            report["words"] += row["words"] or 0
            languages[row["language"] or "und"] += 1
            opt_outs.update(row["opt_outs"])
            if date := row["fetched_at"]:
                report["first_fetched"] = min(report["first_fetched"] or date, date)
                report["last_fetched"] = max(report["last_fetched"] or date, date)
            yield row

    with export_file(crawl.out, card_path) as card, export_file(crawl.out, target) as file:
        WRITERS[file_format](counted_rows(), file)
        counters = {"languages": languages, "dropped": dropped, "opt_outs": opt_outs}
        report |= {name: dict(counter.most_common()) for name, counter in counters.items()}
        card.write(_data_card(report).encode())
        card.flush()
        card_path.unlink(missing_ok=True)  # a crash must not leave the old card by the new file
    return report


def _data_card(report: Mapping[str, Any]) -> str:
    size = f"{counted(report['documents'], 'document')} and {counted(report['words'], 'word')}"
    if report["first_fetched"]:
        size += f", fetched from {report['first_fetched']} to {report['last_fetched']}"
    filters = report["filters"].items()
    dropped = ((DROPS[name], n) for name, n in report["dropped"].items())
    without_text = ((Reason(name).phrase, n) for name, n in report["without_text"].items())
    parts = [
        f"# {Path(report['file']).name}",
        f"{size}. Exported at {report['made_at']} by webcrawl {__version__}.",
        "Each row is the newest main text of one web page, and `warc` locates its archive record. "
        "The texts belong to their authors; `license` is only what a page declares. "
        "Personal data has not been removed.",
        _table("Filters", "Filter", "Value", ((f"--{n.replace('_', '-')}", v) for n, v in filters)),
        _table("Languages", "Language", "Documents", report["languages"].items()),
        _table("Dropped by this export", "First reason that applies", "Documents", dropped),
        _table("Crawled, but never in the text", "Outcome", "Pages", without_text),
        _table("Included despite an opt-out", "Signal", "Documents", report["opt_outs"].items()),
    ]
    return "\n\n".join(parts) + "\n"


def _table(title: str, left: str, right: str, rows: Iterable[tuple[str, object]]) -> str:
    lines = [f"| {name} | {_cell(value)} |" for name, value in rows]
    body = [f"| {left} | {right} |", "| --- | --- |", *lines] if lines else ["None."]
    return "\n".join([f"## {title}", "", *body])


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    return f"{value:,}" if isinstance(value, int) else str(value)
