"""Rows of URLs as a table, JSON Lines or CSV. Each is written as it comes."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from webcrawl.report.wording import printable

Rows = Iterable[Mapping[str, Any]]

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_table(rows: Rows, _columns: Sequence[str], stream: TextIO) -> None:
    if stream.isatty():
        stream.write(f"{'STATE':<9}{'REASON':<20}URL\n")
    for row in rows:
        line = f"{row['state']:<9}{row['reason']:<20}{row['url']}"
        line += f"  -> {row['target']}" if row["target"] else ""
        line += f"  ({row['detail']})" if row["detail"] else ""
        stream.write(printable(line) + "\n")


def write_json_lines(rows: Rows, _columns: Sequence[str], stream: TextIO) -> None:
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


WRITERS = {"table": write_table, "jsonl": write_json_lines, "csv": write_csv}
