"""Checking the files, their indexes and the store against one another. Nothing is changed.

The crawl may be running, or killed and not yet resumed: only what was committed when the check
began is judged.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webcrawl.archive.bucket import NoSuchObject
from webcrawl.archive.cdxj import IndexLine, index_path_name
from webcrawl.archive.files import FOLDERS, OPEN, writer_of
from webcrawl.archive.locator import Elsewhere, Missing
from webcrawl.archive.members import Damage
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import FileRecord, UrlRecord
from webcrawl.operate import file_checks
from webcrawl.operate.inventory import Inventory
from webcrawl.operate.reading import committed_files, locator_for
from webcrawl.policy.urls import url_key
from webcrawl.report.progress import ProgressLine
from webcrawl.report.wording import counted, size


@dataclass
class Findings:
    """What one check found wrong, by file name."""

    files: dict[str, FileRecord]
    faults: dict[str, str] = field(default_factory=dict)  # the first of each file
    unreadable: set[str] = field(default_factory=set)  # those damaged or missing in themselves
    strays: list[str] = field(default_factory=list)
    elsewhere: dict[str, str] = field(default_factory=dict)  # not checked; by name, its machine
    textless: list[str] = field(default_factory=list)  # WARC files with pages whose text is lost
    lost_captures: int = 0
    lost_texts: int = 0
    dated_indexes: int = 0  # sound, but of format 1, and a replay by them would miss pages


class Verifier:
    """Reads every committed file into the inventory, and compares that with the store."""

    def __init__(
        self, crawl: Crawl, inventory: Inventory, progress: ProgressLine, gone: Collection[str]
    ) -> None:
        """`gone` names machines, or their folders, whose files count as missing."""
        self._crawl = crawl
        self._inventory = inventory
        self._progress = progress
        self._gone = gone
        self._locator = locator_for(crawl)
        self._read = 0
        self._present = _sealed_files(crawl)  # first: a file is committed before it is sealed
        self._findings = Findings(committed_files(crawl.store))
        self._total = sum(file.length for file in self._findings.files.values())

    def run(self) -> Findings:
        findings, store = self._findings, self._crawl.store
        for file in findings.files.values():
            if file.name.endswith(".warc.gz"):
                self._check_warc(file)
            elif file.name.startswith("text/"):
                with self._noting_faults(file), self._open(file) as stream:
                    self._inventory.add("texts", file_checks.sound_documents(stream, file))
        named: set[str] = set()
        self._inventory.add("noted", (row for url in store.urls() for row in _noted(url, named)))
        known = {file.name for file in store.files()}
        for name in sorted(named):
            if f"warc/{name}" not in known:
                self._inventory.add("checked", [(name, 1 << 62)])
                self._fault(f"warc/{name}", "holds pages, but the store has no record of the file")
        for name in sorted(self._present - known):
            findings.strays.append(name)
            self._fault(name, "is not one of the store's files")
        self._compare()
        return findings

    def _check_warc(self, file: FileRecord) -> None:
        findings, inventory = self._findings, self._inventory
        expected: list[IndexLine] = []
        with self._noting_faults(file), self._open(file) as stream:
            inventory.add("found", file_checks.sound_captures(stream, file, expected))
        name = index_path_name(file.name)
        if file.name in findings.elsewhere:
            findings.elsewhere[name] = file.machine
            return
        inventory.add("checked", [(Path(file.name).name, file.length)])
        if not (index := findings.files.get(name)):
            self._fault(name, "has no record in the store")
            return
        with self._noting_faults(index), self._open(index) as stream:
            if file.name not in findings.unreadable:
                has_old_keys = file_checks.check_index(stream, index, expected)
                has_blanks = any(line.replays_blank for line in expected)
                findings.dated_indexes += has_old_keys or has_blanks

    @contextmanager
    def _open(self, file: FileRecord) -> Iterator[file_checks.Metered]:
        with self._locator.open(file) as stream:
            yield file_checks.Metered(stream, self._advance)

    @contextmanager
    def _noting_faults(self, file: FileRecord) -> Iterator[None]:
        try:
            yield
            return
        except Elsewhere:
            if not {file.machine, file.machine.partition(":")[0]} & {*self._gone}:
                self._findings.elsewhere[file.name] = file.machine
                return
            self._fault(file.name, f"was lost with {file.machine}")
        except NoSuchObject:
            self._fault(file.name, f"is missing from the bucket, at {file.uploaded}")
        except (Damage, Missing) as error:
            self._findings.faults[file.name] = str(error)
        self._findings.unreadable.add(file.name)

    def _compare(self) -> None:
        """What merely follows from an unreadable file is counted, and not blamed on others."""
        findings, inventory = self._findings, self._inventory
        inventory.lose_unfound()
        lost = inventory.lost()
        for name, count in lost.items():
            self._fault(f"warc/{name}", f"lacks {counted(count, 'record')} that the store names")
        for name, count in inventory.unknown().items():
            self._fault(f"warc/{name}", f"has {counted(count, 'record')} unknown to the store")
        if not lost:
            for name, count in inventory.dangling().items():
                self._fault(f"warc/{name}", f"has {counted(count, 'revisit')} with no original")
            for name, count in inventory.shards_astray().items():
                self._fault(name, f"has {counted(count, 'document')} repeated or with no record")
        inventory.lose_copies()
        findings.lost_captures = sum(inventory.lost().values())
        unread = {findings.files[n].writer for n in findings.elsewhere if n.startswith("text/")}
        is_explained = any(name.startswith("text/") for name in findings.unreadable)
        for name, count in inventory.without_text().items():
            if writer_of(Path(name)) not in unread:
                findings.textless.append(name)
                findings.lost_texts += count
                if not is_explained:
                    pages = counted(count, "page")
                    self._fault(f"warc/{name}", f"has {pages} whose text is in no shard")

    def _fault(self, name: str, what: str) -> None:
        self._findings.faults.setdefault(name, f"{name} {what}")

    def _advance(self, length: int) -> None:
        self._read += length
        done, total = self._read, self._total
        share = min(done / max(total, 1), 1)
        self._progress.show(lambda: f"Read {size(done)} of {size(total)} ({share:.0%})")


def _sealed_files(crawl: Crawl) -> set[str]:
    ours = f"*-{crawl.store.crawl_id}-*"
    paths = (path for folder in FOLDERS for path in (crawl.out / folder).glob(ours))
    return {f"{path.parent.name}/{path.name}" for path in paths if not path.name.endswith(OPEN)}


def _noted(record: UrlRecord, files: set[str]) -> Iterator[tuple[Any, ...]]:
    for capture in (captures := record.meta.captures):
        has_text = capture.location == record.meta.document
        duplicate_of = record.meta.duplicate_of if capture is captures[-1] else None
        others = (url and url_key(url) for url in (capture.copy_of, duplicate_of))
        files.add(capture.file)
        place = capture.file, capture.offset, capture.length
        yield *place, *record.id, url_key(record.url), capture.digest, has_text, *others, False
