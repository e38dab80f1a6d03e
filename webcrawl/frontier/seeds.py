"""Loading seeds a few at a time, so that fetching starts at once and memory stays flat."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from webcrawl.crawl.seed_files import FILE, SIZE, counter_of, stamp_of
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model import SEED_NOTICES, CrawlError
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.options import Options
from webcrawl.policy.urls import new_record, origin_of, resolve, resolve_with_route, without_route
from webcrawl.seeds.reader import BadLine, Seed, count_entries, read_seeds, seed_files
from webcrawl.seeds.sources import split_sources

logger = logging.getLogger(SEED_NOTICES)
_file_logger = logging.getLogger(f"{__name__}.files")

LOGIN = "login "  # a shared value that names an origin whose seed had credentials
_STEP = 1000
_UNPACED = 10_000  # seeds, which fill the frontier
_LONGEST_STEP = 0.5
_GAPS = (0.25, 12)  # between steps, in steps: for an idle crawl, and for a busy one
_SKIPPED = "Skipped %s %d: %s: %s"
_SAMPLE = 100


class Logins(dict[str, tuple[str, str]]):
    """The user and password of each origin, from this run's seeds. They are never stored."""

    are_all_read = False


def seed_records(seed: Seed, options: Options) -> list[UrlRecord]:
    """Without a browser a hash route gives no page, so the URL before its `#` is a seed too."""
    url = resolve_with_route(seed.url)
    plain = without_route(url) if url and options.render == "never" else None
    return [
        new_record(each, Reason.SEED, seed=True, meta=UrlMeta(is_bare_domain=seed.bare))
        for each in dict.fromkeys([plain, url])
        if each
    ]


@dataclass
class SeedLoader:
    """Enqueues this run's seeds, and the rest of any file that an earlier run did not finish.

    A file is read by the one worker that holds its lock. If that worker dies, the next one goes on
    from the last commit.
    """

    transaction: Transaction
    url_filter: UrlFilter
    quotas: Quotas
    logins: Logins
    _may_warn: bool = field(init=False)  # that new seeds join an old crawl
    _unpaced: int = _UNPACED
    _busy: float = 0.0  # the share of the last gap in which the crawl used the CPU

    def __post_init__(self) -> None:
        self._may_warn = bool(self.transaction.crawl.store.counts().urls)

    async def load(self) -> None:
        crawl = self.transaction.crawl
        seeds = crawl.options.seeds
        given = [path.absolute() for path in seed_files(seeds)] if seeds.strip() else []
        stamps = {
            Path(n.removeprefix(FILE)): s for n, s in crawl.values.items() if n.startswith(FILE)
        }
        files = [path for path in given if stamps.get(path) != stamp_of(path)]
        files += [path for path, stamp in stamps.items() if not stamp and path not in given]
        if begun := {f"{FILE}{path}": "" for path in files if stamps.get(path) != ""}:
            crawl.set_values(begun)
        words = [word.text for word in split_sources(seeds) if not isinstance(word, Path)]
        if words:
            with _warning_if_unusable():
                lines = read_seeds(" ".join(words))
                while step := list(islice(lines, _STEP)):
                    self._enqueue(step, partial(logger.warning, _SKIPPED, "seeds, word"))
                    await self.transaction.flush()
        for path in files:
            await self._load_once(path)
        self.logins.are_all_read = True

    async def _load_once(self, path: Path) -> None:
        transaction, stamp, lock = self.transaction, stamp_of(path), f"{FILE}{path}"
        self.quotas.locks.add(lock)
        try:
            await transaction.flush()
            while not stamp or transaction.crawl.values.get(lock) != stamp:
                if self.quotas.holds(lock):
                    with _warning_if_unusable():
                        await self._load_file(path, stamp)
                    return
                self._may_warn = False
                await transaction.committed()
        finally:
            self.quotas.locks.discard(lock)

    async def _load_file(self, path: Path, stamp: str) -> None:
        transaction, crawl, counter = (
            self.transaction,
            self.transaction.crawl,
            counter_of(path, stamp),
        )
        entries, lines = count_entries(path), read_seeds(str(path))
        done, logins = crawl.store.counts().stats.get(counter, 0), len(self.logins)
        crawl.set_values({f"{SIZE}{path}": json.dumps([counter, entries])})
        self._may_warn &= not done
        known = islice(lines, done)
        while step := list(islice(known, _STEP)):
            self._keep_logins(step)
            await asyncio.sleep(0)
        warn = partial(_file_logger.warning, _SKIPPED, f"{path.name}, line")
        while (started := time.monotonic()) and (step := list(islice(lines, _STEP))):
            self._enqueue(step, warn)
            done += len(step)
            transaction.batch.stats[counter] += len(step)
            await transaction.flush()
            await self._give_way(time.monotonic() - started)
        values = {f"{SIZE}{path}": json.dumps([counter, done])}
        if len(self.logins) == logins:  # else each worker of each run must read it for those
            values[f"{FILE}{path}"] = stamp
        crawl.set_values(values)

    async def _give_way(self, seconds: float) -> None:
        """After a step of that length. The busier the crawl keeps the CPU, the longer the gap."""
        self._unpaced -= _STEP
        if self._unpaced < 0:
            least, most = _GAPS
            started, cpu = time.monotonic(), time.thread_time()
            await asyncio.sleep(min(seconds, _LONGEST_STEP) * (least + most * self._busy**2))
            self._busy = min(1.0, (time.thread_time() - cpu) / (time.monotonic() - started))

    def _keep_logins(self, lines: list[Seed | BadLine]) -> None:
        crawl = self.transaction.crawl
        for line in lines:
            if isinstance(line, Seed) and line.credentials and (url := resolve(line.url)):
                user, _, password = line.credentials.partition(":")
                self.logins[origin_of(url)] = user, password
        if new := {LOGIN + o: "" for o in self.logins if LOGIN + o not in crawl.values}:
            crawl.set_values(new)

    def _enqueue(self, lines: list[Seed | BadLine], warn: Callable[..., None]) -> None:
        self._keep_logins(lines)
        crawl, records = self.transaction.crawl, []
        for line in lines:
            if isinstance(line, BadLine):
                warn(line.number, line.problem, line.text)
            else:
                records += seed_records(line, crawl.options)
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


@contextmanager
def _warning_if_unusable() -> Iterator[None]:
    """The sources given were checked at the start, but a file may have changed or gone since."""
    try:
        yield
    except CrawlError as error:
        _file_logger.warning("Seeds not read: %s", error)
