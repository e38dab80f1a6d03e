"""How far to trust a host's ETag and Last-Modified, and so how to check one of its pages."""

from dataclasses import dataclass
from enum import Enum, auto

_EVIDENCE = 3
_HOST_AUDIT_EVERY = 200  # checks that were taken on trust
_PAGE_AUDIT_AFTER = 4


class Check(Enum):
    FULL = auto()
    CONDITIONAL = auto()
    HEAD = auto()


@dataclass(slots=True)
class Trust:
    lies: bool = False  # its validators stayed the same while a text changed
    ignored: int = 0  # conditional requests in a row that brought an unchanged body
    wasted_heads: int = 0  # in a row
    since_audit: int = _HOST_AUDIT_EVERY

    def choose(self, trusted_in_a_row: int, key: int) -> Check:
        """Only a full fetch can expose a lie, so now and then a trusted page gets one."""
        if self.lies:
            return Check.FULL
        is_host_due = trusted_in_a_row > 0 and self.since_audit >= _HOST_AUDIT_EVERY
        if is_host_due or trusted_in_a_row >= _PAGE_AUDIT_AFTER + key % 8:
            return Check.FULL
        if self.ignored >= _EVIDENCE and self.wasted_heads < _EVIDENCE:
            return Check.HEAD
        return Check.CONDITIONAL

    def said_unchanged(self, check: Check, status: int) -> None:
        self.since_audit += 1
        self.wasted_heads = 0
        if status == 304 and check is Check.CONDITIONAL:
            self.ignored = 0

    def audited(self) -> None:
        self.since_audit = 0

    def sent_body(self, check: Check, *, same_validators: bool, has_changed: bool) -> None:
        if same_validators and has_changed:
            self.lies = True
        elif same_validators and check is Check.CONDITIONAL:
            self.ignored += 1
        if check is Check.HEAD and not has_changed:
            self.wasted_heads += 1
