"""The dashboard's data. Readings are shared, so more viewers add no load to the store.

The crawl is looked up anew for each reading. So the dashboard can start before its crawl does, and
follows a new crawl in the same folder.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from webcrawl.crawl.crawl import Crawl
from webcrawl.dashboard.history import SAMPLE_SECONDS, History
from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.report.site_digest import MOST_SEED_HOSTS, is_partial, why
from webcrawl.report.sites import SiteRow, read_sites, seeds_by_site
from webcrawl.report.status import Status, read_status
from webcrawl.report.verdicts import Verdict
from webcrawl.store import redis_address
from webcrawl.store.protocol import Store, StoreUnavailable

_FRESH_SECONDS = 0.9
_WATCHED_SECONDS = 30.0  # after a page's last request; the sites are read only for a viewer
_REST = 4  # between readings of the sites, as a multiple of the time that one took
_SHOWN_SITES = 8


@dataclass
class _Readings:
    """All that has been read of one crawl."""

    crawl_id: str = ""
    history: History = field(default_factory=History)
    sites: list[SiteRow] | None = None  # the worst first
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    sites_at: float = 0.0
    is_partial: bool = False


class Source:
    """Reads the status for each viewer and for the charts, and the sites in the background."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = given
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._readings = _Readings()
        self._on_redis: dict[str, Store] = {}  # by its address; costly to open, so it is kept
        self._latest: tuple[Status, dict[str, Any]] | None = None
        self._read_at = self._watched_until = 0.0
        for task in (self._sample, self._read_sites):
            threading.Thread(target=self._repeat, args=[task], daemon=True).start()

    @contextmanager
    def crawl(self) -> Iterator[Crawl]:
        if not (address := redis_address(Options.parse(self._given))):
            with closing((crawl := Crawl.find(self._given)).store):
                yield crawl
            return
        if not (store := self._on_redis.get(str(address))):
            store = Crawl.find(self._given).store
            self._on_redis = {str(address): store}
        try:
            yield Crawl(store, self._given)
        except CrawlError:  # another crawl may have taken its name
            self._on_redis = {}
            raise

    @property
    def sites(self) -> list[SiteRow]:
        """As last read, the worst first."""
        return self._readings.sites or []

    def status(self) -> Status:
        return self._fresh()[0]

    def overview(self, verdict: str) -> dict[str, Any]:
        """`verdict`, if not empty, narrows the sites that are listed."""
        self._watched_until = time.monotonic() + _WATCHED_SECONDS
        (status, about), readings = self._fresh(), self._readings
        sites = None
        if readings.sites is not None:
            rows = [row for row in readings.sites if verdict in ("", row.verdict)]
            sites = {
                "verdicts": dict(readings.verdicts.most_common()),
                "rows": [asdict(r) | {"why": why(r, status.at)} for r in rows[:_SHOWN_SITES]],
                "more": max(len(rows) - _SHOWN_SITES, 0),
                "age": status.at - readings.sites_at,
                "is_partial": readings.is_partial,
            }
        history = readings.history.series()
        return about | {"status": asdict(status), "history": history, "sites": sites}

    def close(self) -> None:
        self._closed.set()

    def _repeat(self, task: Callable[[], float]) -> None:
        """`task` returns the seconds to wait after it."""
        wait = 0.0
        while not self._closed.wait(wait):
            wait = SAMPLE_SECONDS / 4
            with suppress(CrawlError, StoreUnavailable):  # a viewer's own request reports those
                wait = task()

    def _sample(self) -> float:
        """So that the charts go on while nobody looks."""
        self._fresh()
        return SAMPLE_SECONDS

    def _fresh(self) -> tuple[Status, dict[str, Any]]:
        with self._lock:
            if self._latest is None or time.monotonic() - self._read_at >= _FRESH_SECONDS:
                self._latest = None  # an old one would hide that the store is down
                with self.crawl() as crawl:
                    self._latest = read_status(crawl), _about(crawl)
                if crawl.store.crawl_id != self._readings.crawl_id:
                    self._readings = _Readings(crawl.store.crawl_id)
                self._readings.history.add(self._latest[0])
                self._read_at = time.monotonic()
            return self._latest

    def _read_sites(self) -> float:
        started, readings = time.monotonic(), self._readings
        if started > self._watched_until:
            return 0.2
        with self.crawl() as crawl:
            if crawl.store.crawl_id == readings.crawl_id:
                seeds, now = seeds_by_site(crawl, most_hosts=MOST_SEED_HOSTS + 1), crawl.now()
                rows = sorted(read_sites(crawl, seeds), key=SiteRow.severity, reverse=True)
                readings.verdicts = Counter(row.verdict for row in rows)
                readings.is_partial = is_partial(seeds, MOST_SEED_HOSTS)
                readings.sites_at, readings.sites = now, rows
        return max(_FRESH_SECONDS, _REST * (time.monotonic() - started))


def _about(crawl: Crawl) -> dict[str, Any]:
    crawl_id = crawl.store.crawl_id
    name = crawl_id if redis_address(crawl.options) else crawl.out.name
    return {"id": crawl_id, "name": name, "max_pages": crawl.options.max_pages}
