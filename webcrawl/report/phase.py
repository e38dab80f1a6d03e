"""Whether a crawl is getting anywhere and, if it is not, why, and what the next step is."""

from collections import Counter
from typing import NamedTuple

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.ending import last_ending
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import WorkerReport
from webcrawl.policy.health import FAILING_URLS
from webcrawl.report.progress import only_failing_are_left, urls_by_reason, urls_left
from webcrawl.report.remedy import command
from webcrawl.report.wording import counted
from webcrawl.store.protocol import Counts

_NEARLY_ALL = 0.9  # of the requests
_MANY_HOSTS = 20
_STOPS = {
    "shutdown": "It was interrupted, by Ctrl-C or a signal",
    "max_time": "It reached max_time",
    "killed": "Its worker was killed or has fallen silent",
    "finished": "The run ended",
}


class Phase(NamedTuple):
    """`name` is running, stalled, paused, stopped or finished. The rest are sentences."""

    name: str
    cause: str = ""
    next_step: str = ""


def live_phase(crawl: Crawl, counts: Counts, reports: list[WorkerReport], unread: int) -> Phase:
    if crawl.steering.is_paused:
        return Phase("paused", next_step=f"`{command(crawl, 'resume')}` goes on.")
    if _paused_urls(counts) and not (urls_left(counts) or unread):
        return Phase("paused", "Only paused hosts are left.", _resume_hosts(crawl))
    if any(report.outage for report in reports):
        return Phase(
            "stalled", "Our own network seems to be down.", "It goes on when that is back."
        )
    is_tail = only_failing_are_left(counts) and not unread
    if (is_tail and _are_the_bulk(counts)) or _nearly_all_fail(counts, reports):
        step = "They are tried again, with longer and longer waits."
        return Phase("stalled", f"No host gives pages: {_failures(counts)}.", step)
    if is_tail:
        step = "You lose little by stopping."
        return Phase("running", f"Only failing hosts are left: {_failures(counts)}.", step)
    return Phase("running")


def idle_phase(crawl: Crawl, counts: Counts, unread: int, *, was_killed: bool) -> Phase:
    """For a crawl with no living worker."""
    left, limit = urls_left(counts) + _paused_urls(counts), crawl.options.max_pages
    ending, go_on = last_ending(crawl.values), f"`{command(crawl, 'crawl')}` goes on."
    reason = "killed" if was_killed else ending.reason if ending.at >= crawl.run_started else ""
    if not (left or unread or reason in ("killed", "error")):
        return Phase("finished")
    if reason == "error":
        return Phase("stopped", f"It failed: {ending.failure}.", f"Mend that; then {go_on}")
    rest = f", with {counted(left, 'URL')} left." if left else "."
    if counts.has_reached(limit) and not was_killed:
        step = f"`{command(crawl, 'crawl --max-pages none')}`, or a higher limit, goes on."
        return Phase("stopped", f"It reached max_pages={limit}{rest}", step)
    if was_killed:
        rest += " Nothing is lost."
    if crawl.steering.is_paused:
        go_on = f"The crawl is paused too: `{command(crawl, 'resume')}`, then {go_on}"
    elif _paused_urls(counts):
        go_on += f" {_resume_hosts(crawl)}"
    cause = _STOPS.get(reason, f"Scrapy closed it ({reason})" if reason else "No worker is running")
    return Phase("stopped", cause + rest, go_on)


def _paused_urls(counts: Counts) -> int:
    return urls_by_reason(counts)[State.PARKED, Reason.PAUSED]


def _resume_hosts(crawl: Crawl) -> str:
    return f"`{command(crawl, 'resume HOST')}` lets a paused host go on."


def _are_the_bulk(counts: Counts) -> bool:
    """Most crawls end with a few failing hosts, or one with a few broken URLs. That is no stall."""
    hosts = counts.failing_hosts.total()
    if hosts == 1 and counts.failing_urls < FAILING_URLS and counts.stats.get("pages"):
        return False
    return 2 * hosts >= counts.stats.get("origins", 0)


def _nearly_all_fail(counts: Counts, reports: list[WorkerReport]) -> bool:
    """A large crawl can take long to try each of its hosts."""
    rates = sum((Counter(report.rates) for report in reports), Counter())
    is_failing = not rates["pages"] and rates["failures"] > _NEARLY_ALL * rates["requests"]
    return is_failing and counts.failing_hosts.total() >= _MANY_HOSTS


def _failures(counts: Counts) -> str:
    commonest = counts.failing_hosts.most_common(3)
    return "; ".join(f"{why.phrase} ({counted(n, 'host')})" for why, n in commonest)
