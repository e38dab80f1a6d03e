"""Acting on a reply that is not the page.

`policy/judging.py` reads each reply, and `policy/suspicion.py` says when a host's replies call for
a control request. A refusal by the whole host backs that host off. Any other judgement is the
outcome of its own URL. Neither gives a document, counts as a page, or touches an earlier version.
"""

from dataclasses import dataclass

from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.media import HTML_TYPES, declared_type
from webcrawl.extract.page import Page
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.signs import Judgement, Signs
from webcrawl.policy import suspicion
from webcrawl.policy.health import recover
from webcrawl.policy.judging import Reply, judge, wall_at
from webcrawl.policy.politeness import asked_pause
from webcrawl.policy.redirects import is_temporary
from webcrawl.policy.retry import failure_in, is_transient
from webcrawl.policy.scope import is_front_page
from webcrawl.policy.suspicion import LONG, REFUSAL
from webcrawl.policy.urls import origin_of, resolve_header
from webcrawl.processing.controls import Controls

_STREAK = 3  # replies alike, before the first check


def reply_to(record: UrlRecord, response: Exchange, signs: Signs | None) -> Reply:
    return Reply(response, signs, bool(record.meta.chain), record.seed_url)


@dataclass
class Judge:
    """`screen` sees every response first. `examine` sees a page again, once it is extracted."""

    transaction: Transaction
    frontier: Frontier
    controls: Controls

    def is_exempt(self, record: UrlRecord, response: Exchange) -> bool:
        allowed = self.transaction.crawl.options.allow_pages
        is_allowed = allowed is not None and allowed.search(response.url) is not None
        return is_allowed or record.is_spider_request or response.protocol == "ftp"

    async def screen(self, request: CrawlRequest, response: Exchange) -> None:
        """Gives the URL an outcome if the response's head, or an error page, turns us away."""
        record, host, status = request.record, request.host, response.status
        assert record
        if self.is_exempt(record, response):
            self._answered(request)
            return
        is_page = status < 300 and record.kind is Kind.PAGE
        is_unread = status >= 400 or (status < 300 and not is_page)
        signs = (await self.controls.read(host, record, response)).signs if is_unread else None
        judgement = judge(reply_to(record, response, signs))
        target = _target_of(response)
        if target and not judgement and wall_at(target) is Reason.CHALLENGED:
            judgement = Judgement(Reason.CHALLENGED, f"a redirect to {target.partition('?')[0]}")

        if judgement and judgement.reason is Reason.CHALLENGED:
            await self._challenged(request, judgement, REFUSAL)
        elif request.lacks_cookies and status in (401, 403):
            record.meta.needs_cookies = True
            self.frontier.record_outcome(request, Outcome(State.QUEUED, record.reason))
        elif (
            status >= 300 and record.kind is Kind.PAGE and self._may_be_refusal(request, judgement)
        ):
            await self._refused(request, response, judgement)
        elif judgement and status >= 400:
            self.turn_away(request, judgement)
        elif not (is_page and declared_type(response.content_type) in HTML_TYPES):
            self._answered(request)

    async def examine(self, request: CrawlRequest, content: Page) -> Judgement | None:
        """A challenge gets its outcome here. Any other judgement is left to the caller."""
        record, response, signs = request.record, request.response, content.signs
        assert record and response
        replies, judgement = request.host.stats.replies, None
        if not self.is_exempt(record, response):
            judgement = judge(reply_to(record, response, signs))
            if signs and signs.gist == replies.challenge_gist:
                judgement = Judgement(
                    Reason.CHALLENGED, "the text that took the place of its pages"
                )
            if judgement and judgement.reason is Reason.CHALLENGED:
                await self._challenged(request, judgement, signs.gist if signs else REFUSAL)
            elif judgement and judgement.reason is Reason.LOGIN_WALL and self._is_private(request):
                await self._refused(request, response, judgement)
            elif signs and (not judgement or judgement.reason is Reason.NEEDS_RENDERING):
                quality = content.about.get("quality", 0.0)
                judgement = await self._by_behaviour(request, signs, quality, judgement)
            else:
                suspicion.note_reply(replies, record.key, LONG)
        if not request.has_outcome:
            self._answered(request)
        if not judgement and not (signs and signs.forward) and request.media_type in HTML_TYPES:
            suspicion.note_page(replies, request.url, signs)
            if request.cookies_set and (record.seed_url or is_front_page(request.url)):
                replies.entrance = request.url
        return judgement

    async def examine_rules(self, host: HostQueue, record: UrlRecord, response: Exchange) -> None:
        """For robots.txt and tdmrep.json. Raises FetchFailed if a challenge came in their place."""
        if self.is_exempt(record, response) or response.status in (404, 410):
            return
        reply = await self.controls.read(host, record, response)
        if (judgement := judge(reply)) and judgement.reason is Reason.CHALLENGED:
            raise FetchFailed(*judgement)
        if response.url.endswith("/tdmrep.json"):  # which few sites have
            self._note_no_page(host, reply)

    def turn_away(self, request: CrawlRequest, judgement: Judgement) -> None:
        assert request.record
        outcome = self.frontier.refusals.outcome_for(request.host, request.record, judgement)
        self.frontier.record_outcome(request, outcome)

    # Replies that turn us away.

    def _may_be_refusal(self, request: CrawlRequest, judgement: Judgement | None) -> bool:
        assert request.response
        status, target = request.response.status, _target_of(request.response)
        if self._is_private(request) and (judgement or (target and wall_at(target))):
            return True
        is_banned = request.host.health_of(origin_of(request.url)).is_banned
        return (status == 403 and not judgement) or (is_banned and is_temporary(status))

    async def _refused(
        self, request: CrawlRequest, response: Exchange, judgement: Judgement | None
    ) -> None:
        """A 403 or a wall is about its own URL, unless the host's other pages have gone too."""
        assert request.record
        host, record, refusals = request.host, request.record, self.frontier.refusals
        replies, is_banned = host.stats.replies, host.health_of(origin_of(request.url)).is_banned
        suspicion.note_reply(replies, record.key, REFUSAL)
        what = judgement.evidence if judgement else f"HTTP {response.status}"
        if not self._witness(request, REFUSAL):
            is_closed = replies.no_page_gist == REFUSAL and is_front_page(request.url)
            if is_closed and response.status == 403 and not self._is_private(request):
                await refusals.ban(request, Judgement(Reason.CHALLENGED, f"{what} for every URL"))
            elif response.status == 403 and self._is_private(request):
                judgement = Judgement(Reason.LOGIN_WALL, f"{what}, though a login was given")
        elif is_banned or suspicion.is_streak_long(replies, _STREAK):
            await self._check(request, what, REFUSAL)
        if not request.has_outcome:
            self._answered(request)
            if judgement and response.status >= 400:
                self.turn_away(request, judgement)

    async def _challenged(self, request: CrawlRequest, judgement: Judgement, gist: int) -> None:
        """A challenge is the whole host's, unless the host still gives its witness."""
        assert request.record and request.response
        host, now = request.host, self.transaction.crawl.now()
        replies, health = host.stats.replies, host.health_of(origin_of(request.url))
        suspicion.note_reply(replies, request.record.key, REFUSAL)
        witness = self._witness(request, gist)
        is_told_to_wait = health.retry_at > now or asked_pause(request.response, now)
        if not witness or is_told_to_wait or (health.is_banned and health.failures % 2):
            await self.frontier.refusals.ban(request, judgement)
            return
        if health.is_banned or suspicion.is_streak_long(replies, 1):
            if await self._turned_away_from(request, witness, gist):
                await self.frontier.refusals.ban(request, judgement)
                return
            suspicion.note_false_alarm(replies)
            self._answered(request)
        self.turn_away(request, judgement)

    async def _check(self, request: CrawlRequest, what: str, gist: int) -> None:
        """Ask for the witness. If that is refused too, the request gets the host's outcome."""
        replies, refusals = request.host.stats.replies, self.frontier.refusals
        if not (witness := self._witness(request, gist)):
            return
        if not (reason := await self._turned_away_from(request, witness, gist)):
            suspicion.note_false_alarm(replies)
            return
        if await self._entrance_lets_in(request, witness, gist):
            await refusals.ask_again(request)
            return
        if gist != REFUSAL and reason is Reason.CHALLENGED:
            replies.challenge_gist = gist
        if self._is_private(request) and (gist == REFUSAL or reason is Reason.LOGIN_WALL):
            reason = Reason.LOGIN_WALL
        await refusals.ban(
            request, Judgement(reason, f"{what}, and so does {witness}, which was a page")
        )

    async def _entrance_lets_in(self, request: CrawlRequest, witness: str, gist: int) -> bool:
        """The cookie that the site's front page gave may only have run out."""
        host, entrance = request.host, request.host.stats.replies.entrance
        if not entrance or host.health_of(origin_of(request.url)).is_banned:
            return False
        reply = await self.controls.ask(request, entrance)
        if not (reply and reply.response.status < 400 and reply.response.header("set-cookie")):
            return False
        return not await self._turned_away_from(request, witness, gist)

    async def _turned_away_from(self, request: CrawlRequest, url: str, gist: int) -> Reason | None:
        assert request.record and request.response
        if (reply := await self.controls.ask(request, url)) is None:
            return Reason.CHALLENGED if gist == REFUSAL else None
        response, signs, judgement = reply.response, reply.signs, judge(reply)
        if judgement and judgement.reason in (Reason.CHALLENGED, Reason.LOGIN_WALL):
            return judgement.reason
        if signs and signs.gist == gist:
            return Reason.LOGIN_WALL if signs.has_password else Reason.CHALLENGED
        if target := _target_of(response):
            is_alike = request.record.meta.chain or _target_of(request.response)
            return wall_at(target) or (Reason.CHALLENGED if is_alike else None)
        failure = failure_in(response)
        is_refused = response.status == 403 or (failure and is_transient(failure.reason))
        return Reason.CHALLENGED if is_refused and gist == REFUSAL else None

    # Short texts that declare nothing.

    async def _by_behaviour(
        self, request: CrawlRequest, signs: Signs, quality: float, shell: Judgement | None
    ) -> Judgement | None:
        assert request.record and request.response
        record, replies, gist = request.record, request.host.stats.replies, signs.gist
        suspicion.note_reply(replies, record.key, gist)
        times = suspicion.sightings(replies, gist)
        has_text = signs.words >= suspicion.LEAST_WORDS and not shell and not signs.forward
        is_entrance = bool(record.seed_url) or is_front_page(request.url)
        is_form_letter = has_text and not is_entrance and (signs.repeats_path or times == _STREAK)
        if is_form_letter and replies.no_page_gist is None:
            replies.no_page_gist = LONG
            self._note_no_page(request.host, await self.controls.ask_for_no_page(request))
        is_for_any_url = has_text and gist == replies.no_page_gist

        visits = record.meta.visits
        last_quality = visits.quality if visits and record.meta.document else None
        is_new = times == 1 and not signs.forward
        is_sudden = is_new and (
            is_for_any_url or suspicion.is_sudden(replies, signs, quality, last_quality)
        )
        is_repeated = suspicion.may_be_notice(signs) and suspicion.is_streak_long(replies, _STREAK)
        if is_sudden or is_repeated:
            await self._check(request, "it gives one short text", gist)
        if request.has_outcome:
            return None
        if is_for_any_url and not is_entrance:
            return Judgement(Reason.SOFT_404, "the host gives the same for a URL that can't exist")
        has_token = signs.digest != replies.no_page_digest and not signs.repeats_path
        if is_for_any_url and has_token and signs.has_script and suspicion.is_bare(signs):
            evidence = "every URL gives one bare page, with a script and a new token"
            await self._challenged(request, Judgement(Reason.CHALLENGED, evidence), gist)
        return shell

    def _note_no_page(self, host: HostQueue, reply: Reply | None) -> None:
        replies = host.stats.replies
        if reply and reply.response.status == 403:
            replies.no_page_gist = REFUSAL
        elif reply and reply.signs and reply.response.status < 300:
            replies.no_page_gist, replies.no_page_digest = reply.signs.gist, reply.signs.digest

    def _witness(self, request: CrawlRequest, gist: int) -> str | None:
        url = suspicion.witness_for(request.host.stats.replies, request.url, gist)
        return url if url and self.controls.may_ask(request.host, url) else None

    def _is_private(self, request: CrawlRequest) -> bool:
        return self.frontier.cookies.is_private(request.host, request.url)

    def _answered(self, request: CrawlRequest) -> None:
        """The host has not turned this request away, so any ban is over."""
        health = request.host.health_of(origin_of(request.url))
        if health.is_banned and not (request.failure and is_transient(request.failure.reason)):
            recover(health)
            health.served = True
        self.transaction.save_host(request.host)


def _target_of(response: Exchange) -> str | None:
    location = response.header("location") if 300 <= response.status < 400 else None
    return resolve_header(location, response.url) if location else None
