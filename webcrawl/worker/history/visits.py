"""A page's history, kept in its `visits` fact, and the date of its next visit.

first, at       when it was first and last seen, and `checks`, how often
changed, gone   when its text last changed, and when it was lost, if it is
text, body      the hash of its text; the digest and WARC record of its body
reason, quality how its last fetch ended, and what its text is worth
was_kept        it has been kept without opting out, so it can be lost
evidence, rate  for its change rate
"""

import random
from collections.abc import Callable, Mapping

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.options import Options
from webcrawl.policy.revisit import UNKNOWN_RATE, Evidence, interval, weight_of
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import HeldHost

_LOSSES = (Reason.NOT_FOUND, Reason.ROBOTS, Reason.OPTED_OUT, Reason.REDIRECTED)
_UNRATED_QUALITY = 0.5
_COPY_QUALITY = 0.2


def is_worth_another_look(record: UrlRecord) -> bool:
    if "request" in record.facts:
        return False
    return record.state in (State.DONE, State.DEAD) or record.reason is Reason.ROBOTS


def next_visit(record: UrlRecord, options: Options, host_rate: float = UNKNOWN_RATE) -> float:
    visits = record.facts.get("visits", {})
    if fixed := options.override_for(record.host).revisit:
        seconds = fixed
    elif record.kind is Kind.SITEMAP and record.state is State.DONE:
        seconds = max(options.revisit, options.revisit_min)
    else:
        quality = visits.get("quality", _UNRATED_QUALITY)
        if "duplicate_of" in record.facts or record.state is not State.DONE:
            quality = min(quality, _COPY_QUALITY)
        rate = Evidence(*visits.get("evidence", ())).rate(host_rate)
        limits = options.revisit_min, options.revisit_max
        seconds = interval(rate, weight_of(quality), options.revisit, *limits)
    # Pages that were found together would otherwise stay due together.
    checked: float = record.facts.get("checked", 0.0)
    return checked + seconds * random.uniform(1, 1.05)


class Visits:
    def __init__(
        self, crawl: Crawl, hosts: Mapping[str, HeldHost], on_loss: Callable[[UrlId], None]
    ) -> None:
        self._crawl = crawl
        self._hosts = hosts
        self._on_loss = on_loss

    def seen(self, host: HeldHost, record: UrlRecord, *, has_changed: bool) -> None:
        now = round(self._crawl.store.now(), 3)
        visits = record.facts.get("visits")
        if visits is None:
            record.facts["visits"] = {"first": now, "at": now, "checks": 1}
            return
        evidence, seconds = Evidence(*visits.get("evidence", ())), now - visits["at"]
        rate = evidence.rate(host.change_rate)
        evidence = evidence.after(seconds, has_changed, rate)
        visits |= {"at": now, "checks": visits["checks"] + 1, "evidence": list(evidence)}
        visits["rate"] = evidence.rate(host.change_rate)
        of_host = Evidence(*host.notes.get("evidence", ()))
        host.notes["evidence"] = list(of_host.after(seconds, has_changed, host.change_rate))
        if has_changed:
            visits["changed"] = now

    def withdraw_text(self, record: UrlRecord) -> None:
        if record.facts.pop("document", None):
            self._on_loss(record.id)

    def settled(self, record: UrlRecord) -> None:
        """Every outcome passes here."""
        if not is_worth_another_look(record):
            return
        now, options = self._crawl.store.now(), self._crawl.options
        record.facts["checked"] = round(now, 3)
        record.facts.pop("unconditional", None)
        visits = record.facts.get("visits")
        if visits and record.reason in _LOSSES and visits.get("was_kept"):
            visits.setdefault("gone", now)
            self.withdraw_text(record)
        if options.recrawl == "continuous":
            host = self._hosts.get(record.host)
            record.due = next_visit(record, options, host.change_rate if host else UNKNOWN_RATE)
            record.attempts = 0
