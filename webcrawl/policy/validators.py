"""Revalidation: how far to trust a host's ETag and Last-Modified when checking a known page."""

from enum import Enum, auto

from webcrawl.model.host_state import ValidatorStats
from webcrawl.model.http import Exchange

CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_MAX_VALIDATOR_CHARS = 200
_EVIDENCE = 3
_HOST_AUDIT_EVERY = ValidatorStats().since_audit  # checks that were taken on trust
_PAGE_AUDIT_AFTER = 4


class Check(Enum):
    """The request that checks a page for changes."""

    FULL = auto()
    CONDITIONAL = auto()
    HEAD = auto()


def validators_of(response: Exchange) -> dict[str, str]:
    given = ((name, response.header(name) or "") for name in CONDITIONS)
    return {n: v for n, v in given if 0 < len(v) <= _MAX_VALIDATOR_CHARS and v.isascii()}


def choose_check(host: ValidatorStats, trusted_in_a_row: int, key: int) -> Check:
    """Only a full fetch can expose a lie, so now and then a trusted page gets one."""
    is_host_due = trusted_in_a_row > 0 and host.since_audit >= _HOST_AUDIT_EVERY
    if host.lies or is_host_due or trusted_in_a_row >= _PAGE_AUDIT_AFTER + key % 8:
        return Check.FULL
    if host.ignored >= _EVIDENCE and host.wasted_heads < _EVIDENCE:
        return Check.HEAD
    return Check.CONDITIONAL


def note_unchanged(host: ValidatorStats, check: Check, status: int) -> None:
    host.since_audit += 1
    host.wasted_heads = 0
    if status == 304 and check is Check.CONDITIONAL:
        host.ignored = 0


def note_body(host: ValidatorStats, check: Check, *, same_validators: bool, changed: bool) -> None:
    if same_validators and changed:
        host.lies = True
    elif same_validators and check is Check.CONDITIONAL:
        host.ignored += 1
    if check is Check.HEAD and not changed:
        host.wasted_heads += 1
