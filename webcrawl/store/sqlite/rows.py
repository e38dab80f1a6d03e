"""Records as SQLite rows, and back."""

from collections.abc import Mapping
from typing import Any

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, Kind, UrlRecord
from webcrawl.store.encoding import host_rules, host_state, meta_json, url_meta

SELECT_URLS = """
    SELECT u.id, u.url, h.name, u.key, u.reason, u.depth, p.name, u.parent_key, u.kind, u.facts,
        u.state, u.priority, u.seed, u.attempts, u.due
    FROM urls u JOIN hosts h ON h.id = u.host LEFT JOIN hosts p ON p.id = u.parent_host
"""
SELECT_HOSTS = """
    SELECT id, name, next_at, parked, wakes, facts, rules, interrupted_at, queued, waiting,
        holder, inlinks, waits_for
    FROM hosts LEFT JOIN host_rules ON host = id
"""


def url_record(row: Any) -> UrlRecord:
    _, url, host, key, reason, depth, parent_host, parent_key, kind, facts, *rest = row
    state, priority, seed, attempts, due = rest
    return UrlRecord(
        url,
        host,
        key,
        Reason(reason),
        depth,
        (parent_host, parent_key) if parent_host else None,
        Kind(kind),
        url_meta(facts),
        State(state),
        priority,
        bool(seed),
        attempts,
        due,
    )


def url_row(record: UrlRecord, host_ids: Mapping[str, int]) -> tuple[Any, ...]:
    """In the order of the table's columns, after `id`."""
    parent = record.parent
    return (
        host_ids[record.host],
        record.key,
        record.url,
        str(record.state),  # sqlite3 binds plain strings several times faster
        str(record.reason),
        record.priority,
        record.depth,
        str(record.kind),
        int(record.seed),
        record.attempts,
        record.due,
        host_ids[parent[0]] if parent else None,
        parent[1] if parent else None,
        meta_json(record.meta) or None,
    )


def host_record(row: Any) -> HostRecord:
    _, name, next_at, parked, wakes, facts, rules, *kept_by_store = row
    return HostRecord(
        name,
        next_at,
        Reason(parked) if parked else None,
        bool(wakes),
        host_state(facts),
        host_rules(rules),
        *kept_by_store,
    )
