"""What a host's replies show only together, and when to check that with a control request.

One 403, or one short text, says little. The control is a *witness*: a page that the host gave
before. If that now fails in the same way, the whole host has turned us away. Each check that finds
nothing makes the next one rarer, so a site with many forbidden or short pages costs few requests.
"""

from webcrawl.model.host_state import ReplyStats
from webcrawl.model.reasons import Reason
from webcrawl.model.signs import Signs
from webcrawl.policy.judging import BARE_WORDS

REFUSAL = -1  # in place of a gist, for any reply that turns us away
LONG = 0  # and for a page that is too long to have one
STREAK = 3  # replies alike, before the first check
LEAST_WORDS = 3  # fewer are the same text by chance

_LONGEST_STREAK = 24
_FIRST_SIGHT_ALARMS = 3
_PLAIN_WORDS = 60
_USUAL_AFTER = 5  # pages in a row
_SHRUNK = 0.8
_GISTS = 12


def note_reply(host: ReplyStats, key: int, gist: int) -> None:
    """Add the URL to the streak of those that were answered alike, or begin a new streak."""
    if gist != host.streak_gist or gist == LONG:
        host.streak, host.streak_gist = [], gist
    if gist != LONG:
        host.streak = [*host.streak[1 - _LONGEST_STREAK :], key]


def sightings(host: ReplyStats, gist: int) -> int:
    """Count one more of a short text."""
    host.gists[gist] = host.gists.pop(gist, 0) + 1
    if len(host.gists) > _GISTS:
        del host.gists[next(iter(host.gists))]
    return host.gists[gist]


def is_streak_long(host: ReplyStats, at_first: int) -> bool:
    return len(host.streak) >= min(at_first << min(host.false_alarms, 5), _LONGEST_STREAK)


def is_bare(signs: Signs) -> bool:
    most_words = BARE_WORDS if signs.has_script else _PLAIN_WORDS
    return not signs.own_links and signs.shown_words <= most_words


def may_be_notice(signs: Signs) -> bool:
    """Whether many of this text in a row could be a ban, and not just copies or empty pages."""
    says_something = signs.words >= LEAST_WORDS or signs.has_script
    return says_something and (not signs.own_links or signs.words <= _PLAIN_WORDS)


def is_sudden(host: ReplyStats, signs: Signs, quality: float, last_quality: float | None) -> bool:
    """Whether a text that the host has not given before is worth a check at once.

    `last_quality` is that of the document which this one would replace.
    """
    if last_quality is not None and signs.words <= BARE_WORDS and quality < _SHRUNK * last_quality:
        return True
    is_unusual = is_bare(signs) and (signs.has_script or host.linked_in_a_row >= _USUAL_AFTER)
    return is_unusual and (host.false_alarms < _FIRST_SIGHT_ALARMS or last_quality is not None)


def note_page(host: ReplyStats, url: str, signs: Signs | None) -> None:
    """A real page, which can be a witness. Two are kept, since a page can't be its own."""
    gist = signs.gist if signs else LONG
    is_full = not (signs and is_bare(signs))
    host.linked_in_a_row = min(host.linked_in_a_row + 1, _USUAL_AFTER) if is_full else 0
    others = [witness for witness in host.witnesses if witness[0] != url]
    if gist == LONG or all(gist != known for _, known in others):
        host.witnesses = [*others[-1:], (url, gist)]


def witness_for(host: ReplyStats, url: str, gist: int) -> str | None:
    """A page that always had the suspect text would prove nothing."""
    usable = (other for other, known in reversed(host.witnesses) if other != url and known != gist)
    return next(usable, None)


def note_stand_in(host: ReplyStats, gist: int, reason: Reason) -> None:
    """The witness gave this text too, so it needs no check again."""
    host.stand_in = gist, reason
    if host.no_page_gist == gist:  # that was asked at the wrong time
        host.no_page_gist = None


def note_false_alarm(host: ReplyStats) -> None:
    host.false_alarms, host.streak = host.false_alarms + 1, []
