"""Opens or creates the store's SQLite file, and puts its errors in the user's terms."""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from webcrawl.model import CrawlError
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import FORMAT_VERSION, StoreUnavailable

IN_LIST = "IN (SELECT value FROM json_each(?))"  # its parameter comes from `as_list`
_BUSY_SECONDS = 30
_CACHE_KIB = 32_000
_PYTHONS_SQLITE = f"this Python has SQLite {sqlite3.sqlite_version}"


def as_list(values: Iterable[object]) -> str:
    return as_json(list(values))


def _script(name: str) -> str:
    return files("webcrawl.store.sqlite").joinpath(name).read_text()


class Database:
    """One connection to the store's file, for queries and transactions."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            self._check_format()
        except BaseException:
            self.close()
            raise

    @staticmethod
    def create(path: Path) -> None:
        """Build a store aside and link it into place, so that nobody ever meets half of one."""
        draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.new")
        schema = _script("schema.sql") + _script("format2.sql")
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                connection.executescript(
                    f"BEGIN; {schema}"
                    f"INSERT INTO crawl (id, revision) VALUES ('{secrets.token_hex(3)}', 0);"
                    f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT; PRAGMA journal_mode = WAL;"
                )
            try:
                with suppress(FileExistsError):
                    path.hardlink_to(draft)
            except OSError:  # a file system without links
                if not path.exists():
                    draft.rename(path)
        except sqlite3.Error as error:
            raise CrawlError(f"cannot create {path}: {error}") from error
        finally:
            draft.unlink(missing_ok=True)

    def _check_format(self) -> None:
        [(version,)] = self.query("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise CrawlError(
                f"{self.path} is from a newer version of webcrawl (format {version}; this one "
                f"reads {FORMAT_VERSION}): upgrade webcrawl"
            )
        if version < 1:
            raise CrawlError(f"{self.path} is not a webcrawl store")
        self.query(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self.query("PRAGMA wal_autocheckpoint = 8000")
        self.query("PRAGMA temp_store = MEMORY")
        if version == 1:
            self._migrate()

    def _migrate(self) -> None:
        with self.transaction(durable=True) as connection:
            if self.query("PRAGMA user_version") == [(1,)]:  # unless another process just did
                statement = ""  # `executescript` would end the transaction first
                for line in _script("format2.sql").splitlines(keepends=True):
                    if sqlite3.complete_statement(statement := statement + line):
                        connection.execute(statement)
                        statement = ""
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def query(self, sql: str, *parameters: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """A write transaction. Leases and claims die with a worker, so need not be `durable`."""
        connection = self._connection
        with self._explained():
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield connection
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.query("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise StoreUnavailable(f"{self.path} is locked by another process") from error
            if "malformed database schema" in str(error) and sqlite3.sqlite_version_info < (3, 35):
                # Release 1's triggers have upserts with no conflict target.
                raise CrawlError(f"{self.path} needs SQLite 3.35; {_PYTHONS_SQLITE}") from error
            hint = " (is the disk full?)" if "I/O" in str(error) else ""
            raise CrawlError(f"cannot use {self.path}: {error}{hint}") from error


def require_sqlite() -> None:
    """Try the two features that an old or trimmed SQLite lacks: upserts and JSON."""
    try:
        with closing(sqlite3.connect(":memory:")) as probe:
            probe.execute("CREATE TABLE t (a UNIQUE)")
            probe.execute("INSERT INTO t VALUES (json(1)) ON CONFLICT (a) DO NOTHING")
    except sqlite3.OperationalError as error:
        raise CrawlError(f"the store needs SQLite 3.24 with JSON; {_PYTHONS_SQLITE}") from error
