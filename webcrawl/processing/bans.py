"""Telling a refusal of one URL from a refusal by its whole host, by asking for a witness.

`policy/suspicion.py` has the terms, and says when such a check is due. `gist` is that of the
suspect reply, or REFUSAL if it is suspect for its status.
"""

from dataclasses import dataclass

from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.model.signs import Judgement
from webcrawl.policy import suspicion
from webcrawl.policy.health import recover
from webcrawl.policy.judging import judge, wall_at
from webcrawl.policy.politeness import asked_pause
from webcrawl.policy.redirects import location_of
from webcrawl.policy.retry import failure_in, is_transient
from webcrawl.policy.scope import is_front_page
from webcrawl.policy.suspicion import REFUSAL
from webcrawl.policy.urls import origin_of
from webcrawl.processing.controls import Controls
from webcrawl.report.effective_status import find_url


def health_for(request: CrawlRequest) -> Health:
    return request.host.health_of(origin_of(request.url))


def note_reply(request: CrawlRequest, gist: int) -> None:
    """A page is judged later than an error, so it must not end a streak that began after it."""
    host = request.host
    if request.record and (gist == REFUSAL or request.started >= host.refused_at):
        suspicion.note_reply(host.stats.replies, request.record.key, gist)
    if gist == REFUSAL:
        host.refused_at = request.started


@dataclass
class Bans:
    """If a method finds the whole host closed, it gives the request the outcome of that."""

    frontier: Frontier
    controls: Controls

    async def challenged(self, request: CrawlRequest, judgement: Judgement, gist: int) -> None:
        """A challenge is the whole host's, unless the host still gives its witness."""
        assert request.record and request.response
        replies, health = request.host.stats.replies, health_for(request)
        note_reply(request, REFUSAL)
        witness = self._witness(request, gist)
        is_known = health.is_banned and health.failures % 2  # so every second probe is checked
        if not witness or is_known or self._must_wait(request):
            await self.frontier.refusals.ban(request, judgement)
        elif health.is_banned or suspicion.is_streak_long(replies, 1):
            if await self._refusal_of(request, witness, gist):
                await self.frontier.refusals.ban(request, judgement)
            else:
                suspicion.note_false_alarm(replies)
                self.answered(request)

    async def refused(self, request: CrawlRequest, what: str) -> None:
        """A 403 or a wall is about its own URL, unless the host's other pages have gone too."""
        assert request.record and request.response
        replies = request.host.stats.replies
        note_reply(request, REFUSAL)
        is_closed = replies.no_page_gist == REFUSAL and is_front_page(request.url)
        if is_closed and request.response.status == 403 and not self._witness(request, REFUSAL):
            reason = self._reason_of_403(request)
            await self.frontier.refusals.ban(request, Judgement(reason, f"{what} for every URL"))
        elif request.started < request.host.readmitted_at:
            await self.frontier.refusals.ask_again(request)
        elif (
            health_for(request).is_banned
            or request.host.parked
            or suspicion.is_streak_long(replies, suspicion.STREAK)
        ):
            await self.check(request, what, REFUSAL)

    async def check(self, request: CrawlRequest, what: str, gist: int) -> None:
        host, health, refusals = request.host, health_for(request), self.frontier.refusals
        if self._must_wait(request):  # it was in flight as the host closed
            if health.is_banned or host.parked is Reason.LOGIN_WALL:
                await refusals.ban(request, Judgement(host.parked or Reason.CHALLENGED, what))
            return
        witness = self._witness(request, gist)
        if not witness or (gist != REFUSAL and self._is_shell(witness)):
            return
        if not (reason := await self._refusal_of(request, witness, gist)):
            if health.is_banned:  # the ban may have ended only just now
                await self._readmit(request)
            else:
                suspicion.note_false_alarm(host.stats.replies)
        elif not health.is_banned and await self._entrance_readmits(request, witness, gist):
            await self._readmit(request)
        else:
            if gist != REFUSAL:
                suspicion.note_stand_in(host.stats.replies, gist, reason)
            evidence = f"{what}, and the same for {witness}, which was a page before"
            await refusals.ban(request, Judgement(reason, evidence))

    def answered(self, request: CrawlRequest) -> None:
        """The host has not turned this request away, so any ban is over."""
        health, failure = health_for(request), request.failure
        is_answer = not (failure and is_transient(failure.reason))
        if health.is_banned and is_answer and health.retry_at <= request.started:
            recover(health)
            health.served = True

    async def _readmit(self, request: CrawlRequest) -> None:
        self.answered(request)
        request.host.readmitted_at = self.controls.crawl.now()
        await self.frontier.refusals.ask_again(request)

    def _must_wait(self, request: CrawlRequest) -> bool:
        assert request.response
        now, is_walled = self.controls.crawl.now(), request.host.parked is Reason.LOGIN_WALL
        return (
            is_walled
            or health_for(request).retry_at > now
            or bool(asked_pause(request.response, now))
        )

    def _witness(self, request: CrawlRequest, gist: int) -> str | None:
        """With none on record, any other page that has a document will do."""
        host = request.host
        known = (record.url for record in host.urls if record.meta.document)
        url = suspicion.witness_for(host.stats.replies, request.url, gist) or next(known, None)
        return url if url and self.controls.may_ask(host, url) else None

    def _is_shell(self, url: str) -> bool:
        """Such a page was always one short text, so it can't show that a host has closed."""
        record = find_url(self.controls.crawl.store, url)
        return record is not None and record.meta.is_shell

    async def _entrance_readmits(self, request: CrawlRequest, witness: str, gist: int) -> bool:
        """The cookie that the site's front page gave may only have run out."""
        entrance = request.host.stats.replies.entrance
        if not (entrance and self.controls.may_ask(request.host, entrance)):
            return False
        reply = await self.controls.ask(request, entrance)
        if not (reply and reply.response.status < 400 and reply.response.header("set-cookie")):
            return False
        return not await self._refusal_of(request, witness, gist)

    async def _refusal_of(self, request: CrawlRequest, witness: str, gist: int) -> Reason | None:
        """Ask for the witness. None if the host gives it, or fails in some unrelated way."""
        assert request.record and request.response
        if (reply := await self.controls.ask(request, witness)) is None:
            return Reason.CHALLENGED if gist == REFUSAL else None
        response, signs, judgement = reply.response, reply.signs, judge(reply)
        if judgement and judgement.reason in (Reason.CHALLENGED, Reason.LOGIN_WALL):
            return judgement.reason
        if signs and signs.gist == gist:
            is_login = signs.has_password or (signs.links_to_login and self.is_private(request))
            return Reason.LOGIN_WALL if is_login else Reason.CHALLENGED
        if target := location_of(response):
            is_alike = request.record.meta.chain or location_of(request.response)
            return wall_at(target) or (Reason.CHALLENGED if is_alike else None)
        if gist == REFUSAL and (failure := failure_in(response)):
            if response.status == 403:
                return self._reason_of_403(request)
            return Reason.CHALLENGED if is_transient(failure.reason) else None
        return None

    def _reason_of_403(self, request: CrawlRequest) -> Reason:
        """Where the user has logged in, the likelier cause is that the login has expired."""
        return Reason.LOGIN_WALL if self.is_private(request) else Reason.CHALLENGED

    def is_private(self, request: CrawlRequest) -> bool:
        return self.frontier.cookies.is_private(request.host, request.url)
