"""Dividing an export into shards by language and size, in flat memory."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO

from webcrawl.corpus.folders import ExportFolder
from webcrawl.corpus.formats import GROUP_SIZE, NewWriter, Row, Write, size_of
from webcrawl.extract.language import UNDETERMINED

_LANGUAGE = re.compile("[a-z]{2,3}")  # it names a folder, and a pipeline may have set it
_FOOTER_BYTES = 4000  # about what Parquet writes at a file's end for each group


def language_of(row: Row) -> str:
    language: str = row["language"] or ""
    return language if _LANGUAGE.fullmatch(language) else UNDETERMINED


@dataclass
class _Series:
    """The shards of one language, of which the last may be open."""

    language: str
    folder: ExportFolder
    new_writer: NewWriter
    ending: str
    shard_size: int
    names: list[str] = field(default_factory=list)
    group: list[Row] = field(default_factory=list)
    stack: ExitStack = field(default_factory=ExitStack)
    _groups: int = 0  # in the open shard
    _open: tuple[BinaryIO, Write] | None = None

    def write_group(self) -> None:
        if self._open is None:
            self.names.append(f"{self.language}/{len(self.names):05}.{self.ending}")
            file = self.stack.enter_context(self.folder.draft(self.names[-1]))
            self._open = file, self.stack.enter_context(self.new_writer(file))
        file, write = self._open
        before = file.tell()
        write(self.group)
        self.group, self._groups = [], self._groups + 1
        with_another = 2 * file.tell() - before + (self._groups + 1) * _FOOTER_BYTES
        if with_another > self.shard_size:
            self._open, self._groups = None, 0
            self.stack.close()


def write_shards(
    rows: Iterable[Row], folder: ExportFolder, new_writer: NewWriter, ending: str, shard_size: int
) -> list[str]:
    """Returns the shards' names. An export with no rows has one, which shows the schema."""
    all_series: dict[str, _Series] = {}
    waiting: Counter[str] = Counter()  # the size of each language's group
    total, group_size = 0, min(GROUP_SIZE, shard_size // 2)
    with ExitStack() as stack:

        def series_for(language: str) -> _Series:
            if language not in all_series:
                all_series[language] = _Series(language, folder, new_writer, ending, shard_size)
                stack.enter_context(all_series[language].stack)
            return all_series[language]

        for row in rows:
            language, size = language_of(row), size_of(row)
            series_for(language).group.append(row)
            waiting[language] += size
            if (total := total + size) > 2 * GROUP_SIZE:
                [(language, _)] = waiting.most_common(1)
            if total > 2 * GROUP_SIZE or waiting[language] >= group_size:
                all_series[language].write_group()
                total -= waiting.pop(language)
        for language in waiting if all_series else [UNDETERMINED]:
            series_for(language).write_group()
    return [name for series in all_series.values() for name in series.names]
