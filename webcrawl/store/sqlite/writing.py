"""The statements that apply a batch, inside the caller's transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from sqlite3 import Connection

from webcrawl.model.hooks import Hook
from webcrawl.model.reasons import LIFTABLE, Reason, State
from webcrawl.model.records import Flag, HostRecord, UrlRecord
from webcrawl.policy.urls import site_of
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Batch, IndexedContent, distinct_links
from webcrawl.store.sqlite.database import IN_LIST, as_list
from webcrawl.store.sqlite.rows import host_row, url_row

_UPDATE_URL = f"""
    UPDATE urls
    SET url = ?3, state = ?4, reason = ?5, priority = ?6, depth = ?7, kind = ?8,
        seed = max(seed, ?9), attempts = ?10, due = ?11, parent_host = ?12, parent_key = ?13,
        facts = ?14, flags = ?15 | (flags & {Flag.IN_SITEMAP:d})
    WHERE host = ?1 AND key = ?2
"""
_LIFTABLE = ", ".join(f"'{reason}'" for reason in sorted(LIFTABLE))
_ADD_LINK = f"INSERT INTO urls VALUES (NULL{', ?' * 15})"
_KNOWN_LINKS = f"""
    SELECT urls.host, urls.key, state = 'refused' AND reason IN ({_LIFTABLE})
    FROM json_each(?) AS by_host CROSS JOIN json_each(by_host.value) AS keys CROSS JOIN urls
    WHERE urls.host = CAST(by_host.key AS INTEGER) AND urls.key = keys.value
"""
_REVIVE_LINK = f"""
    {_UPDATE_URL} AND (
        state = 'refused' AND reason IN ({_LIFTABLE})
        OR ?9 AND NOT seed AND (state = 'queued' OR reason = 'trap')
    ) AND NOT instr(coalesce(facts, ''), '"captures":')
"""
_LINE_UP = f"""
    UPDATE hosts SET
        priority = coalesce(
            (SELECT min(priority) FROM urls WHERE host = hosts.id AND state = 'queued'),
            (SELECT priority FROM urls WHERE host = hosts.id AND due IS NOT NULL ORDER BY due)
        ),
        due = CASE
            WHEN parked IS NOT NULL AND NOT wakes THEN NULL
            WHEN queued THEN max(next_at, min(coalesce(due, ?1), ?1))
            ELSE max(next_at, (SELECT min(due) FROM urls WHERE host = hosts.id AND due IS NOT NULL))
        END
    WHERE id {IN_LIST} AND holder IS NULL
"""


def apply_batch(db: Connection, worker: str | None, batch: Batch, now: float) -> None:
    revised = [revision.becomes for revision in batch.revisions]
    # New hosts that are due together go by their ids, so a ranked list of seeds keeps its order.
    names = dict.fromkeys(chain((h.name for h in batch.hosts), batch.released, batch.unparked))
    for record in chain(batch.outcomes, revised, batch.links):
        names[record.host] = None
        if record.parent:
            names[record.parent[0]] = None
    ids = host_ids(db, names)

    db.executemany(
        "INSERT INTO votes VALUES (?, ?, ?) "
        "ON CONFLICT (site, sponsor) DO UPDATE SET distance = min(distance, ?3)",
        [(site, *vote) for site, votes in batch.votes.items() for vote in votes.items()],
    )
    db.executemany(_UPDATE_URL, [url_row(record, ids) for record in batch.outcomes])
    db.executemany(
        f"{_UPDATE_URL} AND state = ?16 AND reason = ?17",
        [(*url_row(record, ids), state, reason) for state, reason, record in batch.revisions],
    )
    _add_links(db, batch.links, ids)
    _write_hosts(db, batch.hosts, ids)
    db.executemany(
        "UPDATE hosts SET parked = NULL WHERE name = ? AND +parked = ? AND NOT wakes",
        batch.unparked.items(),
    )
    free_hosts(db, [ids[name] for name in batch.released])
    line_up(db, ids.values(), now)

    db.executemany(
        "INSERT INTO marks VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = max(value, ?2)",
        batch.prefixes.items(),
    )
    db.executemany("UPDATE hosts SET inlinks = inlinks + ?2 WHERE name = ?1", batch.inlinks.items())
    db.executemany(
        f"DELETE FROM fingerprints WHERE fingerprint {IN_LIST} "
        "AND (SELECT cards.card FROM cards WHERE id = fingerprints.card) = ?",
        [(as_list(fingerprints), entry) for fingerprints, entry in batch.unindexed],
    )
    Hook.MID_COMMIT.reach()
    _index_content(db, batch.indexed)
    own_claims = f"fingerprint {IN_LIST} AND +worker = ?"
    db.execute(f"DELETE FROM claims WHERE {own_claims}", [as_list(batch.unclaimed), worker])
    for table, amounts in (("spent", batch.spent), ("tallies", batch.stats)):
        db.executemany(
            f"INSERT INTO {table} VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = value + ?2",
            amounts.items(),
        )
    db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", batch.files)
    db.execute(f"DELETE FROM files WHERE name {IN_LIST}", [as_list(batch.lost_files)])
    db.executemany("DELETE FROM blobs WHERE name = ?", [(name,) for name in batch.blobs])
    db.executemany("INSERT INTO blobs VALUES (?, ?)", [b for b in batch.blobs.items() if b[1]])


def host_ids(db: Connection, names: Collection[str]) -> dict[str, int]:
    """Unknown hosts are added."""
    ids = dict(db.execute(f"SELECT name, id FROM hosts WHERE name {IN_LIST}", [as_list(names)]))
    for name in names:
        if name not in ids:
            added = db.execute(
                "INSERT INTO hosts (name, site) VALUES (?, ?)", (name, site_of(name))
            )
            ids[name] = added.lastrowid
    return ids


def free_hosts(db: Connection, ids: Iterable[int]) -> None:
    listed = [as_list(ids)]
    db.execute(
        f"UPDATE urls SET state = 'queued' WHERE host {IN_LIST} AND state = 'leased'", listed
    )
    db.execute(f"UPDATE hosts SET holder = NULL, wanted = 0 WHERE id {IN_LIST}", listed)


def unpark(db: Connection, ids: list[int], reason: Reason, now: float) -> None:
    sql = f"UPDATE hosts SET parked = NULL WHERE id {IN_LIST} AND +parked = ? AND NOT wakes"
    db.execute(sql, (as_list(ids), reason))
    line_up(db, ids, now)


def line_up(db: Connection, ids: Iterable[int], now: float) -> None:
    """Give each free host its place in the ready queue, where hosts wait for a worker."""
    db.execute(_LINE_UP, (now, as_list(ids)))


def _add_links(db: Connection, links: list[UrlRecord], ids: Mapping[str, int]) -> None:
    if not links:
        return
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM urls")
    new, known, promising = _sort_links(db, distinct_links(links), ids)
    db.executemany(_ADD_LINK, [url_row(link, ids) for link in new])
    _count_urls_after(db, last)
    db.executemany(_REVIVE_LINK, [url_row(link, ids) for link in promising])
    db.executemany(
        "UPDATE urls SET seed = 1 WHERE host = ? AND key = ? AND NOT seed",
        [(ids[link.host], link.key) for link in links if link.seed],
    )
    db.executemany(
        "UPDATE urls SET flags = flags | ?3 WHERE host = ?1 AND key = ?2 AND NOT flags & ?3",
        [(ids[link.host], link.key, int(Flag.IN_SITEMAP)) for link in known if link.in_sitemap],
    )


def _count_urls_after(db: Connection, last: int) -> None:
    added = db.execute(
        "SELECT host, state, reason, flags, count(*) FROM urls NOT INDEXED WHERE id > ? "
        "GROUP BY 1, 2, 3, 4",
        [last],
    ).fetchall()
    db.executemany(
        "INSERT INTO host_counts VALUES (?, replace(?, 'leased', 'queued'), ?, ?, ?) "
        "ON CONFLICT (host, state, reason, flags) DO UPDATE SET urls = urls + ?5",
        added,
    )
    db.executemany(
        "INSERT INTO url_counts VALUES (?, ?, ?) "
        "ON CONFLICT (state, reason) DO UPDATE SET urls = urls + ?3",
        [(state, reason, urls) for _, state, reason, _, urls in added],
    )
    db.executemany(
        "UPDATE hosts SET queued = queued + ?, waiting = waiting + ? WHERE id = ?",
        [
            (0, urls, host) if state == "waiting" else (urls, 0, host)
            for host, state, _, _, urls in added
            if state in ("queued", "leased", "waiting")
        ],
    )


def _sort_links(
    db: Connection, links: Collection[UrlRecord], ids: Mapping[str, int]
) -> tuple[list[UrlRecord], list[UrlRecord], list[UrlRecord]]:
    """The new ones, the known ones, and those of the known that may revive their URL.

    One look-up for all is several times cheaper than an upsert for each.
    """
    keys = defaultdict(list)
    for link in links:
        keys[link.host].append(link.key)
    asked = as_json({str(ids[host]): of_host for host, of_host in keys.items()})
    liftable = {(host, key): lifts for host, key, lifts in db.execute(_KNOWN_LINKS, [asked])}
    new, known, promising = [], [], []
    for link in links:
        lifts = liftable.get((ids[link.host], link.key))
        if lifts is None:
            new.append(link)
            continue
        known.append(link)
        if (lifts or link.seed) and link.state is State.QUEUED:
            promising.append(link)
    return new, known, promising


def _write_hosts(db: Connection, hosts: list[HostRecord], ids: Mapping[str, int]) -> None:
    db.executemany(
        "UPDATE hosts SET (next_at, parked, wakes, facts, waits_for, failing) = (?, ?, ?, ?, ?, ?) "
        "WHERE id = ?",
        [(*host_row(host), ids[host.name]) for host in hosts],
    )
    db.executemany(
        "REPLACE INTO host_rules VALUES (?, ?)",
        [(ids[host.name], as_json(host.rules)) for host in hosts if host.rules is not None],
    )


def _index_content(db: Connection, indexed: list[IndexedContent]) -> None:
    for fingerprints, entry in indexed:
        entry_id = db.execute("INSERT INTO cards VALUES (NULL, ?)", [entry]).lastrowid
        db.execute(
            "INSERT OR IGNORE INTO fingerprints SELECT value, ? FROM json_each(?)",
            (entry_id, as_list(fingerprints)),
        )
