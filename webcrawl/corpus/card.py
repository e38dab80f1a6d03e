"""An export's data card: what it holds, and what it leaves out."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from webcrawl import __version__
from webcrawl.corpus.filters import DROPS
from webcrawl.model.reasons import Reason
from webcrawl.report.wording import counted


def is_data_card(text: bytes) -> bool:
    return bool(re.search(rb"Exported at \S+ by webcrawl ", text))


def data_card(report: Mapping[str, Any]) -> str:
    size = f"{counted(report['documents'], 'document')} and {counted(report['words'], 'word')}"
    if report["first_fetched"]:
        size += f", fetched from {report['first_fetched']} to {report['last_fetched']}"
    filters = report["filters"].items()
    dropped = ((DROPS[name], n) for name, n in report["dropped"].items())
    without_text = ((Reason(name).phrase, n) for name, n in report["without_text"].items())
    parts = [
        f"# {Path(report['file']).name or 'Corpus'}",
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


def dataset_header(patterns: Mapping[str, str]) -> str:
    """The YAML that tells `datasets` the shards of each configuration, by their glob patterns."""
    # JSON is YAML, and its quotes keep Norwegian's `no` from meaning false.
    configs = (
        {"config_name": name, "data_files": [{"split": "train", "path": pattern}]}
        for name, pattern in patterns.items()
    )
    return "---\nconfigs:\n" + "".join(f"- {json.dumps(each)}\n" for each in configs) + "---\n\n"


def _table(title: str, left: str, right: str, rows: Iterable[tuple[str, object]]) -> str:
    lines = [f"| {name} | {_cell(value)} |" for name, value in rows]
    body = [f"| {left} | {right} |", "| --- | --- |", *lines] if lines else ["None."]
    return "\n".join([f"## {title}", "", *body])


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    return f"{value:,}" if isinstance(value, int) else str(value)
