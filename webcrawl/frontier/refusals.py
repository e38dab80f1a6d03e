"""What it means for a URL, and for its host, that a reply turned us away."""

import random
from dataclasses import dataclass

from msgspec.structs import replace

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.cookies import Cookies
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome, record_outcome, withdraw_text
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.requeue import Requeuer
from webcrawl.frontier.retries import Retries, note_failure
from webcrawl.frontier.revisits import as_revisit
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.signs import Judgement
from webcrawl.policy.health import blames_server
from webcrawl.policy.retry import backoff
from webcrawl.policy.suspicion import REFUSAL
from webcrawl.policy.urls import origin_of


@dataclass
class Refusals:
    """A ban costs its URLs no attempts, and takes back what they were given just before it."""

    transaction: Transaction
    retries: Retries
    requeuer: Requeuer
    cookies: Cookies

    def outcome_for(self, host: HostQueue, record: UrlRecord, judgement: Judgement) -> Outcome:
        """For a judgement that is about this URL alone."""
        crawl, (reason, evidence) = self.transaction.crawl, judgement
        if reason is Reason.CHALLENGED:
            note_failure(self.transaction, record, reason, evidence)
            record.attempts += 1
            if record.attempts > 1:
                return Outcome(State.PARKED, reason, evidence)
            wait = backoff(1, crawl.options.backoff, crawl.options.backoff_max, random.random())
            return Outcome(State.WAITING, reason, evidence, crawl.now() + wait)
        if reason is Reason.SOFT_404:
            return Outcome(State.DEAD, reason, evidence)
        # The next run may bring a fresh login in the same file.
        is_wall = reason in (Reason.LOGIN_WALL, Reason.CONSENT_WALL)
        may_open = is_wall and self.cookies.is_private(host, record.url)
        return Outcome(State.PARKED if may_open else State.REFUSED, reason, evidence)

    async def ban(self, request: CrawlRequest, judgement: Judgement) -> None:
        """The whole origin has turned us away. A challenge may pass, but a wall won't."""
        host, record, origin = request.host, request.record, origin_of(request.url)
        assert record
        await self._requeue_streak(request)
        note_failure(self.transaction, record, *judgement)
        health = host.health_of(origin)
        if judgement.reason is Reason.CHALLENGED:
            blames_server(health, record.key)
            if not host.stats.replies.witnesses and not record.meta.visits:
                health.served = False
                if origin in host.rules:  # it was read behind the same challenge
                    host.set_rules(origin, replace(host.rules[origin], tdmrep=None))
            self.retries.origin_failed(host, origin, FetchFailed(*judgement))
        else:
            host.park(*judgement)
        # As a retry it goes behind the host's other URLs, which are the better test of the ban.
        due = max(health.retry_at, self.transaction.crawl.now())
        request.has_outcome = True
        record_outcome(self.transaction, host, record, Outcome(State.WAITING, *judgement, due))

    async def ask_again(self, request: CrawlRequest) -> None:
        """What made the host refuse this URL, and those before it, has been mended."""
        assert request.record
        await self._requeue_streak(request)
        request.has_outcome = True
        request.host.urls.appendleft(request.record)

    async def _requeue_streak(self, request: CrawlRequest) -> None:
        assert request.record
        host, replies = request.host, request.host.stats.replies
        keys, replies.streak = set(replies.streak) - {request.record.key}, []
        were_taken_for_pages = replies.streak_gist != REFUSAL

        def again(record: UrlRecord) -> UrlRecord | None:
            if record.state in (State.QUEUED, State.LEASED):
                return None
            record.meta.detour = None
            if were_taken_for_pages:
                withdraw_text(self.transaction, record)
            if visits := record.meta.visits:
                visits.validators = {} if were_taken_for_pages else visits.validators
                return as_revisit(record)
            return replace(record, state=State.QUEUED, reason=Reason.LINK, attempts=0, due=None)

        if keys:
            await self.transaction.flush()  # only a committed outcome can be revised
            self.requeuer.revise([(host.name, key) for key in keys], again)
        self.transaction.save_host(host)
