"""Records as SQLite rows, and back."""

from collections.abc import Mapping
from typing import Any

from msgspec.json import Decoder

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Flag, HostRecord, Kind, UrlRecord
from webcrawl.store.encoding import as_json, host_rules, host_state, meta_json, url_meta
from webcrawl.store.protocol import UrlCounts

_count_rows = Decoder(list[tuple[State, Reason, int, int]]).decode

SELECT_URLS = f"""
    SELECT u.id, u.url, h.name, u.key, u.reason, u.depth, p.name, u.parent_key, u.kind, u.facts,
        u.state, u.priority, u.seed, u.attempts, u.due, u.flags & {Flag.IN_SITEMAP:d}
    FROM urls u JOIN hosts h ON h.id = u.host LEFT JOIN hosts p ON p.id = u.parent_host
"""
SELECT_HOSTS = """
    SELECT id, name, next_at, parked, wakes, facts, rules, interrupted_at, queued, waiting,
        holder, inlinks, waits_for
    FROM hosts LEFT JOIN host_rules ON host = id
"""
SELECT_COUNTED_HOSTS = """
    SELECT (
        SELECT json_group_array(json_array(state, reason, flags, urls)) FROM host_counts
        WHERE host = id AND urls
    ), name, next_at, parked, wakes, facts, NULL, interrupted_at, queued, waiting,
        holder, inlinks, waits_for
    FROM hosts
"""


def url_record(row: Any) -> UrlRecord:
    _, url, host, key, reason, depth, parent_host, parent_key, kind, facts, *rest = row
    state, priority, seed, attempts, due, in_sitemap = rest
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
        bool(in_sitemap),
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
        record.flags,
    )


def url_counts(text: str) -> UrlCounts:
    return {(state, reason, flags): n for state, reason, flags, n in _count_rows(text)}


def host_row(host: HostRecord) -> tuple[Any, ...]:
    """The columns that its holder writes."""
    failing = host.failure.reason if host.failure else None
    return host.next_at, host.parked, host.wakes, as_json(host.state), host.waits_for, failing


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
