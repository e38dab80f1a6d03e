"""What the held hosts are waiting for, in words for the progress line."""

from collections import Counter
from collections.abc import Iterable

from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.traffic import Traffic


def describe_waits(hosts: Iterable[HeldHost], traffic: Traffic, now: float) -> dict[str, int]:
    is_throttled = traffic.ready_at(now) > now
    return dict(Counter(_wait_of(host, now, is_throttled) for host in hosts))


def _wait_of(host: HeldHost, now: float, is_throttled: bool) -> str:
    if host.resolving:
        return "DNS"
    if host.learning:
        return "robots.txt"
    if host.open_jobs:
        return "replies"
    if host.next_at > now:
        if host.next_at > host.last_end + 1.1 * host.pause + 0.2:
            return "back-off"
        return "Crawl-delay" if host.crawl_delay > host.delay else "the delay"
    if host.short_of:
        return "ip_connections" if host.short_of == host.address_limit else "a page budget"
    if host.urls and host.urls[0].due:
        return "a retry"
    return "rate or concurrency" if is_throttled else "their turn"
