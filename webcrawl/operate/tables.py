"""Writing rows as JSON Lines or CSV, in which text from the web stays text."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from webcrawl.report.wording import printable

Rows = Iterable[dict[str, Any]]

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_json_lines(rows: Rows, stream: TextIO) -> None:
    stream.writelines(json.dumps(row) + "\n" for row in rows)


def write_csv(rows: Rows, columns: Sequence[str], stream: TextIO) -> None:
    # Quoted, since some spreadsheets also start a cell at a semicolon.
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    stream.write(",".join(columns) + "\n")
    writer.writerows([_inert(row[name]) for name in columns] for row in rows)


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
