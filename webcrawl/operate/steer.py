"""Blocks, pauses and options. Each is a shared value, which workers read at each heartbeat."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from webcrawl.archive.warc import iso_date
from webcrawl.crawl import blocklists
from webcrawl.crawl.crawl import Crawl, check_files
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason
from webcrawl.operate.subjects import as_host, as_pattern, checked_pattern, require_host
from webcrawl.options import DEFINITIONS, FILE_OPTIONS, Options
from webcrawl.policy.steering import (
    BLOCKED_HOST,
    BLOCKED_LIST,
    BLOCKED_PATTERN,
    LIST_KEY,
    PAUSED_CRAWL,
    PAUSED_HOST,
)
from webcrawl.report.wording import counted

_LIST_FILE = re.compile(r"[\w ./-]+\.(?:txt|csv|tsv|lst|xlsx?|ods|gz|bz2|xz|zst)", re.IGNORECASE)
_HOLDS = {Reason.BLOCKED: (BLOCKED_HOST, BLOCKED_LIST), Reason.PAUSED: (PAUSED_HOST,)}
_SHOWN_LINES = 3
READ_AT_START = ("dns_servers", *FILE_OPTIONS)


def block_names(
    subjects: Iterable[str], patterns: Iterable[str], lists: Collection[str] = ()
) -> list[str]:
    """The names of the values that block these. `lists` are paths that need not exist."""
    from webcrawl.seeds.address import Seed, parse_seed  # slow to import

    def name_of(text: str) -> str:
        path = os.path.abspath(text)  # noqa: PTH100 (a link may lead elsewhere next time)
        is_file = path in lists or os.path.isfile(path)  # noqa: PTH113 (`Path.is_file` may raise)
        if is_file and ("/" in text or not isinstance(parse_seed(text), Seed)):
            return BLOCKED_LIST + path
        folder = Path(path).parent  # `/robots.txt`, or a path in no folder, is a pattern
        if _LIST_FILE.fullmatch(text) and folder.name and os.access(folder, os.F_OK):
            raise CrawlError(f"blocklist not found: {text} (if it is a pattern, use --pattern)")
        host = as_host(text)
        return BLOCKED_HOST + host if host else BLOCKED_PATTERN + as_pattern(text)

    return [*map(name_of, subjects), *(BLOCKED_PATTERN + checked_pattern(p) for p in patterns)]


def impose_list(crawl: Crawl, name: str, note: str) -> list[str]:
    """Block the hosts in a file, in place of those that it held before. Returns what to say."""
    from webcrawl.seeds.blocklist import read_blocklist  # slow to import

    path, skipped, examples = name.removeprefix(BLOCKED_LIST), 0, []

    def hosts() -> Iterator[str]:
        nonlocal skipped
        for entry in read_blocklist(Path(path)):
            if isinstance(entry, str):
                yield entry
            elif (skipped := skipped + 1) <= _SHOWN_LINES:
                examples.append(f"  {entry.text}: {entry.problem}")

    if not (hashes := blocklists.packed(hosts())):
        raise CrawlError(f"blocklist {path} names no host{''.join(examples[:1])}")
    value = _dated(crawl, note)
    _set_dropping_lists(crawl, {name: value, LIST_KEY + path: blocklists.save(crawl.store, hashes)})
    said = [f"Blocked the {counted(len(hashes) // 8, 'host')} in {path}, and their subdomains."]
    return [*said, f"Skipped {counted(skipped, 'line')}, such as:", *examples] if skipped else said


def _set_dropping_lists(crawl: Crawl, values: Mapping[str, str]) -> None:
    """Also removes the hashes of each list that these values replace or lift."""
    before = crawl.steering.blocked_lists.values()
    crawl.set_values(values)
    for key in {each.key for each in set(before) - set(crawl.steering.blocked_lists.values())}:
        blocklists.remove(crawl.store, key)


def pause_names(hosts: Iterable[str]) -> list[str]:
    return [PAUSED_HOST + require_host(host) for host in hosts] or [PAUSED_CRAWL]


def in_force(crawl: Crawl, *prefixes: str) -> dict[str, str]:
    """Each value holds its date, and any note."""
    return {
        n: value for n, value in sorted(crawl.values.items()) if value and n.startswith(prefixes)
    }


def described(name: str) -> str:
    if name == PAUSED_CRAWL:
        return "the crawl"
    subject = name.partition(" ")[2]
    if name.startswith(BLOCKED_LIST):
        return f"the hosts in {subject}"
    if name.startswith(BLOCKED_PATTERN):
        return f"URLs that match {subject}"
    is_address = ":" in subject or subject.replace(".", "").isdecimal()
    return subject if is_address else f"{subject} and its subdomains"


def impose(crawl: Crawl, names: Iterable[str], note: str = "") -> None:
    value = _dated(crawl, note)
    crawl.set_values({n: value for n in names if note or not crawl.values.get(n)})


def _dated(crawl: Crawl, note: str) -> str:
    return f"{iso_date(crawl.store.now())} {note}".strip()


def lift(crawl: Crawl, names: list[str]) -> None:
    _set_dropping_lists(crawl, dict.fromkeys(names, ""))
    # Running workers do this too. A stopped crawl would show them as parked until its next run.
    for reason, prefixes in _HOLDS.items():
        if any(name.startswith(prefixes) for name in names) and not in_force(crawl, *prefixes):
            crawl.store.unpark_hosts(reason)


def change_options(crawl: Crawl, given: Mapping[str, str]) -> None:
    """All of them, or none."""
    Options.parse(crawl.remembered | dict(given))
    for name in given:
        if not DEFINITIONS[name].remembered:
            instead = "use add" if name == "seeds" else "give it to crawl"
            raise CrawlError(f"{name} belongs to one run, and can't be set; {instead}")
    check_files(Options.parse(given))
    crawl.set_options(given)
