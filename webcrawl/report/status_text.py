"""A status, as lines for a terminal."""

from collections.abc import Iterator

from webcrawl.model.reasons import State
from webcrawl.report.status import Status
from webcrawl.report.wording import columns, counted, next_try_in, size, span


def status_lines(status: Status, sites: list[str]) -> Iterator[str]:
    yield " ".join(
        filter(None, [f"{status.phase.capitalize()}.", _time_left(status), status.cause])
    )
    if status.next_step:
        yield status.next_step
    elif status.bottleneck:
        yield f"Bottleneck: {status.bottleneck}. {status.advice}"
    if status.unread_seeds:
        yield f"{counted(status.unread_seeds, 'seed')} not read yet."
    yield from ("", *_figures(status))
    if sites:
        yield from ("", *sites)
    yield from ("", "URLs", *_urls(status))
    if status.hosts:
        yield from ("", "Hosts", *_hosts(status))
    if status.workers:
        yield from ("", "Workers", *_workers(status))
    paused = ["the crawl"] * status.is_paused + status.paused_hosts
    for title, subjects in (("Blocked", status.blocked), ("Paused", paused)):
        if subjects:
            more = f" and {len(subjects) - 10:,} more" if len(subjects) > 10 else ""
            yield from ("", f"{title}: {', '.join(subjects[:10])}{more}")


def _time_left(status: Status) -> str:
    if not status.seconds_left:
        return ""
    sooner = status.seconds_left_without_failing
    aside = f", or {span(sooner)} without the failing hosts" if sooner else ""
    return f"About {span(status.seconds_left)} left for what is queued{aside}."


def _figures(status: Status) -> list[str]:
    totals, rates, is_running = status.totals, status.rates, status.has_workers
    totals = totals | {"texts": totals["documents"] - totals["displaced"]}
    rows = [
        [name, f"{totals[key]:,}", f"{rates[key]:.1f}/s" if is_running and key in rates else ""]
        for name, key in (
            ("pages", "pages"),
            ("texts", "texts"),
            ("requests", "requests"),
            ("errors", "failures"),
        )
    ]
    if status.error_share is not None:
        rows.append(["error rate", f"{status.error_share:.0%}", "now"])
    if revisits := totals["changed"] + totals["unchanged"]:
        rows.append(["revisits", f"{revisits:,}", f"{totals['changed']:,} changed"])
    rows.append(["received", size(totals["bytes"]), f"{size(rates['bytes'])}/s" * is_running])
    if status.free_disk is not None:
        rows.append(["free disk", size(status.free_disk), ""])
    return columns(rows, right=(1, 2))


def _urls(status: Status) -> list[str]:
    rows = []
    for state, urls in status.states.items():
        if urls or state is State.QUEUED:
            rows.append([state, f"{urls:,}", ""])
        rows += [
            [f"  {row.reason}", f"{row.urls:,}", row.meaning]
            for row in status.reasons
            if row.state is state and state is not State.QUEUED
        ]
    return columns(rows, right=(1,))


def _hosts(status: Status) -> list[str]:
    rows = []
    for host in status.hosts:
        label = "parked:" if host.parked else "failing:" if host.failing else "waits for"
        wait = f"{label} {host.waits_for}"
        if host.failing and status.has_workers:
            wait += f"; {next_try_in(host.next_in)}"
        elif host.next_in >= 1:
            wait += f", {span(host.next_in)} more"
        rows.append([host.host, counted(host.urls, "URL"), wait])
    unnamed = {
        "failing": sum(status.failing_hosts.values()) - sum(bool(h.failing) for h in status.hosts),
        "parked": sum(status.parked_hosts.values()) - sum(bool(h.parked) for h in status.hosts),
    }
    more = [f"  and {hosts:,} more {kind}" for kind, hosts in unnamed.items() if hosts > 0]
    return columns(rows, right=(1,)) + more


def _workers(status: Status) -> list[str]:
    return columns(
        [
            [
                f"{worker.machine} pid {worker.pid}",
                f"seen {span(worker.silent_for)} ago" + ("" if worker.is_alive else " (silent)"),
                counted(worker.hosts, "host"),
                f"{worker.in_flight:,} in flight",
                f"{worker.pages_per_second:.1f} pages/s",
            ]
            for worker in status.workers
        ]
    )
