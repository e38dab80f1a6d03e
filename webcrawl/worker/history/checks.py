"""Cheap checks of a page that we have: a conditional request, or HEAD first."""

from dataclasses import asdict

from webcrawl.archive.warc import Earlier
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.policy.validators import Check, Trust
from webcrawl.worker.captures import archive_capture
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.originals import Originals
from webcrawl.worker.history.visits import Visits
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.opt_outs import opt_outs_of

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_MAX_VALIDATOR_CHARS = 200


def _validators(exchange: Exchange) -> dict[str, str]:
    given = ((name, exchange.header(name) or "") for name in _CONDITIONS)
    return {n: v for n, v in given if 0 < len(v) <= _MAX_VALIDATOR_CHARS and v.isascii()}


def _trust(host: HeldHost) -> Trust:
    return Trust(**host.notes.get("trust", {}))


class Checks:
    def __init__(self, crawl: Crawl, ledger: Ledger, visits: Visits, originals: Originals) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._visits = visits
        self._originals = originals

    def prepare(self, job: Job, record: UrlRecord) -> None:
        visits = record.facts.get("visits", {})
        if not visits.get("validators") or not self._may_take_on_trust(record):
            return
        job.check = _trust(job.host).choose(visits.get("trusted", 0), record.key)
        if job.check is not Check.FULL:
            headers = {_CONDITIONS[name]: value for name, value in visits["validators"].items()}
            job.request = {
                "headers": headers,
                "method": "HEAD" if job.check is Check.HEAD else "GET",
            }

    def answers(self, job: Job, record: UrlRecord, exchange: Exchange) -> bool:
        """Whether the reply is a check's, with no body to read. If so it is dealt with."""
        status, is_head = exchange.status, job.check is Check.HEAD
        if job.check is Check.FULL or not (status == 304 or is_head):
            return False
        if status in (429, 503):
            return False
        visits = record.facts["visits"]
        is_same = status == 304 or (status == 200 and _validators(exchange) == visits["validators"])
        job.settled = True
        if is_same and not opt_outs_of(self._crawl, job, exchange, []):
            self._unchanged(job, record, exchange)
        else:
            record.facts["unconditional"] = "after HEAD" if is_head else "yes"
            job.host.urls.appendleft(record)
        return True

    def learn(self, job: Job, record: UrlRecord, exchange: Exchange, *, has_changed: bool) -> None:
        """From a reply with a body."""
        visits, validators = record.facts["visits"], _validators(exchange)
        if before := visits.pop("validators", None):
            trust = _trust(job.host)
            check = Check.HEAD if record.facts.get("unconditional") == "after HEAD" else job.check
            trust.sent_body(check, same_validators=validators == before, has_changed=has_changed)
            if visits.get("trusted") and check is Check.FULL:
                trust.audited()
            job.host.notes["trust"] = asdict(trust)
        visits.pop("trusted", None)
        if validators and not exchange.cut:
            visits["validators"] = validators

    def _may_take_on_trust(self, record: UrlRecord) -> bool:
        """Not if the page's standing can change while its body stays the same."""
        facts, visits = record.facts, record.facts["visits"]
        if "gone" in visits or not facts.keys().isdisjoint(("unconditional", "opt_outs", "render")):
            return False
        if visits["reason"] == Reason.TEXT_OFF and self._crawl.options.text:
            return "document" in facts
        original = facts.get("duplicate_of")
        return not original or self._originals.still_has(original, visits.get("original_text", ""))

    def _unchanged(self, job: Job, record: UrlRecord, exchange: Exchange) -> None:
        visits, trust = record.facts["visits"], _trust(job.host)
        trust.said_unchanged(job.check, exchange.status)
        job.host.notes["trust"] = asdict(trust)
        visits["trusted"] = visits.get("trusted", 0) + 1
        digest, url, date, record_id = visits["body"]
        archive_capture(
            self._ledger,
            record,
            exchange,
            digest,
            "",
            Earlier(url, date, record_id, is_trusted=True),
        )
        self._visits.seen(job.host, record, has_changed=False)
        self._ledger.batch.stats["unchanged"] += 1
        reason = Reason.SAVED if "document" in record.facts else Reason(visits["reason"])
        self._ledger.settle(record, State.DONE, reason)
