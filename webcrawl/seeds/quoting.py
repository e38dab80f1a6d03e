"""Make text from a seed file or the `seeds` option safe to show in a message."""

import re

_MAX_SHOWN_CHARS = 120
_MASK = "***"
_COLON = re.compile(r":(?!//)")
# What is left of `user:password@host` when a separator or a limit cut it before the `@`.
_CUT_PASSWORD = re.compile(r"(://[^\s/:@\[]*+:)(?![0-9]{1,6}(?:[/?#\s]|\Z))[^@]*+\Z")
_PASSWORD_PARAMETER = re.compile(r"((?:pass(?:word|wd)?|pwd|secret|token)=)[^&\s]*", re.IGNORECASE)


def shown(text: str, limit: int = _MAX_SHOWN_CHARS) -> str:
    """One short line, with control characters escaped and anything like a password masked."""
    text = _without_passwords(text)
    if len(text) > limit:
        text = f"{text[: limit - 3]}..."
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _without_passwords(text: str) -> str:
    # The text may be no valid URL, so a password is anything from a colon to the last `@`.
    before, at, after = text.rpartition("@")
    if colon := _COLON.search(before):
        before = before[: colon.end()] + _MASK
    text = before + at + _CUT_PASSWORD.sub(rf"\1{_MASK}", after)
    return _PASSWORD_PARAMETER.sub(rf"\1{_MASK}", text)
