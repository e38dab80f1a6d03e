"""Loading seeds a few at a time, so that fetching starts at once and memory stays flat."""

import json
import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.policy.scope import PrefixSource
from webcrawl.policy.urls import origin_of, resolve
from webcrawl.seeds.reader import BadLine, Seed, read_seeds, seed_files
from webcrawl.seeds.sources import split_sources
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.intake.admission import Admission, new_record
from webcrawl.worker.ledger import Ledger

logger = logging.getLogger(__name__)

_STEP = 2000
_FILE = "seed_file "  # its value is the file's stamp once it is loaded
LOGIN = "login "  # names an origin whose seed had credentials, which are never stored
_SAMPLE = 100


class Seeding:
    def __init__(self, crawl: Crawl, admission: Admission, ledger: Ledger) -> None:
        self._crawl = crawl
        self._admission = admission
        self._ledger = ledger
        self._is_resumed = bool(crawl.store.counts().urls)
        self._seen_new_seed = False
        self.logins: dict[str, tuple[str, str]] = {}  # by origin
        self.is_done = False

    async def load(self) -> None:
        crawl = self._crawl
        seeds = crawl.options.seeds
        given = [path.absolute() for path in seed_files(seeds)] if seeds.strip() else []
        stamps = {
            Path(n.removeprefix(_FILE)): s for n, s in crawl.values.items() if n.startswith(_FILE)
        }
        files = [path for path in given if stamps.get(path) != _stamp(path)]
        files += [path for path, stamp in stamps.items() if not stamp and path not in given]
        if files:
            crawl.set_values({f"{_FILE}{path}": "" for path in files})
        if seeds.strip():
            words = [word.text for word in split_sources(seeds) if not isinstance(word, Path)]
            await self._load(" ".join(words), "seeds, word")
        for path in files:
            stamp, logins = _stamp(path), len(self.logins)
            loaded = await self._load(str(path), f"{path.name}, line")
            if loaded and len(self.logins) == logins:  # else each run must read it again
                crawl.set_values({f"{_FILE}{path}": stamp})
        self.is_done = True

    async def _load(self, source: str, place: str) -> bool:
        try:
            lines = read_seeds(source) if source else iter(())
            while step := list(islice(lines, _STEP)):
                self._offer(list(self._records(step, place)))
                self._ledger.commit_now()
                await self._ledger.next_commit()
        except CrawlError as error:  # only a remembered source can fail here; the rest are checked
            logger.warning("Seeds not read: %s", error)
            return False
        return True

    def _records(self, lines: list[Seed | BadLine], place: str) -> Iterator[UrlRecord]:
        for line in lines:
            if isinstance(line, BadLine):
                logger.warning("Skipped %s %d: %s: %s", place, line.number, line.problem, line.text)
            elif url := resolve(line.url):
                if line.credentials:
                    user, _, password = line.credentials.partition(":")
                    self.logins[origin_of(url)] = user, password
                yield new_record(
                    url, Reason.SEED, seed=True, facts={"bare": True} if line.bare else {}
                )

    def _offer(self, records: list[UrlRecord]) -> None:
        crawl = self._crawl
        if new := {LOGIN + o: "" for o in self.logins if LOGIN + o not in crawl.values}:
            crawl.set_values(new)
        if self._is_resumed and not self._seen_new_seed:
            sample = {record.id for record in records[:_SAMPLE] + records[-_SAMPLE:]}
            if sum(known.seed for known in crawl.store.find_urls(sample).values()) < len(sample):
                self._seen_new_seed = True
                logger.warning(
                    "%s already holds a crawl of other seeds; the new seeds are added to it.",
                    crawl.options.out,
                )
        for record in records:
            self._admission.widen_scope(record.url, PrefixSource.SEED)
            self._admission.offer(record)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return json.dumps([status.st_size, status.st_mtime_ns])
