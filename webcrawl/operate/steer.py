"""Blocks, pauses and options. Each is a shared value, which workers read at each heartbeat."""

from collections.abc import Iterable, Mapping

from webcrawl.archive.warc import iso_date
from webcrawl.crawl.crawl import Crawl, check_files
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason
from webcrawl.operate.subjects import as_host, as_pattern, checked_pattern, require_host
from webcrawl.options import DEFINITIONS, FILE_OPTIONS, Options
from webcrawl.policy.steering import BLOCKED_HOST, BLOCKED_PATTERN, PAUSED_CRAWL, PAUSED_HOST

READ_AT_START = ("dns_servers", *FILE_OPTIONS)


def block_names(subjects: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """The names of the values that block these."""
    names = [
        BLOCKED_HOST + host if (host := as_host(text)) else BLOCKED_PATTERN + as_pattern(text)
        for text in subjects
    ]
    return names + [BLOCKED_PATTERN + checked_pattern(pattern) for pattern in patterns]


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
    if name.startswith(BLOCKED_PATTERN):
        return f"URLs that match {subject}"
    is_address = ":" in subject or subject.replace(".", "").isdecimal()
    return subject if is_address else f"{subject} and its subdomains"


def impose(crawl: Crawl, names: Iterable[str], note: str = "") -> None:
    value = f"{iso_date(crawl.store.now())} {note}".strip()
    crawl.set_values({n: value for n in names if note or not crawl.values.get(n)})


def lift(crawl: Crawl, names: list[str]) -> None:
    crawl.set_values(dict.fromkeys(names, ""))
    # Running workers do this too. A stopped crawl would show them as parked until its next run.
    for prefix, reason in ((BLOCKED_HOST, Reason.BLOCKED), (PAUSED_HOST, Reason.PAUSED)):
        if any(name.startswith(prefix) for name in names) and not in_force(crawl, prefix):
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
