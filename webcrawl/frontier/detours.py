"""Temporary redirects, whose meaning shows only at the end of their chain.

A page that redirects may have moved. It may also have sent us to a wall or a challenge, or through
a gate that sets a cookie. So such a URL waits, and at each of its turns looks its chain up in the
store, with no request, until that is known. The hops may be any worker's.
"""

from dataclasses import dataclass

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.cookies import Cookies
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.refusals import Refusals
from webcrawl.frontier.requeue import Requeuer
from webcrawl.frontier.revisits import as_revisit
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.model.signs import Judgement
from webcrawl.model.url_meta import Detour
from webcrawl.policy.judging import wall_at
from webcrawl.policy.preferences import is_switch
from webcrawl.policy.redirects import MAX_HOPS
from webcrawl.policy.urls import site_of, url_id

_WALLS = (Reason.LOGIN_WALL, Reason.CONSENT_WALL, Reason.CHALLENGED)
_FIRST_WAIT, _LONGEST_WAIT = 0.02, 3.0
_MOST_LOOKS = 100
_MOST_GATES = 3  # that one URL is sent through


@dataclass
class Detours:
    """`look` gives the next outcome of a URL that has `meta.detour`."""

    transaction: Transaction
    requeuer: Requeuer
    refusals: Refusals
    cookies: Cookies

    def look(self, host: HostQueue, record: UrlRecord) -> Outcome:
        """QUEUED if the URL is to be asked again, and WAITING if its chain has not ended."""
        detour, now = record.meta.detour, self.transaction.crawl.now()
        assert detour
        trail, outcome = self._trail(record), None
        if gate := _gate_in(trail, host, record, detour):
            outcome = self._through(gate, host, record, detour)
        elif trail and not self._is_pending(trail[-1]):
            outcome = self._at_end(host, record, detour, trail)
        if outcome is None and detour.looks < _MOST_LOOKS:
            detour.looks += 1
            wait = min(_FIRST_WAIT * 2**detour.looks, _LONGEST_WAIT)
            return Outcome(State.WAITING, Reason.REDIRECTED, detour.detail, now + wait)
        outcome = outcome or Outcome(State.DONE, Reason.REDIRECTED, detour.detail)
        record.meta.detour = None
        record.meta.repeats = record.meta.repeats + 1 if outcome.state is State.QUEUED else 0
        return outcome

    def _trail(self, record: UrlRecord) -> list[UrlRecord]:
        """The hops so far, up to one that comes round again. Empty if one is not yet stored."""
        trail, seen = [record], {record.id}
        while (target := _target(trail[-1], record)) and len(trail) <= MAX_HOPS:
            found = self.transaction.crawl.store.find_urls([url_id(target)]).get(url_id(target))
            if found is None:
                return []
            trail.append(found)
            if found.id in seen:
                break
            seen.add(found.id)
        return trail[1:]

    def _is_pending(self, last: UrlRecord) -> bool:
        is_judged = last.reason is Reason.REDIRECTED or last.reason in _WALLS
        if is_judged or last.state not in (State.QUEUED, State.LEASED):
            return False
        host = self.transaction.crawl.store.find_host(last.host)
        return not (host and host.parked)

    def _through(
        self, gate: UrlRecord, host: HostQueue, record: UrlRecord, detour: Detour
    ) -> Outcome | None:
        """A gate serves many pages, but as a known URL it sends only the first of them back."""
        if (gate.meta.checked or 0) < detour.at:  # its cookie has run out since
            self.requeuer.revise([gate.id], _gate_again)
            return None
        record.meta.needs_cookies = bool(gate.meta.target) and is_switch(record.url)
        record.meta.cookies = self.cookies.stored_for(host, gate.host)
        return Outcome(State.QUEUED, Reason.REDIRECT_TARGET)

    def _at_end(
        self, host: HostQueue, record: UrlRecord, detour: Detour, trail: list[UrlRecord]
    ) -> Outcome:
        last = trail[-1]
        wall = last.reason if last.reason in _WALLS else None
        if not wall and last.state is not State.DONE and not wall_at(record.url):
            wall = wall_at(last.url)  # such as one that is out of scope
        if wall and detour.at < self.transaction.crawl.run_started:  # this run may get in
            return Outcome(State.QUEUED, Reason.REDIRECT_TARGET)
        if wall:
            evidence = f"{detour.detail} to {last.url.partition('?')[0]}"
            return self.refusals.outcome_for(host, record, Judgement(wall, evidence))
        if last.id == record.id and not record.meta.sets_cookies:  # while this URL was leased
            record.meta.chain = (record.key, *(hop.key for hop in trail[:-1]))
            return Outcome(State.QUEUED, Reason.REDIRECT_TARGET)
        if record.meta.repeats >= _MOST_GATES:
            return Outcome(State.DEAD, Reason.TOO_MANY_REDIRECTS, f"{_MOST_GATES} passes of a gate")
        if detour.is_unarchived and not record.meta.repeats:
            return Outcome(State.QUEUED, Reason.REVISIT)  # to archive what has proved a true move
        return Outcome(State.DONE, Reason.REDIRECTED, detour.detail)


def _gate_in(
    trail: list[UrlRecord], host: HostQueue, record: UrlRecord, detour: Detour
) -> UrlRecord | None:
    """The hop whose cookie may let the URL in, if one more try is worth a request."""
    if record.meta.sets_cookies or record.meta.repeats >= _MOST_GATES:
        return None
    gates = (hop for hop in trail if hop.meta.sets_cookies and site_of(hop.host) == host.site)
    if (gate := next(gates, None)) is None or any(hop.reason in _WALLS for hop in trail):
        return None
    if not set(gate.meta.sets_cookies) <= set(detour.cookies_held):
        return gate
    # A cookie can also cease to count. That is worth one try, or more at a proven gate.
    has_sent_back = any(300 <= capture.status < 400 for capture in trail[-1].meta.captures)
    return gate if gate.meta.target and (has_sent_back or not record.meta.repeats) else None


def _target(hop: UrlRecord, first: UrlRecord) -> str | None:
    return hop.meta.target if hop is first or hop.reason is Reason.REDIRECTED else None


def _gate_again(gate: UrlRecord) -> UrlRecord | None:
    if gate.state is not State.DONE:
        return None
    again = as_revisit(gate)
    again.reason, again.meta.unconditional = Reason.REDIRECT_TARGET, "yes"
    return again
