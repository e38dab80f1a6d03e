"""Fetching for the browser: politely, by robots.txt, and past scope, the seen set and budgets."""

from base64 import b64encode

from webcrawl.extract.compression import BadEncoding, BodyTooLarge, decompress
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.retry import Blame, blame_for, status_failure
from webcrawl.policy.urls import host_of, origin_of, resolve
from webcrawl.render.messages import Answer, Ask
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.outbound.errands import Errands
from webcrawl.worker.outbound.site_rules import SiteRules

_NO_REPLY = Answer(0, [], b"")
_SHUN_SECONDS = 60.0
_MAX_SHUNNED = 1000


class Subresources:
    def __init__(self, crawl: Crawl, errands: Errands, site_rules: SiteRules) -> None:
        self._crawl = crawl
        self._errands = errands
        self._site_rules = site_rules
        self._shunned: dict[str, float] = {}  # origins with no readable robots.txt, and until when

    async def fetch(self, ask: Ask) -> Answer:
        url = resolve(ask.url)
        if url is None or not url.startswith("http") or not await self._is_allowed(url):
            return _NO_REPLY
        answer, may_pass = await self._fetch_once(url, ask)
        if may_pass and ask.method != "POST":  # a page that lacks its script is not fetched again
            answer, _ = await self._fetch_once(url, ask)
        return answer

    async def _is_allowed(self, url: str) -> bool:
        crawl, host, origin = self._crawl, host_of(url), origin_of(url)
        if crawl.steering.blocks(url, host) or crawl.steering.hold_on(host):
            return False
        if crawl.options.exclude and crawl.options.exclude.search(url):
            return False
        if self._shunned.get(origin, 0.0) > crawl.store.now():
            return False
        try:
            await self._site_rules.require_permission(url)
        except FetchFailed as failure:
            if failure.reason is not Reason.ROBOTS:
                if len(self._shunned) >= _MAX_SHUNNED:
                    del self._shunned[next(iter(self._shunned))]
                self._shunned[origin] = crawl.store.now() + _SHUN_SECONDS
            return False
        return True

    async def _fetch_once(self, url: str, ask: Ask) -> tuple[Answer, bool]:
        """With whether it failed in a way that may pass."""
        options = self._crawl.options
        body = b64encode(ask.body).decode()
        request = {"method": ask.method, "headers": ask.headers, "body": body}
        try:
            exchange = await self._errands.fetch(url, options.max_size, request=request)
            content = decompress(exchange.body, exchange.content_encoding, options.max_size)
        except (BadEncoding, BodyTooLarge):
            return _NO_REPLY, False
        except FetchFailed as failure:
            if failure.reason is Reason.TIMEOUT:
                return _NO_REPLY._replace(seconds=options.timeout), False
            return _NO_REPLY, blame_for(failure.reason) is not Blame.FINAL
        reason = status_failure(exchange.status)
        answer = Answer(exchange.status, exchange.headers, content, exchange.duration)
        return answer, reason is not None and blame_for(reason) is not Blame.FINAL
