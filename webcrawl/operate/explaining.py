"""Why a URL stands where it does: how it was found, what happened, and the rule behind it."""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from msgspec import to_builtins

from webcrawl.archive.warc import iso_date
from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.preconditions import Candidate, verdicts
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.seeds import Logins
from webcrawl.frontier.url_filter import filter_urls, is_trusted
from webcrawl.model.reasons import NOT_THE_PAGE, Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.operate.reason_texts import OUTLOOKS, TEXTS, WAITS
from webcrawl.operate.retrying import NOT_BY_RETRY
from webcrawl.operate.story import attempts_at, chain_to, history_of
from webcrawl.operate.subjects import find_typed, likeliest_spelling, require_url, spellings
from webcrawl.options import DEFINITIONS
from webcrawl.policy.addresses import AddressGuard, parse_address
from webcrawl.policy.robots import product_token
from webcrawl.policy.steering import BLOCKED_HOST, BLOCKED_LIST, BLOCKED_PATTERN, PAUSED_HOST
from webcrawl.policy.traps import trap_shape
from webcrawl.policy.url_filter import refusal_detail
from webcrawl.policy.urls import new_record, origin_of, site_of
from webcrawl.policy.variants import Rule
from webcrawl.report.effective_status import PENDING, EffectiveStatus, EffectiveStatuses, next_try
from webcrawl.report.remedy import command, with_place
from webcrawl.report.wording import next_try_in, with_detail
from webcrawl.report.workers import living_workers

# For each hold on a host: the prefix of its shared value, and the command that lifts it.
_HOST_HOLDS = {Reason.BLOCKED: (BLOCKED_HOST, "unblock"), Reason.PAUSED: (PAUSED_HOST, "resume")}
_NOTHING_AGAINST = "If a link led to it, no rule known so far would keep it from being fetched."


@dataclass
class Explanation:
    """What `webcrawl explain` shows. Its fields are those of the JSON."""

    url: str
    seen: bool
    state: State | None = None
    reason: Reason | None = None  # for a URL never seen, why it would not be fetched
    host_failure: Reason | None = None  # that keeps a queued or waiting URL from being fetched
    sentence: str = ""
    rule: str = ""
    remedy: str = ""
    chain: list[dict[str, str]] = field(default_factory=list)  # from the seed: `how` and `url`
    attempts: list[dict[str, str]] = field(default_factory=list)  # `date` and `outcome`
    captures: list[dict[str, Any]] = field(default_factory=list)
    depth: int | None = None
    priority: int | None = None
    due: str | None = None  # the next retry or visit
    history: str = ""  # of the visits


def explain(crawl: Crawl, typed: str, *, with_story: bool = True) -> Explanation:
    """The story is how the URL was found, and each attempt."""
    require_url(crawl.store, typed)
    if record := find_typed(crawl, typed):
        found = _explain_seen(crawl, record)
        if with_story:
            found.chain, found.attempts = chain_to(crawl, record), attempts_at(record)
        return found
    record = new_record(
        likeliest_spelling(crawl.store, spellings(typed, crawl.options)), Reason.LINK, 1
    )
    found = Explanation(record.url, seen=False, sentence="The crawl has never seen it.")
    if status := _forecast(crawl, record):
        sentence, found.rule, found.remedy = _texts(crawl, record, status)
        found.reason = status.reason
        found.sentence += f" If a link led to it, it would be {status.state}. {sentence}"
    else:
        found.sentence += f" {_NOTHING_AGAINST}"
        found.remedy = f"webcrawl add {shlex.quote(record.url)}"
    found.remedy = with_place(crawl, found.remedy)
    return found


def _explain_seen(crawl: Crawl, record: UrlRecord) -> Explanation:
    status = EffectiveStatuses(crawl.store, crawl.steering).of(record)
    sentence, rule, remedy = _texts(crawl, record, status)
    is_revisited = status.state is State.DEAD and record.due
    if record.meta.detour:
        sentence += " It waits to see where that leads."
    elif status.state in OUTLOOKS and not is_revisited and status.reason not in NOT_BY_RETRY:
        sentence += f" {OUTLOOKS[status.state]}"
    if status.state is State.WAITING and status.reason not in NOT_THE_PAGE:
        remedy = ""
    elif status.state is State.QUEUED:
        rule, remedy = _what_holds_the_queue(crawl, record)
        if not sentence.endswith(WAITS):  # the reason is that of the last fetch
            sentence += " It is about to be fetched again."
    elif status.state is State.DONE and crawl.steering.blocks(record.url, record.host):
        sentence += " It has since been blocked, so export leaves it out."
    if limit := record.meta.scroll_limit:
        cut = TEXTS[Reason.SCROLL_LIMIT]
        sentence, rule, remedy = f"{sentence} {cut.sentence}", rule or limit, remedy or cut.remedy
    elif status.reason is Reason.SAVED and status.detail:
        sentence += f" Text may be missing: {status.detail}."
    if render := record.meta.render:
        sentence += " It was rendered." if render == "rendered" else f" Rendering failed: {render}."
    found = Explanation(record.url, True, status.state, status.reason)
    found.sentence, found.rule, found.remedy = sentence, rule, with_place(crawl, remedy)
    found.captures = to_builtins(list(record.meta.captures))
    found.depth, found.priority = record.depth, record.priority
    found.due = iso_date(record.due) if record.due else None
    found.history = history_of(record.meta.visits)
    if status.state in PENDING:
        _add_host_failure(crawl, record, found)
    return found


def _add_host_failure(crawl: Crawl, record: UrlRecord, found: Explanation) -> None:
    """A queued URL keeps its own reason while its origin fails, as that costs it no attempt."""
    host = crawl.store.find_host(record.host)
    health = host.state.health.get(origin_of(record.url)) if host else None
    if not (host and health and (health.is_failing or health is host.failure)):
        return
    reason, detail = health.cause
    found.host_failure, failure = reason, with_detail(reason.phrase, detail)
    if living_workers(crawl.store):
        due = max(next_try(crawl.store, host), health.retry_at, crawl.now())
        failure += f"; {next_try_in(due - crawl.now())}"
        found.due = iso_date(max(due, record.due or 0))
    else:
        found.remedy = found.remedy or command(crawl, "crawl")
    failure = f"Its host is failing: {failure}."
    if found.state is State.QUEUED and not found.rule:
        found.sentence = f"{failure} The URL is kept, and is fetched once the host answers."
        _, found.rule, _ = _texts(crawl, record, EffectiveStatus(State.WAITING, reason, detail))
    else:
        found.sentence += f" {failure}"


def _texts(crawl: Crawl, record: UrlRecord, status: EffectiveStatus) -> tuple[str, str, str]:
    words: dict[str, Any] = defaultdict(lambda: "(not recorded)")
    words |= {name: crawl.remembered.get(name, row.default) for name, row in DEFINITIONS.items()}
    related = {"duplicate_of": record.meta.duplicate_of, "target": record.meta.target}
    words |= {name: url for name, url in related.items() if url}
    words |= _steering_words(crawl, record)
    words |= {
        "url": shlex.quote(record.url),
        "only_it": shlex.quote(f"^{re.escape(record.url)}$"),
        "host": record.host,
        "origin": origin_of(record.url),
        "depth": record.depth,
        "detail": status.detail or status.reason.phrase,
        "agent": product_token(crawl.options.user_agent),
        "opt_outs": ", ".join(record.meta.opt_outs),
        "scope_test": {
            "site": f"no seed is on {site_of(record.host)}",
            "origin": f"no seed is on {origin_of(record.url)}",
            "prefix": "it is in no seed's folder",
        }.get(crawl.options.scope, "the next look will queue it"),
    }
    words["wider_accept"] = shlex.quote(f"{words['accept']},{words['detail']}")
    sentence, rule, remedy = TEXTS[status.reason]
    if status.reason is Reason.TRAP and not trap_shape(record.url):
        remedy += ", or webcrawl retry {url}"
    return sentence.format_map(words), rule.format_map(words), remedy.format_map(words)


def _steering_words(crawl: Crawl, record: UrlRecord) -> dict[str, str]:
    if hold := crawl.steering.hold_on(record.host):
        reason, subject = hold
        prefix, undo = _HOST_HOLDS[reason]
        prefix = BLOCKED_LIST if subject in crawl.steering.blocked_lists else prefix
    elif pattern := crawl.steering.pattern_against(record.url):
        prefix, undo, subject = BLOCKED_PATTERN, "unblock --pattern", pattern
    else:
        return {"steering": "since lifted; a worker will queue it again", "lift": ""}
    return {
        "steering": f"{subject}, since {crawl.values[prefix + subject]}",
        "lift": f"webcrawl {undo} {shlex.quote(subject)}",
    }


def _what_holds_the_queue(crawl: Crawl, record: UrlRecord) -> tuple[str, str]:
    limit = crawl.options.max_pages
    if crawl.steering.is_paused:
        return "the crawl is paused", "webcrawl resume"
    if record.is_new_page and crawl.store.counts().has_reached(limit):
        return f"max_pages={limit} is reached", "crawl again with a higher max_pages, or none"
    if status := _forecast(crawl, record):
        sentence, rule, remedy = _texts(crawl, record, status)
        return f"at its turn it will be {status.state}. {sentence} ({rule})", remedy
    return "", ""


def _forecast(crawl: Crawl, record: UrlRecord) -> EffectiveStatus | None:
    """What the frontier's URL filter and preconditions would hold against the URL at its turn."""
    if refused := filter_urls(crawl, [record])[0]:
        return EffectiveStatus(State.REFUSED, refused, refusal_detail(record, refused))
    status = EffectiveStatuses(crawl.store, crawl.steering).of(record)
    if status.state is not State.QUEUED:
        return status
    guard = AddressGuard(crawl.options.allow_networks)
    is_private = parse_address(record.host) and not guard.allows(record.host)
    if is_private and not is_trusted(crawl, record.url):
        return EffectiveStatus(State.REFUSED, Reason.PRIVATE_ADDRESS, record.host)
    stored, now = crawl.store.find_host(record.host) or HostRecord(record.host), crawl.now()
    host = HostQueue(stored, crawl.options, now)
    context = crawl, FrontQueues(crawl, {}), Quotas(crawl, ""), Logins()
    for verdict in verdicts(Candidate(record, origin_of(record.url), host, now, *context)):
        if isinstance(verdict, Outcome) and verdict.state is State.REFUSED:  # the rest only delay
            return EffectiveStatus(*verdict[:3])
        if isinstance(verdict, Rule) and verdict.is_tried:
            return EffectiveStatus(State.REFUSED, Reason.VARIANT, verdict.evidence)
    return None
