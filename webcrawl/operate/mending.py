"""Repairing what a check found, so that each page is once in the archive and once in the text.

A WARC file that has lost something is replaced by a copy of the rest, and the lost pages are
queued. Shards follow it. Indexes and texts are made again from the archive. Each step is one
commit, and a later check finds whatever steps an interrupted repair left undone.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, astuple

from webcrawl.archive.cdxj import index_path_name
from webcrawl.archive.documents import new_document
from webcrawl.archive.files import explained
from webcrawl.archive.locks import WriterLock, writers_in
from webcrawl.crawl.crawl import Crawl
from webcrawl.model import CrawlError
from webcrawl.model.reasons import State
from webcrawl.model.records import FileRecord
from webcrawl.operate.inventory import Inventory
from webcrawl.operate.lookup import Archive
from webcrawl.operate.losses import revise
from webcrawl.operate.presence import new_writer
from webcrawl.operate.reading import locator_for, without_text
from webcrawl.operate.salvage import Salvage
from webcrawl.operate.verifying import Findings
from webcrawl.store.protocol import Batch

SET_ASIDE = "replaced"  # a folder in `out`


def require_standstill(crawl: Crawl) -> None:
    """Dead workers are retired, which completes their last commits."""
    for writer in writers_in(crawl.out, crawl.store.crawl_id):
        if not (lock := WriterLock.acquire(crawl.out, writer)):
            raise CrawlError("a repair replaces files, so stop the crawl first")
        try:
            crawl.store.retire(writer)
        finally:
            lock.release(remove=False)
    for worker in crawl.store.workers():
        crawl.store.retire(worker.name, only_if_expired=True)
    for worker in crawl.store.workers():
        machine = worker.report.machine or "another machine"
        raise CrawlError(
            f"a repair replaces files, so stop the crawl on {machine} first; if it is dead, its "
            f"lease ends in {worker.expires - crawl.store.now():.0f} s"
        )


def fall_back_on_bucket(crawl: Crawl, findings: Findings) -> bool:
    """Set aside damaged local copies of uploaded files. If there were any, check again."""
    files = (findings.files[name] for name in findings.unreadable)
    return sum(_set_aside(locator_for(crawl).paths_of(file)) for file in files if file.uploaded) > 0


class Mender:
    """Carries out one repair, from the findings of the check before it."""

    def __init__(self, crawl: Crawl, inventory: Inventory, findings: Findings) -> None:
        self._crawl = crawl
        self._inventory = inventory
        self._findings = findings
        self.counts: Counter[str] = Counter()  # queued, indexes, texts, files
        self.obsolete: list[str] = []  # in the bucket, where nothing is ever removed

    def run(self) -> None:
        findings, inventory = self._findings, self._inventory
        for name in findings.strays:
            self._set_aside(name)
        warcs = {Path(n).name for n in findings.unreadable if n.endswith(".warc.gz")}
        warcs |= inventory.lost().keys() | inventory.unknown().keys()
        shards = {name for name in findings.unreadable if name.startswith("text/")}
        shards |= inventory.shards_astray().keys() | inventory.shards_pointing_into(warcs)
        with new_writer(self._crawl) as writer:
            self._salvage = Salvage(self._crawl, writer)
            for name in sorted(warcs):
                self._replace_warc(name)
            for name, file in findings.files.items():
                is_kept = name.endswith(".warc.gz") and Path(name).name not in warcs
                if is_kept and index_path_name(name) in findings.faults:
                    self._index_again(file)
            for name in sorted(shards):
                shard = findings.files[name]
                kept = self._salvage.write_documents(self._sound_documents(shard))
                self._replace([name], Batch(stats=Counter(documents=kept - shard.records)))
            for name in findings.textless:
                batch = Batch()
                batch.stats["documents"] = self._salvage.write_documents(self._texts(name, batch))
                self.counts["texts"] += batch.stats["documents"]
                self._salvage.commit(batch)

    def _replace_warc(self, name: str) -> None:
        store, inventory = self._crawl.store, self._inventory
        old, offsets = self._findings.files.get(f"warc/{name}"), inventory.sound_offsets(name)
        moved = self._salvage.copy_captures(old, offsets) if old and offsets else {}
        if len(moved) < len(offsets):
            raise CrawlError(f"warc/{name} has changed since it was checked; run this again")
        records = list(store.find_urls(inventory.urls_in(name)).values())
        batch = revise(self._crawl, records, name, moved)
        self.counts["queued"] += sum(
            state is not State.QUEUED and record.state is State.QUEUED
            for state, _, record in batch.revisions
        )
        self._replace([f"warc/{name}", f"warc/{index_path_name(name)}"], batch)
        inventory.add("moved", ((name, at, *astuple(to)) for at, to in moved.items()))

    def _index_again(self, warc: FileRecord) -> None:
        self._set_aside(index_path_name(warc.name))
        self._salvage.index_again(warc)
        self._salvage.commit(Batch())
        self.counts["indexes"] += 1

    def _sound_documents(self, shard: FileRecord) -> Iterator[dict[str, Any]]:
        seen = set()
        for document in self._salvage.documents_of(shard):
            location = document["warc"]
            old = location["file"], location["offset"]
            is_first = old not in seen and self._inventory.first_shard_with(*old) == shard.name
            if is_first and (place := self._inventory.place_of(*old)):
                seen.add(old)
                location["file"], location["offset"], location["length"] = place
                yield document

    def _texts(self, warc_name: str, batch: Batch) -> Iterator[dict[str, Any]]:
        archive = Archive(self._crawl)
        urls = self._crawl.store.find_urls(self._inventory.urls_without_text(warc_name))
        for record in urls.values():
            if not (location := record.meta.document):
                continue
            capture = next(c for c in record.meta.captures if c.location == location)
            stored = archive.page(record, capture)
            if (page := stored.read()).text:
                document = new_document(
                    record, page, stored.fetched_at, stored.opt_outs, truncated=stored.truncated
                )
                yield document | {"warc": asdict(location)}
            else:
                batch.revisions.append(without_text(record))

    def _replace(self, names: list[str], batch: Batch) -> None:
        batch.lost_files += names
        self._salvage.commit(batch)
        for name in names:
            self._set_aside(name)
            if (file := self._findings.files.get(name)) and file.uploaded:
                self.obsolete.append(file.uploaded)

    def _set_aside(self, name: str) -> None:
        file = self._findings.files.get(name)
        paths = locator_for(self._crawl).paths_of(file) if file else [self._crawl.out / name]
        self.counts["files"] += _set_aside(paths)


def _set_aside(paths: list[Path]) -> int:
    present = [path for path in paths if path.exists()]
    for path in present:
        with explained(path):
            folder = path.parent.with_name(SET_ASIDE)
            folder.mkdir(exist_ok=True)
            path.replace(folder / f"{path.name}.old")  # so that no pattern takes it for output
    return len(present)
