"""What a failed request means for its URL, and for its host."""

import random

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.policy.health import Health
from webcrawl.policy.retry import Blame, backoff, blame_for
from webcrawl.policy.scope import PrefixSource
from webcrawl.policy.traps import pattern_of
from webcrawl.policy.urls import origin_of, resolve
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import MAX_ORIGINS, HeldHost
from webcrawl.worker.intake.admission import Admission, new_record
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.outbound.traffic import Traffic

RUN_STARTED = "run_started"

_OUR_REFUSALS = (Reason.PRIVATE_ADDRESS, Reason.TOO_LARGE, Reason.UNWANTED_TYPE, Reason.DROPPED)
_NOT_ABOUT_HTTPS = (Reason.NO_SUCH_HOST, Reason.DNS_FAILED, Reason.ROBOTS_UNREACHABLE)
_REMEMBERED_FAILURES = 10
_OUTAGE_WAIT = 5.0


class Failures:
    def __init__(
        self, crawl: Crawl, ledger: Ledger, admission: Admission, traffic: Traffic
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._admission = admission
        self._outage = traffic.outage

    def url_failed(
        self,
        host: HeldHost,
        record: UrlRecord,
        failure: FetchFailed,
        max_attempts: int | None = None,
    ) -> None:
        now, options, reason = self._crawl.store.now(), self._crawl.options, failure.reason
        origin, blame = origin_of(record.url), blame_for(reason)
        if reason in _OUR_REFUSALS:
            self._ledger.settle(record, State.REFUSED, reason, failure.detail)
            return
        if blame is Blame.HOST or (blame is Blame.URL and self._outage.is_on(now)):
            host.urls.appendleft(record)
            self.origin_failed(host, origin, failure)
            return

        record.attempts += 1
        history = [*record.facts.get("failures", []), [round(now, 1), reason, failure.detail[:100]]]
        record.facts["failures"] = history[-_REMEMBERED_FAILURES:]
        self._ledger.batch.stats["failures"] += 1
        if blame is Blame.FINAL or record.attempts >= (max_attempts or options.max_attempts):
            self._ledger.settle(record, State.DEAD, reason, failure.detail)
        else:
            wait = backoff(record.attempts, options.backoff, options.backoff_max, random.random())
            self._ledger.settle(record, State.WAITING, reason, failure.detail, now + wait)
            self._ledger.commit_soon()
        if blame is Blame.FINAL:
            return
        if host.health_of(origin).url_failed(record.key, pattern_of(record.url)):
            self.origin_failed(host, origin, failure)
        if reason is Reason.RATE_LIMITED and host.next_at < now + host.pause + 0.2:
            # Told to slow down, with no usable Retry-After.
            host.rest_until(now + backoff(record.attempts, options.backoff, options.backoff_max, 0))

    def origin_failed(self, host: HeldHost, origin: str, failure: FetchFailed) -> None:
        now, options = self._crawl.store.now(), self._crawl.options
        health = host.health_of(origin)
        health.reason, health.detail = failure.reason, failure.detail
        self._ledger.save_host(host)
        self._outage.failed(host.name, health, failure.reason, now)
        if self._outage.is_on(now):
            host.rest_until(now + min(max(options.backoff, 0.5), _OUTAGE_WAIT))
            return
        if not self._fall_back_to_http(host, origin, failure):
            health.fail(failure.reason, now, options, random.random())
            if not _has_other_work(host, origin):
                self._hold_host(host, health)

    def holds_back(self, host: HeldHost, origin: str, now: float) -> bool:
        """If the first URL's origin is failing, set aside that URL or the whole host."""
        health = host.health.get(origin)
        if health is None and len(host.health) >= 2 * MAX_ORIGINS and not host.urls[0].seed:
            detail = "too many ports of this host are failing"
            self._ledger.settle(host.urls.popleft(), State.PARKED, Reason.CONNECT_FAILED, detail)
            return True
        if health is None or (health.retry_at <= now and not self._has_given_up(health)):
            return False
        if not _has_other_work(host, origin):
            self._hold_host(host, health)
        elif self._has_given_up(health):
            self._ledger.settle(
                host.urls.popleft(), State.PARKED, Reason(health.reason), health.detail
            )
        else:
            reason, record = Reason(health.reason), host.urls.popleft()
            self._ledger.settle(record, State.WAITING, reason, health.detail, health.retry_at)
        return True

    def given_up_for(self, host: HeldHost, origin: str) -> FetchFailed | None:
        health = host.health.get(origin)
        if health is None or not self._has_given_up(health):
            return None
        return FetchFailed(Reason(health.reason), health.detail)

    def _hold_host(self, host: HeldHost, health: Health) -> None:
        if not self._has_given_up(health):
            host.rest_until(health.retry_at)
        elif not host.parked and not (host.urls and "request" in host.urls[0].facts):
            host.park(Reason(health.reason), health.detail)
            self._ledger.commit_soon()

    def _has_given_up(self, health: Health) -> bool:
        return health.gave_up_at > float(self._crawl.values.get(RUN_STARTED, 0))

    def _fall_back_to_http(self, host: HeldHost, origin: str, failure: FetchFailed) -> bool:
        """For a bare domain, HTTPS was only a guess."""
        if failure.reason in _NOT_ABOUT_HTTPS or host.health_of(origin).answered:
            return False
        guesses = [r for r in host.urls if "bare" in r.facts and origin_of(r.url) == origin]
        for record in guesses:
            host.urls.remove(record)
            url = resolve("http" + record.url.removeprefix("https")) or record.url
            by_http = new_record(url, Reason.SEED, parent=record.id, facts={"seed": url})
            self._admission.widen_scope(url, PrefixSource.SEED)
            self._admission.offer(by_http)
            record.facts["target"] = url
            self._ledger.settle(record, State.REFUSED, Reason.NO_HTTPS, str(failure))
            self._ledger.commit_soon()
        return bool(guesses)


def _has_other_work(host: HeldHost, failing: str) -> bool:
    """Whether another origin of the host may still be worth asking."""
    origins = {origin_of(record.url) for record in host.urls}
    # When a site that served goes down, the origin that only redirects to it is no reason to stay.
    is_new = not host.health_of(failing).served
    origins.update(
        o for o, known in host.health.items() if known.served or (is_new and known.answered)
    )
    origins.discard(failing)
    healths = map(host.health.get, origins)
    return any(health is None or not health.is_failing for health in healths)
