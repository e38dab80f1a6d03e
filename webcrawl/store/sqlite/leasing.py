"""The SQL that leases hosts and URLs, and grants quotas and claims, inside a transaction."""

from collections.abc import Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import Any

import orjson

from webcrawl.model.reasons import State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Grant, Refill, Want
from webcrawl.store.sqlite.database import IN_LIST, as_list
from webcrawl.store.sqlite.rows import SELECT_HOSTS, SELECT_URLS, host_record, url_record
from webcrawl.store.sqlite.writing import host_ids

_QUEUED = f"""{SELECT_URLS}
    WHERE u.host = ? AND u.state = 'queued' AND u.priority = ? ORDER BY u.id LIMIT ?"""
_DUE = f"""{SELECT_URLS}
    WHERE u.host = ? AND u.due <= ? AND u.priority {IN_LIST}
        AND +u.state NOT IN ('queued', 'leased')
    ORDER BY u.due LIMIT ?"""
# Most queues of most hosts are empty, and this saves a query for each.
_HELD = f"""
    SELECT name, id, EXISTS (SELECT 1 FROM urls WHERE host = hosts.id AND due <= ?),
        (SELECT min(priority) FROM urls WHERE host = hosts.id AND state = 'queued'),
        (SELECT max(priority) FROM urls WHERE host = hosts.id AND state = 'queued')
    FROM hosts WHERE name {IN_LIST} AND +holder = ?"""
_CONTENT_ENTRIES = f"""
    SELECT fingerprint, cards.card FROM fingerprints f JOIN cards ON id = f.card
    WHERE fingerprint {IN_LIST}"""


def lease_hosts(
    db: Connection, worker: str, priorities: Sequence[int], limits: Mapping[str, int], until: float
) -> list[HostRecord]:
    """`limits` are by wait list, where the empty name is the ready queue."""
    sql = f"{SELECT_HOSTS} WHERE priority = ? AND waits_for = ? AND due <= ? ORDER BY due LIMIT ?"
    rows: list[Any] = []
    for name, limit in limits.items():
        enough = len(rows) + limit
        for priority in priorities:
            if len(rows) < enough:
                rows += db.execute(sql, (priority, name, until, enough - len(rows)))
    return _hold(db, worker, rows)


def lease_named(db: Connection, worker: str, hosts: Collection[str]) -> list[HostRecord]:
    ids = [as_list(host_ids(db, hosts).values())]
    db.execute(f"UPDATE hosts SET wanted = 1 WHERE id {IN_LIST} AND holder != ?", [*ids, worker])
    free = db.execute(f"{SELECT_HOSTS} WHERE id {IN_LIST} AND holder IS NULL", ids)
    return _hold(db, worker, free.fetchall())


def _hold(db: Connection, worker: str, rows: list[Any]) -> list[HostRecord]:
    db.execute(
        f"UPDATE hosts SET holder = ?, due = NULL, priority = 0, waits_for = '' WHERE id {IN_LIST}",
        (worker, as_list(row[0] for row in rows)),
    )
    return [host_record((*row[:-3], worker, row[-2], "")) for row in rows]


def take_urls(
    db: Connection, worker: str, refills: Sequence[Refill], until: float
) -> list[UrlRecord]:
    asked = (until, as_list(refill.host for refill in refills), worker)
    held = {name: rest for name, *rest in db.execute(_HELD, asked)}
    rows = []
    for host, size, priorities in refills:
        if host not in held or size <= 0:  # a negative LIMIT is no limit
            continue
        number, has_due, best, worst = held[host]
        due: list[Any] = []
        if has_due:
            due += db.execute(_DUE, (number, until, as_list(priorities), size))
        room = size - min(len(due), size // 2)
        queued: list[Any] = []
        for priority in priorities if best is not None else ():
            if len(queued) < room and best <= priority <= worst:
                queued += db.execute(_QUEUED, (number, priority, room - len(queued)))
        rows += (queued + due)[:size]
    db.execute(
        f"UPDATE urls SET state = 'leased', due = NULL WHERE id {IN_LIST}",
        [as_list(row[0] for row in rows)],
    )
    records = [url_record(row) for row in rows]
    for record in records:
        record.state = State.LEASED
    return records


def reserve(db: Connection, worker: str, wants: Mapping[str, Want]) -> dict[str, Grant]:
    spent = dict(db.execute(f"SELECT * FROM spent WHERE name {IN_LIST}", [as_list(wants)]))
    rows = db.execute("SELECT reserved FROM workers WHERE name != ?", [worker])
    others = [orjson.loads(reserved) for (reserved,) in rows]
    grants = {}
    for name, (amount, limit, _) in wants.items():
        rivals = [reserved[name] for reserved in others if name in reserved]
        free = limit - spent.get(name, 0) - sum(rivals)
        grants[name] = Grant(max(0, min(amount, free)), spent.get(name, 0), len(rivals))
    mine = {n: max(grants[n].amount, want.in_use) for n, want in wants.items() if want.amount}
    db.execute("UPDATE workers SET reserved = ? WHERE name = ?", (as_json(mine), worker))
    return grants


def claim(db: Connection, worker: str, fingerprints: Sequence[int]) -> list[str] | None:
    listed = as_list(fingerprints)
    if db.execute(f"SELECT 1 FROM claims WHERE fingerprint {IN_LIST}", [listed]).fetchone():
        return None
    found = dict(db.execute(_CONTENT_ENTRIES, [listed]))
    db.execute(
        "INSERT OR IGNORE INTO claims SELECT value, ? FROM json_each(?)",
        (worker, as_list(set(fingerprints) - found.keys()) if found else listed),
    )
    return list(dict.fromkeys(found[f] for f in fingerprints if f in found))
