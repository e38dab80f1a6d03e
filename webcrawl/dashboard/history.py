"""The samples behind the dashboard's charts."""

from collections import deque

from webcrawl.model.reasons import State
from webcrawl.report.status import Status

SAMPLE_SECONDS = 2.0
POINTS = 300


class History:
    """The charts' samples: the last few minutes in full, and all the rest thinned out.

    Totals are kept, not rates, so dropping a sample loses no events.
    """

    def __init__(self) -> None:
        self._recent: deque[list[float]] = deque(maxlen=POINTS)
        self._whole: list[list[float]] = []
        self._seen = 0
        self._stride = 1

    def add(self, status: Status) -> None:
        if self._recent and status.at - self._recent[-1][0] < 0.9 * SAMPLE_SECONDS:
            return
        queued = status.states[State.QUEUED] + status.states[State.WAITING]
        sample = [round(status.at, 2), status.totals["pages"], status.totals["failures"], queued]
        self._recent.append(sample)
        if self._seen % self._stride == 0:
            self._whole.append(sample)
        if len(self._whole) > POINTS:
            self._whole, self._stride = self._whole[::2], 2 * self._stride
        self._seen += 1

    def series(self) -> dict[str, list[list[float]]]:
        """Each sample is time, pages, failures and queued URLs."""
        return {"recent": list(self._recent), "whole": list(self._whole)}
