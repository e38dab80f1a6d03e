"""What a failed request means for its URL, and for its server.

A retry is a due time in the store, so it occupies nothing while it waits. When the server is at
fault its whole origin backs off, which costs the URLs no attempts.
"""

import random
from dataclasses import dataclass

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.model.http import FetchFailed, NoQuickReply
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.url_meta import FailedAttempt, UrlMeta
from webcrawl.policy.health import OutageWatch, back_off, blames_server
from webcrawl.policy.retry import Blame, backoff, blame_for, is_last_attempt, is_permanent
from webcrawl.policy.traps import pattern_of
from webcrawl.policy.urls import new_record, origin_of, resolve_with_route

_OUR_REFUSALS = (Reason.PRIVATE_ADDRESS, Reason.TOO_LARGE, Reason.UNWANTED_TYPE, Reason.DROPPED)
_NOT_ABOUT_HTTPS = (
    Reason.NO_SUCH_HOST,
    Reason.DNS_FAILED,
    Reason.ROBOTS_UNREACHABLE,
    Reason.CHALLENGED,
)
_REMEMBERED_FAILURES = 10
_OUTAGE_WAIT = 5.0
_ADDON_BACKOFF_STEPS = 3  # Scrapy doesn't wait at all, so projects set a high RETRY_TIMES


def note_failure(transaction: Transaction, record: UrlRecord, reason: Reason, detail: str) -> None:
    failure = FailedAttempt(round(transaction.crawl.now(), 1), reason, detail[:100])
    record.meta.failures = (*record.meta.failures, failure)[-_REMEMBERED_FAILURES:]
    transaction.batch.stats["failures"] += 1


@dataclass
class Retries:
    """Carries out what `policy/retry.py` and `policy/health.py` decide."""

    transaction: Transaction
    url_filter: UrlFilter
    outage: OutageWatch

    def url_failed(self, host: HostQueue, record: UrlRecord, failure: FetchFailed) -> None:
        transaction, reason, detail = self.transaction, failure.reason, failure.detail
        now = transaction.crawl.now()
        origin, blame = origin_of(record.url), blame_for(reason)
        if record.meta.is_guess and blame is not Blame.HOST and reason is not Reason.RATE_LIMITED:
            record_outcome(
                transaction, host, record, Outcome(State.DONE, Reason.NO_SITEMAP, detail)
            )
            return
        if reason in _OUR_REFUSALS:
            record_outcome(transaction, host, record, Outcome(State.REFUSED, reason, detail))
            return
        if blame is Blame.HOST or (blame is Blame.URL and self.outage.is_on(now)):
            host.urls.appendleft(record)
            transaction.batch.stats["failures"] += 1
            self.origin_failed(host, origin, failure)
            return

        last = record.meta.failures[-1].detail if record.attempts and record.meta.failures else None
        blame = Blame.FINAL if is_permanent(failure, last) else blame
        max_attempts = transaction.crawl.options.max_attempts
        is_dead = blame is Blame.FINAL or is_last_attempt(record, max_attempts)
        self.spend_attempt(host, record, failure, is_last=is_dead)
        if blame is Blame.FINAL:
            return
        health = host.health_of(origin)
        if blames_server(health, record.key, pattern_of(record.url)):
            self.origin_failed(host, origin, failure)
        elif not health.is_failing:
            health.reason, health.detail = reason, detail
            transaction.save_host(host)
        self.slow_down_if_asked(host, record, failure)

    def spend_attempt(
        self, host: HostQueue, record: UrlRecord, failure: FetchFailed, *, is_last: bool = False
    ) -> None:
        """The URL waits for its retry, or is dead. Nothing counts against its server."""
        record.attempts += 1
        note_failure(self.transaction, record, failure.reason, failure.detail)
        outcome = Outcome(State.DEAD, failure.reason, failure.detail)
        if not is_last:
            due = self.transaction.crawl.now() + self._wait(record.attempts, random.random())
            outcome = outcome._replace(state=State.WAITING, due=due)
        record_outcome(self.transaction, host, record, outcome)

    def slow_down_if_asked(self, host: HostQueue, record: UrlRecord, failure: FetchFailed) -> None:
        """For a 429 with no usable Retry-After."""
        now = self.transaction.crawl.now()
        if failure.reason is Reason.RATE_LIMITED and host.next_at < now + host.pause + 0.2:
            host.snooze_until(now + self._wait(record.attempts, 0))

    def origin_failed(self, host: HostQueue, origin: str, failure: FetchFailed) -> None:
        crawl, health = self.transaction.crawl, host.health_of(origin)
        now, options = crawl.now(), crawl.options
        is_final = is_permanent(failure, health.detail if health.failures else None)
        health.reason, health.detail = failure.reason, failure.detail
        self.transaction.save_host(host)
        if crawl.is_addon:  # as in Scrapy, only RETRY_TIMES says how long to keep trying
            health.failures += 1
            if health.failures >= options.max_attempts:
                health.gave_up_at = now
            else:
                host.snooze_until(now + self._wait(health.failures, random.random()))
            return
        self.outage.failed(host.name, health, failure.reason, now)
        if self.outage.is_on(now):  # the fault is ours, so nothing counts against the server
            host.snooze_until(now + min(max(options.backoff, 0.5), _OUTAGE_WAIT))
            return
        if isinstance(failure, NoQuickReply):  # no attempt is spent without the full deadline
            host.snooze_until(now + self._wait(1, random.random()))
            return
        is_about_https = failure.reason not in _NOT_ABOUT_HTTPS and not health.answered
        if is_about_https and self._fall_back_to_http(host, origin, failure):
            host.state.misses = 0
            return
        back_off(health, failure.reason, now, options, random.random(), is_permanent=is_final)
        if host.has_work_beside(origin):
            return
        if health.gave_up_at <= crawl.run_started:
            host.snooze_until(health.retry_at)
        elif not host.parked and not (host.urls and host.urls[0].is_spider_request):
            host.park(*health.cause)

    def _wait(self, failures: int, chance: float) -> float:
        crawl = self.transaction.crawl
        failures = min(failures, _ADDON_BACKOFF_STEPS) if crawl.is_addon else failures
        return backoff(failures, crawl.options.backoff, crawl.options.backoff_max, chance)

    def _fall_back_to_http(self, host: HostQueue, origin: str, failure: FetchFailed) -> bool:
        """For a seed that is a bare domain, HTTPS was only a guess."""
        guesses = [r for r in host.urls if r.meta.is_bare_domain and origin_of(r.url) == origin]
        for record in guesses:
            host.urls.remove(record)
            url = resolve_with_route("http" + record.url.removeprefix("https")) or record.url
            by_http = new_record(url, Reason.SEED, parent=record.id, meta=UrlMeta(seed=url))
            self.url_filter.enqueue_seed(by_http)
            record.meta.target = url
            refusal = Outcome(State.REFUSED, Reason.NO_HTTPS, str(failure))
            record_outcome(self.transaction, host, record, refusal)
        return bool(guesses)
