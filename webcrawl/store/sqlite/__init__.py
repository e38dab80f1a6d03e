"""The store on one SQLite file, which the workers of one machine share."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import FileRecord, HostRecord, UrlId, UrlRecord, Votes, WorkerRecord
from webcrawl.store import protocol
from webcrawl.store.clock import CrawlClock, ticks
from webcrawl.store.encoding import as_json, worker_report
from webcrawl.store.protocol import (
    Batch,
    Counts,
    Failing,
    Grant,
    HeartbeatReply,
    Peers,
    Refill,
    UrlCounts,
    UrlQuery,
    Want,
)
from webcrawl.store.sqlite import leasing, writing
from webcrawl.store.sqlite.database import IN_LIST, Database, as_list
from webcrawl.store.sqlite.rows import (
    SELECT_COUNTED_HOSTS,
    SELECT_HOSTS,
    SELECT_URLS,
    host_record,
    url_counts,
    url_record,
)

_PAGE_ROWS = 2000
_SCANNED_ROWS = 50_000
_LAST_KEY = 2**63 - 1
_NEXT_WAIT_LIST = """
    SELECT min((
        SELECT min(waits_for) FROM hosts
        WHERE priority = value AND waits_for > ? AND due IS NOT NULL
    )) FROM json_each(?)"""
_FIRST_SEEDS = """
    SELECT host, min(id) FROM urls INDEXED BY seeds WHERE seed AND host > ?
    GROUP BY host ORDER BY host LIMIT ?"""
_NEXT_DUE = """
    SELECT min((
        SELECT min(due) FROM hosts WHERE priority = value AND waits_for = '' AND due IS NOT NULL
    )) FROM json_each(?)"""


class SqliteStore(protocol.Store):
    """The `Store` protocol in SQL. Each call is one transaction."""

    def __init__(self, path: Path, clock: Callable[[], float] | None = None) -> None:
        if not path.exists():
            Database.create(path)
        self._db = Database(path)
        [row] = self._db.query("SELECT id, clock_shift, clock_reading FROM crawl")
        self.crawl_id, shift, reading = row
        asked_at = ticks()
        self._clock = CrawlClock(time.time(), shift, asked_at, reading)
        self._now = clock or self._clock.now

    def now(self) -> float:
        return self._now()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _writing(self, worker: str | None, *, durable: bool = False) -> Iterator[Connection]:
        with self._db.transaction(durable=durable) as db:
            member = "SELECT 1 FROM workers WHERE name = ?"
            if worker and not db.execute(member, [worker]).fetchall():
                raise protocol.Fenced(worker)
            yield db

    def read_values(self) -> dict[str, str]:
        return dict(self._db.query("SELECT name, value FROM shared_values"))

    def write_values(self, values: Mapping[str, str]) -> None:
        with self._writing(None, durable=True) as db:
            db.executemany("REPLACE INTO shared_values VALUES (?, ?)", values.items())
            db.execute("UPDATE crawl SET revision = revision + 1")
            self._keep_time(db)

    def read_blob(self, name: str) -> str:
        rows = self._db.query("SELECT content FROM blobs WHERE name = ?", name)
        return "".join(content for (content,) in rows)

    def _keep_time(self, db: Connection) -> None:
        [(shift,)], asked_at = db.execute("SELECT clock_shift FROM crawl"), ticks()
        while (needed := self._clock.follow(time.time(), shift, asked_at)) != shift:
            shift = needed
        reading = self._clock.reading()
        db.execute("UPDATE crawl SET clock_shift = ?, clock_reading = ?", (shift, reading))

    def join(self, worker: WorkerRecord) -> None:
        with self._writing(None) as db:
            db.execute(
                "INSERT INTO workers (name, expires, report) VALUES (?, ?, ?)",
                (worker.name, worker.expires, as_json(worker.report)),
            )

    def heartbeat(self, worker: WorkerRecord) -> HeartbeatReply:
        with self._writing(worker.name) as db:
            db.execute(
                "UPDATE workers SET expires = ?, report = ? WHERE name = ?",
                (worker.expires, as_json(worker.report), worker.name),
            )
            self._keep_time(db)
            [(revision,)] = db.execute("SELECT revision FROM crawl")
            wanted = db.execute(
                "SELECT name FROM hosts WHERE holder = ? AND wanted = 1", [worker.name]
            )
            peers = Peers.among(self.workers(), worker.name, self.now())
            return HeartbeatReply(revision, peers, [name for (name,) in wanted])

    def retire(self, worker: str, *, only_if_expired: bool = False) -> None:
        with self._writing(None, durable=True) as db:
            now = self.now()
            alive = "SELECT 1 FROM workers WHERE name = ? AND expires > ?"
            if only_if_expired and db.execute(alive, (worker, now)).fetchall():
                return
            db.execute("DELETE FROM workers WHERE name = ?", [worker])
            db.execute("DELETE FROM claims WHERE worker = ?", [worker])
            held = db.execute("SELECT id FROM hosts WHERE holder = ?", [worker])
            ids = [host for (host,) in held]
            db.execute("UPDATE hosts SET interrupted_at = ? WHERE holder = ?", (now, worker))
            writing.free_hosts(db, ids)
            writing.line_up(db, ids, now)

    def lease_hosts(
        self, worker: str, priorities: Sequence[int], limit: int, until: float
    ) -> list[HostRecord]:
        with self._writing(worker) as db:
            return leasing.lease_hosts(db, worker, priorities, {"": limit}, until)

    def wait_lists(self, priorities: Sequence[int], after: str, limit: int) -> list[str]:
        names = [after]
        while len(names) <= limit:
            [(name,)] = self._db.query(_NEXT_WAIT_LIST, names[-1], as_list(priorities))
            if name is None:
                break
            names.append(name)
        return names[1:]

    def lease_waiting(
        self, worker: str, priorities: Sequence[int], limits: Mapping[str, int]
    ) -> list[HostRecord]:
        with self._writing(worker) as db:
            return leasing.lease_hosts(db, worker, priorities, limits, float("inf"))

    def lease_named(self, worker: str, hosts: Collection[str]) -> list[HostRecord]:
        with self._writing(worker) as db:
            return leasing.lease_named(db, worker, hosts)

    def take_urls(self, worker: str, refills: Sequence[Refill], until: float) -> list[UrlRecord]:
        with self._writing(worker) as db:
            return leasing.take_urls(db, worker, refills, until)

    def reserve(self, worker: str, wants: Mapping[str, Want]) -> dict[str, Grant]:
        with self._writing(worker) as db:
            return leasing.reserve(db, worker, wants)

    def claim(self, worker: str, pages: Sequence[Sequence[int]]) -> list[list[str] | None]:
        with self._writing(worker) as db:
            return [leasing.claim(db, worker, fingerprints) for fingerprints in pages]

    def commit(self, worker: str | None, batch: Batch) -> None:
        Hook.BEFORE_COMMIT.reach()
        with self._writing(worker, durable=True) as db:
            writing.apply_batch(db, worker, batch, self.now())
        Hook.AFTER_COMMIT.reach(batch)

    def unpark_in_steps(self, reason: Reason | None = None) -> Iterator[None]:
        sql = "SELECT id FROM hosts WHERE parked = ? AND id > ? ORDER BY id LIMIT ?"
        for parked in [reason] if reason else list(self.counts().parked_hosts):
            ids = [0]
            while ids := [host for (host,) in self._db.query(sql, parked, ids[-1], _PAGE_ROWS)]:
                with self._writing(None) as db:
                    writing.unpark(db, ids, parked, self.now())
                yield

    def prefixes(self, names: Collection[str]) -> dict[str, int]:
        return dict(self._db.query(f"SELECT * FROM marks WHERE name {IN_LIST}", as_list(names)))

    def votes(self, sites: Collection[str]) -> dict[str, Votes]:
        found: dict[str, Votes] = {}
        for site, sponsor, distance in self._db.query(
            f"SELECT * FROM votes WHERE site {IN_LIST}", as_list(sites)
        ):
            found.setdefault(site, {})[sponsor] = distance
        return found

    def counts(self) -> Counts:
        with self._db.snapshot():
            urls = self._db.query("SELECT * FROM url_counts WHERE urls")
            parked = self._db.query("SELECT * FROM parked_counts WHERE hosts")
            stats = self._db.query("SELECT * FROM tallies")
            failing = self._db.query("SELECT * FROM failing_counts WHERE hosts")
        return Counts(
            {(State(state), Reason(reason)): n for state, reason, n in urls},
            {
                (state, Reason(reason)): n
                for reason, _, queued, waiting in parked
                for state, n in ((State.QUEUED, queued), (State.WAITING, waiting))
                if n
            },
            {Reason(reason): hosts for reason, hosts, _, _ in parked},
            dict(stats),
            {Reason(reason): Failing(*numbers) for reason, *numbers in failing},
        )

    def next_due(self, priorities: Sequence[int]) -> float | None:
        with self._db.snapshot():
            due: float | None = self._db.query(_NEXT_DUE, as_list(priorities))[0][0]
            return 0.0 if self.wait_lists(priorities, "", 1) else due

    def find_urls(self, ids: Collection[UrlId]) -> dict[UrlId, UrlRecord]:
        sql = f"{SELECT_URLS} WHERE h.name = ? AND u.key = ?"
        return {url: url_record(row) for url in ids for row in self._db.query(sql, *url)}

    def find_host(self, name: str) -> HostRecord | None:
        rows = self._db.query(f"{SELECT_HOSTS} WHERE name = ?", name)
        return host_record(rows[0]) if rows else None

    def scan_urls(self, query: UrlQuery) -> Iterator[list[UrlRecord]]:
        states, reasons, sites, seeds_only = query
        filters = {f"AND +u.state {IN_LIST}": states, f"AND u.reason {IN_LIST}": reasons}
        where = " ".join(sql for sql, values in filters.items() if values)
        where += " AND u.seed" if seeds_only else ""
        lists = [as_list(values) for values in filters.values() if values]
        if sites:
            return self._urls_of_sites(sites, where, lists)
        return self._all_urls(where, lists)

    # Both read in short steps: an open cursor would keep the write-ahead log from being reused.

    def _all_urls(self, where: str, lists: list[str]) -> Iterator[list[UrlRecord]]:
        sql = f"{SELECT_URLS} WHERE u.id > ? AND u.id <= ? {where} ORDER BY u.id LIMIT {_PAGE_ROWS}"
        after, [(last,)] = 0, self._db.query("SELECT coalesce(max(id), 0) FROM urls")
        while after < last:
            end = min(after + _SCANNED_ROWS, last)
            rows = self._db.query(sql, after, end, *lists)
            after = rows[-1][0] if len(rows) == _PAGE_ROWS else end
            yield [*map(url_record, rows)]

    def _urls_of_sites(
        self, sites: Collection[str], where: str, lists: list[str]
    ) -> Iterator[list[UrlRecord]]:
        sql = f"{SELECT_URLS} WHERE u.host = ? AND u.key BETWEEN ? AND ? {where} ORDER BY u.key"
        ahead = "SELECT key FROM urls WHERE host = ? AND key >= ? ORDER BY key LIMIT 1 OFFSET ?"
        for (host,) in self._db.query(f"SELECT id FROM hosts WHERE site {IN_LIST}", as_list(sites)):
            last = -_LAST_KEY - 2
            while (first := last + 1) <= _LAST_KEY:
                [(last,)] = self._db.query(ahead, host, first, _PAGE_ROWS) or [(_LAST_KEY,)]
                yield [*map(url_record, self._db.query(sql, host, first, last, *lists))]

    def parked_hosts(self, reason: Reason | None = None) -> Iterator[HostRecord]:
        for parked in [reason] if reason else list(self.counts().parked_hosts):
            yield from self._hosts_where("parked = ?", parked)

    def failing_hosts(self, reason: Reason) -> Iterator[HostRecord]:
        return self._hosts_where("failing = ? AND parked IS NULL AND queued + waiting > 0", reason)

    def _hosts_where(self, condition: str, reason: Reason) -> Iterator[HostRecord]:
        sql, after = f"{SELECT_HOSTS} WHERE {condition} AND id > ? ORDER BY id LIMIT 200", 0
        while rows := self._db.query(sql, reason, after):
            after = rows[-1][0]
            yield from map(host_record, rows)

    def first_seeds(self) -> Iterator[UrlRecord]:
        after = 0
        while firsts := self._db.query(_FIRST_SEEDS, after, _PAGE_ROWS):
            after, ids = firsts[-1][0], as_list(url for _, url in firsts)
            yield from map(url_record, self._db.query(f"{SELECT_URLS} WHERE u.id {IN_LIST}", ids))

    def hosts_of(self, sites: Collection[str]) -> Iterator[tuple[HostRecord, UrlCounts]]:
        rows = self._db.query(f"{SELECT_COUNTED_HOSTS} WHERE site {IN_LIST}", as_list(sites))
        return ((host_record(row), url_counts(row[0])) for row in rows)

    def files(self, writer: str | None = None) -> list[FileRecord]:
        where, given = ("WHERE writer = ?", [writer]) if writer else ("", [])
        rows = self._db.query(f"SELECT * FROM files {where} ORDER BY name", *given)
        return [FileRecord(*row)._replace(sealed=bool(row[4])) for row in rows]

    def workers(self) -> list[WorkerRecord]:
        rows = self._db.query("SELECT name, expires, report FROM workers ORDER BY name")
        return [WorkerRecord(name, until, worker_report(report)) for name, until, report in rows]
