"""What the files hold and what the store says they hold, side by side in a scratch database.

It lives on disk, so that checking a crawl of any size takes little memory. A capture is
identified by its `file` (a base name, as in a URL's meta) and `offset`.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

_SCHEMA = """
PRAGMA journal_mode = OFF;
-- The WARC files that were read, and how much of each was committed then.
CREATE TABLE checked (file TEXT PRIMARY KEY, length INTEGER);
-- Their sound capture records.
CREATE TABLE found (
    file TEXT, offset INTEGER, length INTEGER, key INTEGER, digest TEXT, copy_of INTEGER,
    PRIMARY KEY (file, offset)
) WITHOUT ROWID;
-- The sound documents of the shards that were read, by the capture that each points at.
CREATE TABLE texts (shard TEXT, file TEXT, offset INTEGER);
CREATE INDEX texts_by_capture ON texts (file, offset);
-- The store's captures. `url_key` differs from `key` for a prerequisite or a POST. `copy_of` and
-- `duplicate_of` are the keys of other URLs.
CREATE TABLE noted (
    file TEXT, offset INTEGER, length INTEGER, host TEXT, key INTEGER, url_key INTEGER,
    digest TEXT, has_text INTEGER, copy_of INTEGER, duplicate_of INTEGER,
    lost INTEGER DEFAULT 0,
    PRIMARY KEY (file, offset)
) WITHOUT ROWID;
CREATE INDEX noted_by_url ON noted (key);
-- Where a repair has put the captures of a file that it replaced.
CREATE TABLE moved (
    file TEXT, offset INTEGER, new_file TEXT, new_offset INTEGER, new_length INTEGER,
    PRIMARY KEY (file, offset)
) WITHOUT ROWID;
"""
# Of a run of unchanged checks, the store lists only the newest.
_NOTE_UNLISTED_REVISITS = """
    INSERT OR IGNORE INTO noted
    SELECT f.file, f.offset, f.length, n.host, f.key, f.key, f.digest, 0, f.copy_of, NULL, 0
    FROM found f JOIN noted n ON (n.key, n.digest) = (f.key, f.digest)
    WHERE f.copy_of IS NOT NULL"""
# A capture that was committed after its file was read is not judged.
_IS_JUDGED = "offset < (SELECT length FROM checked WHERE file = noted.file)"
_LOSE_UNFOUND = f"""
    UPDATE noted SET lost = 1 WHERE {_IS_JUDGED} AND NOT EXISTS (
        SELECT 1 FROM found f WHERE (f.file, f.offset, f.length, f.key, f.digest)
            = (noted.file, noted.offset, noted.length, noted.url_key, noted.digest))"""
_IS_DANGLING = f"""
    copy_of IS NOT NULL AND NOT lost AND {_IS_JUDGED} AND NOT EXISTS (
        SELECT 1 FROM noted o WHERE o.key = noted.copy_of AND o.digest = noted.digest
            AND o.copy_of IS NULL AND NOT o.lost)"""
_LOSE_COPIES = f"""
    UPDATE noted SET lost = 1 WHERE ({_IS_DANGLING}) OR (NOT lost AND {_IS_JUDGED} AND EXISTS (
        SELECT 1 FROM noted o WHERE o.key = noted.duplicate_of AND o.has_text AND o.lost))"""
_HAS_NO_TEXT = f"""
    has_text AND NOT lost AND {_IS_JUDGED}
    AND NOT EXISTS (SELECT 1 FROM texts t WHERE (t.file, t.offset) = (noted.file, noted.offset))"""


class Inventory:
    """The scratch database of one check, which a repair then works from."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # a temporary file, removed on closing
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        width = len(self._db.execute(f"SELECT * FROM {table} LIMIT 0").description)
        self._db.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * width)})", rows)

    def lose_unfound(self) -> None:
        self._db.execute(_NOTE_UNLISTED_REVISITS)
        self._db.execute(_LOSE_UNFOUND)

    def lose_copies(self) -> None:
        """Those that lean on a lost page go with it, and so do their own copies."""
        while self._db.execute(_LOSE_COPIES).rowcount:
            pass

    def lost(self) -> dict[str, int]:
        return self._by_file("noted WHERE lost")

    def dangling(self) -> dict[str, int]:
        return self._by_file(f"noted WHERE {_IS_DANGLING}")

    def unknown(self) -> dict[str, int]:
        return self._by_file("found LEFT JOIN noted USING (file, offset) WHERE host IS NULL")

    def without_text(self) -> dict[str, int]:
        return self._by_file(f"noted WHERE {_HAS_NO_TEXT}")

    def shards_astray(self) -> dict[str, int]:
        """Documents whose capture is lost or unknown, or has an earlier document."""
        return dict(
            self._db.execute(
                """SELECT shard, count(*) FROM texts t LEFT JOIN noted USING (file, offset)
                WHERE coalesce(lost, 1) OR t.rowid > (
                    SELECT min(rowid) FROM texts u WHERE (u.file, u.offset) = (t.file, t.offset))
                GROUP BY shard"""
            )
        )

    def shards_pointing_into(self, files: Iterable[str]) -> set[str]:
        sql = "SELECT DISTINCT shard FROM texts WHERE file = ?"
        return {shard for file in files for (shard,) in self._db.execute(sql, [file])}

    def urls_in(self, file: str) -> list[tuple[str, int]]:
        sql = "SELECT DISTINCT host, key FROM noted WHERE file = ?"
        return self._db.execute(sql, [file]).fetchall()

    def sound_offsets(self, file: str) -> set[int]:
        sql = "SELECT offset FROM noted WHERE file = ? AND NOT lost"
        return {offset for (offset,) in self._db.execute(sql, [file])}

    def urls_without_text(self, file: str) -> list[tuple[str, int]]:
        sql = f"SELECT host, key FROM noted WHERE file = ? AND {_HAS_NO_TEXT}"
        return self._db.execute(sql, [file]).fetchall()

    def place_of(self, file: str, offset: int) -> tuple[str, int, int] | None:
        """Where the capture is now; None if it is lost or unknown."""
        place: tuple[str, int, int] | None = self._db.execute(
            """SELECT coalesce(new_file, file), coalesce(new_offset, offset),
                coalesce(new_length, length)
            FROM noted LEFT JOIN moved USING (file, offset)
            WHERE file = ? AND offset = ? AND NOT lost""",
            (file, offset),
        ).fetchone()
        return place

    def first_shard_with(self, file: str, offset: int) -> str | None:
        sql = "SELECT shard FROM texts WHERE file = ? AND offset = ? ORDER BY rowid"
        return next((shard for (shard,) in self._db.execute(sql, (file, offset))), None)

    def _by_file(self, source: str) -> dict[str, int]:
        return dict(self._db.execute(f"SELECT file, count(*) FROM {source} GROUP BY file"))
