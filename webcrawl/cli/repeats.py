"""Keeps a notice that every worker gives from being printed once for each."""

import logging

from cachetools import TTLCache

_QUIET_SECONDS = 20.0
_REMEMBERED = 1000


class Repeats(logging.Filter):
    """Drops a message that was printed a moment ago."""

    def __init__(self) -> None:
        super().__init__()
        self._printed: TTLCache[str, logging.LogRecord] = TTLCache(_REMEMBERED, _QUIET_SECONDS)

    def filter(self, record: logging.LogRecord) -> bool:
        return self._printed.setdefault(record.getMessage(), record) is record
