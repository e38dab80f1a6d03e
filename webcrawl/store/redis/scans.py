"""Finding and streaming URLs, hosts and files, in calls of bounded size."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import orjson

from webcrawl.model.records import FileRecord, HostRecord, UrlId, UrlRecord, Votes
from webcrawl.policy.urls import site_of
from webcrawl.store.protocol import UrlCounts, UrlQuery
from webcrawl.store.redis.codec import STATE_LETTERS, host_record, key_text, url_counts, url_record
from webcrawl.store.redis.keyspace import Call, Keyspace

_AT_ONCE = 1000


def find_urls(keys: Keyspace, ids: Collection[UrlId]) -> dict[UrlId, UrlRecord]:
    groups: dict[tuple[int, int], dict[str, list[str]]] = defaultdict(dict)
    for index, (host, key) in enumerate(ids):
        group = groups[keys.partition_of(host), index // _AT_ONCE]
        group.setdefault(host, []).append(key_text(key))
    calls = [Call(partition, "find_urls", {"keys": g}) for (partition, _), g in groups.items()]
    records = (
        url_record(host, key, text)
        for group, found in zip(groups.values(), keys.run(calls), strict=True)
        for host in group
        for key, text in zip(group[host], found[host], strict=True)
        if text
    )
    return {record.id: record for record in records}


def votes(keys: Keyspace, sites: Collection[str]) -> dict[str, Votes]:
    return {site: orjson.loads(text) for site, text in keys.look_up("votes", sites).items()}


def scan_urls(keys: Keyspace, query: UrlQuery) -> Iterator[list[UrlRecord]]:
    for partition in keys.partitions:
        if query.seeds_only and not query.sites:
            yield from _seeds(keys, partition, filter=_filter(query))
        else:
            yield from scan(keys, partition, query.sites, "scan_urls", filter=_filter(query))


def first_seeds(keys: Keyspace) -> Iterator[UrlRecord]:
    for partition in keys.partitions:
        hosts: set[str] = set()  # the script leaves repeats out only within one step
        for step in _seeds(keys, partition, filter=_filter(UrlQuery()), one_per_host=True):
            yield from (seed for seed in step if seed.host not in hosts)
            hosts.update(seed.host for seed in step)


def hosts_of(keys: Keyspace, sites: Collection[str]) -> Iterator[tuple[HostRecord, UrlCounts]]:
    for partition in keys.partitions if sites else ():
        for names in _host_names(keys, partition, set(sites)):
            for row, counts in keys.ask(partition, "counted_hosts", names=names):
                yield host_record(row), url_counts(counts)


def _filter(query: UrlQuery) -> dict[str, Any]:
    return {
        "states": {STATE_LETTERS[state]: True for state in query.states},
        "reasons": {reason.value: True for reason in query.reasons},
        "seeds_only": query.seeds_only,
    }


def scan(
    keys: Keyspace, partition: int, sites: Collection[str], op: str, **args: Any
) -> Iterator[list[UrlRecord]]:
    for hosts in _host_names(keys, partition, set(sites)):
        yield []  # finding the names was a step too
        cursor = "0"
        while hosts:
            page = keys.ask(partition, op, hosts=hosts, cursor=cursor, **args)
            hosts, cursor = hosts[page["done"] :], page["cursor"]
            yield [url_record(*row) for row in page["urls"]]


def _seeds(keys: Keyspace, partition: int, **args: Any) -> Iterator[list[UrlRecord]]:
    first: int | bool = 0
    while first is not False:
        page = keys.ask(partition, "scan_seeds", first=first, **args)
        first = page["next"]
        yield [url_record(*row) for row in page["urls"]]


def _host_names(keys: Keyspace, partition: int, sites: set[str]) -> Iterator[list[str]]:
    domains, done, after = sorted(sites) or [""], 0, False
    seen: set[str] = set()  # one site may lie under another, as under a public suffix
    while some := domains[done : done + _AT_ONCE]:
        page = keys.ask(partition, "host_names", domains=some, after=after)
        done, after, names = done + page["done"], page["after"], list(page["names"])
        if sites:
            names = [n for n in dict.fromkeys(names) if n not in seen and site_of(n) in sites]
            seen.update(names)
        yield names


def indexed_hosts(keys: Keyspace, index: str, *, names_only: bool = False) -> Iterator[list[Any]]:
    """Pages of the rows, or the names, of the hosts that are parked or failing for a reason."""
    after: dict[int, Any] = dict.fromkeys(keys.partitions, False)
    args = {"index": index, "names_only": names_only}
    while after:
        calls = [Call(p, "indexed_hosts", args | {"after": last}) for p, last in after.items()]
        pages = {p: page for p, page in zip(after, keys.run(calls), strict=True) if page}
        after = {p: page[-1] if names_only else page[-1][0] for p, page in pages.items()}
        yield from pages.values()


def files(keys: Keyspace, writer: str | None) -> list[FileRecord]:
    found: dict[str, FileRecord] = {}
    cursors = dict.fromkeys(keys.partitions, "0")
    while cursors:
        args = {"writer": writer or False}
        pages = keys.run([Call(p, "files", args | {"cursor": at}) for p, at in cursors.items()])
        records = (FileRecord(*orjson.loads(text)) for _, texts in pages for text in texts)
        found.update((file.name, file) for file in records)
        cursors = {p: at for p, (at, _) in zip(cursors, pages, strict=True) if at != "0"}
    return sorted(found.values())
