"""Loading seeds a few at a time, so that fetching starts at once and memory stays flat."""

import json
import logging
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.urls import new_record, origin_of, resolve
from webcrawl.seeds.reader import BadLine, Seed, read_seeds, seed_files
from webcrawl.seeds.sources import split_sources

logger = logging.getLogger(__name__)

LOGIN = "login "  # a shared value that names an origin whose seed had credentials
_STEP = 2000
_FILE = "seed_file "  # a shared value: the file's size and time, once it is loaded
_SAMPLE = 100


class Logins(dict[str, tuple[str, str]]):
    """The user and password of each origin, from this run's seeds. They are never stored."""

    are_all_read = False


def seed_record(seed: Seed) -> UrlRecord | None:
    url, meta = resolve(seed.url), UrlMeta(is_bare_domain=seed.bare)
    return new_record(url, Reason.SEED, seed=True, meta=meta) if url else None


@dataclass
class SeedLoader:
    """Enqueues this run's seeds, and those of any file that an earlier run did not finish."""

    transaction: Transaction
    url_filter: UrlFilter
    logins: Logins
    _may_warn: bool = field(init=False)  # that new seeds join an old crawl

    def __post_init__(self) -> None:
        self._may_warn = bool(self.transaction.crawl.store.counts().urls)

    async def load(self) -> None:
        crawl = self.transaction.crawl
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
            if loaded and len(self.logins) == logins:  # else each run must read the file again
                crawl.set_values({f"{_FILE}{path}": stamp})
        self.logins.are_all_read = True

    async def _load(self, source: str, place: str) -> bool:
        try:
            lines = read_seeds(source) if source else iter(())
            while step := list(islice(lines, _STEP)):
                self._enqueue(step, place)
                await self.transaction.flush()
        except CrawlError as error:  # only a remembered source can fail here; the rest are checked
            logger.warning("Seeds not read: %s", error)
            return False
        return True

    def _enqueue(self, lines: list[Seed | BadLine], place: str) -> None:
        crawl, records = self.transaction.crawl, []
        for line in lines:
            if isinstance(line, BadLine):
                logger.warning("Skipped %s %d: %s: %s", place, line.number, line.problem, line.text)
            elif record := seed_record(line):
                records.append(record)
                if line.credentials:
                    user, _, password = line.credentials.partition(":")
                    self.logins[origin_of(record.url)] = user, password
        if new := {LOGIN + o: "" for o in self.logins if LOGIN + o not in crawl.values}:
            crawl.set_values(new)
        if self._may_warn:
            sample = {record.id for record in records[:_SAMPLE] + records[-_SAMPLE:]}
            if sum(known.seed for known in crawl.store.find_urls(sample).values()) < len(sample):
                self._may_warn = False
                logger.warning(
                    "%s already holds a crawl of other seeds; the new seeds are added to it.",
                    crawl.options.out,
                )
        for record in records:
            self.url_filter.enqueue_seed(record)


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return json.dumps([status.st_size, status.st_mtime_ns])
