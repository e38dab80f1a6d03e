"""Keeps a notice that every worker gives from being printed once for each."""

import logging

_QUIET_SECONDS = 20.0
_REMEMBERED = 1000


class Repeats(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._printed_at: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if record.created - self._printed_at.get(text, 0.0) < _QUIET_SECONDS:
            return False
        self._printed_at.pop(text, None)
        self._printed_at[text] = record.created
        if len(self._printed_at) > _REMEMBERED:
            del self._printed_at[next(iter(self._printed_at))]
        return True
