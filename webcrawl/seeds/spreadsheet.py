"""The seeds of a workbook's one sheet that has any, read as a tab-separated table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError

from webcrawl.seeds.address import Seed
from webcrawl.seeds.lines import Line
from webcrawl.seeds.listing import BadLine, Listing, Refused, named
from webcrawl.seeds.table import find_layout, read_table

_MARK_BEFORE_NAME = re.compile(r'\A("?)#(?!\s*\S+\.\w)(?=.*\t[^\t])')  # `#1` is not a comment


def check_workbook(stream: IO[bytes]) -> Listing[IO[bytes]]:
    found = {}
    with _workbook(stream) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            if layout := find_layout(_lines(sheet), "\t"):
                found[name] = layout, sum(1 for _ in _lines(sheet))
    if not found:
        raise Refused("has no usable seed: no cell's text is a URL or domain")
    if len(found) > 1:
        raise Refused(f"has several sheets of URLs ({named(found)}); keep one")
    [(name, (layout, entries))] = found.items()

    def read(stream: IO[bytes]) -> Iterator[Seed | BadLine]:
        with _workbook(stream) as book:
            sheet = book.get_sheet_by_name(name)
        return read_table(_lines(sheet), layout)

    return Listing(entries, read)


@contextmanager
def _workbook(stream: IO[bytes]) -> Iterator[CalamineWorkbook]:
    try:
        with CalamineWorkbook.from_filelike(stream) as book:
            yield book
    except PasswordError:
        raise Refused("is an encrypted workbook; save it without a password") from None
    except (Refused, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic of calamine's is no Exception
        raise Refused(
            "is a damaged or encrypted workbook, or another office document; save it as CSV"
        ) from None


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if (line := "\t".join(map(_written, row))).strip():
            yield number, _MARK_BEFORE_NAME.sub(r"\1", line)


def _written(cell: object) -> str:
    if not isinstance(cell, str):
        return str(cell).removesuffix(".0")
    return '"' + cell.replace('"', '""') + '"' if '"' in cell or "\t" in cell else cell
