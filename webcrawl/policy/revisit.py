"""When to look at a page again. Pure: times are arguments.

A page is taken to change at random, at a steady rate. A visit shows only whether it changed, not
how often, so counting changes underrates busy pages (Cho and Garcia-Molina); the estimate instead
credits each change with the number to expect in that interval. Given the rates, freshness per
request is greatest when one more visit would gain the same on every page (Azar and others).
"""

from math import exp, expm1, sqrt
from typing import NamedTuple

UNKNOWN_RATE = 1 / (7 * 86_400)
_PRIOR_CHANGES = 0.5  # how much the host's rate counts for
_MEMORY = 0.98  # at each visit, so that a page may change its habits
_LEAST_WEIGHT = 0.001
_BEST_EFFORT = 0.54  # the gain at which a page earns the most visits; a busier one earns fewer


class Evidence(NamedTuple):
    """The changes seen in so many seconds of watching a page or a host, the older ones faded."""

    changes: float = 0.0
    seconds: float = 0.0

    def rate(self, prior_rate: float = UNKNOWN_RATE) -> float:
        """Changes a second."""
        return (self.changes + _PRIOR_CHANGES) / (self.seconds + _PRIOR_CHANGES / prior_rate)

    def after(self, interval: float, has_changed: bool, rate: float) -> "Evidence":
        expected = max(rate * interval, 1e-9)
        changes = expected / -expm1(-expected) if has_changed else 0.0
        return Evidence(_MEMORY * self.changes + changes, _MEMORY * self.seconds + interval)


def weight_of(quality: float) -> float:
    """What it is worth to hold a fresh copy. Spam changes on every fetch, and is worth little."""
    return max(quality * quality, _LEAST_WEIGHT)


def interval(rate: float, weight: float, pace: float, floor: float, ceiling: float) -> float:
    """`pace` is the interval of a page of full weight that changes about that often."""
    gain = _gain(1.0) * pace * rate / weight
    if gain <= _BEST_EFFORT:
        seconds = _changes_between_visits(gain) / rate
    else:
        # It would be stale again at once. The optimum gives it up, but an estimate can be wrong.
        busiest_rate = rate * _BEST_EFFORT / gain
        seconds = _changes_between_visits(_BEST_EFFORT) / busiest_rate * gain / _BEST_EFFORT
    return min(max(seconds, floor), max(ceiling, floor))


def _gain(changes: float) -> float:
    """From one more visit, to a page with this many changes between visits; times its rate."""
    return 1 - exp(-changes) * (1 + changes)


def _changes_between_visits(gain: float) -> float:
    changes = sqrt(2 * gain)
    if gain > 1e-6:
        for _ in range(4):  # Newton's method
            changes -= (_gain(changes) - gain) / (changes * exp(-changes))
    return changes
