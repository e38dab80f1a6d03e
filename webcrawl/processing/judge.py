"""Acting on a reply that is not the page.

`policy/judging.py` reads each reply, and `bans.py` finds out whether a refusal is the whole host's,
which then backs off. Any other judgement is the outcome of its own URL. Neither gives a document,
counts as a page, or touches an earlier version.

A host's replies are judged one at a time, and it starts no page meanwhile, since a control request
for one reply may decide what the next one means.
"""

from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.media import HTML_TYPES, declared_type
from webcrawl.extract.page import Page
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.host_state import ReplyStats
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.model.signs import Judgement, Signs
from webcrawl.policy import suspicion
from webcrawl.policy.judging import Reply, judge, wall_at
from webcrawl.policy.redirects import is_temporary, location_of
from webcrawl.policy.scope import is_front_page
from webcrawl.policy.suspicion import LONG, REFUSAL, STREAK
from webcrawl.policy.tdmrep import TDMREP_PATH
from webcrawl.processing.bans import Bans, health_for, note_reply
from webcrawl.processing.controls import Controls

_ONLY_A_CHECK = Judgement(Reason.CHALLENGED, "every URL gives one bare page, with a new token")
FOR_ANY_URL = Judgement(Reason.SOFT_404, "its host gives the same for a URL that can't exist")


def reply_to(record: UrlRecord, response: Exchange, signs: Signs | None) -> Reply:
    return Reply(response, signs, bool(record.meta.chain), record.seed_url)


class Judge:
    """`screen` sees every response first. `examine` sees a page again, once it is extracted."""

    def __init__(self, transaction: Transaction, frontier: Frontier, controls: Controls) -> None:
        self._transaction, self._frontier, self._controls = transaction, frontier, controls
        self._bans = Bans(frontier, controls)

    def is_exempt(self, record: UrlRecord, response: Exchange) -> bool:
        allowed = self._transaction.crawl.options.allow_pages
        is_allowed = allowed is not None and allowed.search(response.url) is not None
        return is_allowed or record.is_spider_request or response.protocol == "ftp"

    async def screen(self, request: CrawlRequest, response: Exchange) -> None:
        """Gives the URL an outcome if the response's head, or an error page, turns us away."""
        record = request.record
        assert record
        is_success = response.status < 300 and record.kind is Kind.PAGE
        is_plain = is_success and not judge(reply_to(record, response, None))
        if not (is_plain or self.is_exempt(record, response)):
            async with request.host.judging:
                await self._screen(request, record, response)
        if not (is_success and declared_type(response.content_type) in HTML_TYPES):
            self._done(request)

    async def examine(self, request: CrawlRequest, content: Page) -> Judgement | None:
        """A refusal by the whole host is the request's outcome. The rest is left to the caller."""
        record, response, signs = request.record, request.response, content.signs
        assert record and response
        replies, judgement = request.host.stats.replies, None
        async with request.host.judging:
            if signs and not self.is_exempt(record, response):
                reply, quality = reply_to(record, response, signs), content.about.get("quality", 0)
                judgement = await self._examine(request, reply, signs, quality)
            else:
                note_reply(request, LONG)
            self._done(request)
        is_page = not (judgement or request.has_outcome or (signs and signs.forward))
        if is_page and request.media_type in HTML_TYPES:
            suspicion.note_page(replies, request.url, signs)
            if request.cookies_set and _is_entrance(record):
                replies.entrance = request.url
        return judgement

    async def examine_rules(self, host: HostQueue, record: UrlRecord, response: Exchange) -> None:
        """For robots.txt and tdmrep.json. Raises FetchFailed if a challenge came in their place."""
        if self.is_exempt(record, response) or response.status in (404, 410):
            return
        reply = await self._controls.read(host, record, response)
        if (judgement := judge(reply)) and judgement.reason is Reason.CHALLENGED:
            raise FetchFailed(*judgement)
        if response.url.endswith(TDMREP_PATH):  # which few sites have
            _note_no_page(host.stats.replies, reply)

    async def _screen(self, request: CrawlRequest, record: UrlRecord, response: Exchange) -> None:
        status, target, signs = response.status, location_of(response), None
        if not 300 <= status < 400:
            signs = (await self._controls.read(request.host, record, response)).signs
        judgement = judge(reply_to(record, response, signs))
        wall = wall_at(target) if target else None
        if target and wall is Reason.CHALLENGED:
            judgement = Judgement(wall, f"a redirect to {target.partition('?')[0]}")

        if judgement and judgement.reason is Reason.CHALLENGED:
            await self._challenged(request, judgement, REFUSAL)
        elif request.lacks_cookies and status in (401, 403):
            record.meta.needs_cookies = True
            self._frontier.record_outcome(request, Outcome(State.QUEUED, record.reason))
        elif status >= 300 or record.kind is Kind.PAGE:
            is_login = (judgement or wall) and self._bans.is_private(request)
            is_detour = is_temporary(status) and health_for(request).is_banned
            if record.kind is Kind.PAGE and (
                is_login or is_detour or (status == 403 and not judgement)
            ):
                await self._bans.refused(request, f"HTTP {status}")
            if judgement and not request.has_outcome:
                self._turn_away(request, judgement)

    async def _examine(
        self, request: CrawlRequest, reply: Reply, signs: Signs, quality: float
    ) -> Judgement | None:
        stand_in = request.host.stats.replies.stand_in
        judgement = (
            Judgement(stand_in[1], "the text that replaced its host's pages")
            if stand_in and signs.gist == stand_in[0]
            else judge(reply)
        )
        if not judgement or judgement.reason is Reason.NEEDS_RENDERING:
            judgement = await self._by_behaviour(request, signs, quality, judgement)
        elif judgement.reason is Reason.LOGIN_WALL and self._bans.is_private(request):
            await self._bans.refused(request, judgement.evidence)
        elif judgement.reason is not Reason.CHALLENGED:
            note_reply(request, LONG)
        if judgement and judgement.reason is Reason.CHALLENGED:
            await self._challenged(request, judgement, signs.gist)
        return judgement

    async def _by_behaviour(
        self, request: CrawlRequest, signs: Signs, quality: float, shell: Judgement | None
    ) -> Judgement | None:
        """For a short text that declares nothing, or at most that it is a shell."""
        assert request.record
        record, replies, gist = request.record, request.host.stats.replies, signs.gist
        note_reply(request, gist)
        times = suspicion.sightings(replies, gist)
        has_text = signs.words >= suspicion.LEAST_WORDS and not shell and not signs.forward
        may_be_front = _is_entrance(record) and not signs.repeats_path  # which any URL may give
        is_form_letter = has_text and (signs.repeats_path or times == STREAK)
        if is_form_letter and replies.no_page_gist is None and not may_be_front:
            replies.no_page_gist = LONG
            _note_no_page(replies, await self._controls.ask_for_no_page(request))
        is_for_any_url = has_text and gist == replies.no_page_gist

        visits = record.meta.visits
        last_quality = visits.quality if visits and record.meta.document else None
        is_odd = is_for_any_url or suspicion.is_sudden(replies, signs, quality, last_quality)
        is_odd |= (
            signs.links_to_login and self._bans.is_private(request) and not replies.false_alarms
        )
        is_repeated = suspicion.may_be_notice(signs) and suspicion.is_streak_long(replies, STREAK)
        if (times == 1 and is_odd and not signs.forward) or is_repeated:
            await self._bans.check(request, "one short text", gist)
        if request.has_outcome or not is_for_any_url:
            return shell
        if not may_be_front:
            return FOR_ANY_URL
        has_token = signs.digest != replies.no_page_digest
        return (
            _ONLY_A_CHECK if has_token and signs.has_script and suspicion.is_bare(signs) else None
        )

    async def _challenged(self, request: CrawlRequest, judgement: Judgement, gist: int) -> None:
        await self._bans.challenged(request, judgement, gist)
        if not request.has_outcome:
            self._turn_away(request, judgement)

    def _turn_away(self, request: CrawlRequest, judgement: Judgement) -> None:
        assert request.record
        outcome = self._frontier.refusals.outcome_for(request.host, request.record, judgement)
        self._frontier.record_outcome(request, outcome)

    def _done(self, request: CrawlRequest) -> None:
        if not request.has_outcome:
            self._bans.answered(request)
        self._transaction.save_host(request.host)


def _is_entrance(record: UrlRecord) -> bool:
    return bool(record.seed_url) or is_front_page(record.url)


def _note_no_page(replies: ReplyStats, reply: Reply | None) -> None:
    if reply and reply.response.status == 403:
        replies.no_page_gist = REFUSAL
    elif reply and reply.signs and reply.response.status < 300:
        replies.no_page_gist, replies.no_page_digest = reply.signs.gist, reply.signs.digest
