"""Links that do something, such as edit, log out or fill a basket, and so are never requested.

A verb is evidence by where it stands. In `?action=edit` it is a command. In `?title=Edit` or
`/wiki/Edit` it may be a page's name, so there it counts only with a second sign.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from webcrawl.model.url_meta import Mark
from webcrawl.policy.scope import has_way_back
from webcrawl.policy.url_parts import SCRIPT, Parameter, UrlParts
from webcrawl.policy.urls import host_of

_LOGIN = (
    r"log[io]n|sign(?:in|on|up)|register|createaccount|anmelden|connexion|resendpwd"
    r"|(?:lost|forgot|reset)password"
)
_LOGOUT = r"logo(?:ut|ff)|signo(?:ut|ff)|abmelden|deconnexion"
_CHANGE = (
    r"edit|delete|remove|unsubscribe|replyto|addto|buynow|purge|rollback|revert|unwatch"
    r"|mark(?:all|as)?(?:read|spam|patrolled)"
)
_OTHER = r"reply|vote|subscribe|undo"  # which can also name a record
_DOUBTFUL = (
    r"add|append|buy|checkout|copy|create|del|flag|follow|like|lock|move|protect|quote|rate|rename|save"
    r"|submit|unfollow|unlock|upload|approve|ban|cancel|clear|close|disable|enable|reject|restore"
)
_NOUN = r"new|post|report|watch"  # as often a view as a command
_BASKET = r"cart|basket|bag|wishlist|compare"
_OBJECT = (
    rf"{_BASKET}|account|com|comment|do|down|item|page|post|product|section|thread|ticket|tkt"
    r"|topic|up|user|wiki|wp|new"
)
_VERB = re.compile(
    rf"(?P<before>{_OBJECT})??(?:(?P<login>{_LOGIN})|(?P<logout>{_LOGOUT})|(?P<change>{_CHANGE})"
    rf"|(?P<other>{_OTHER})|(?P<doubtful>{_DOUBTFUL})|(?P<noun>{_NOUN}))(?P<after>{_OBJECT})?"
)
_KINDS = ("login", "logout", "change", "other", "doubtful", "noun")
_FILLS_BASKET = re.compile(rf"add(?:to)?(?:{_BASKET})|(?:{_BASKET})add")
_PIECE = re.compile(r"[/?&;=.:]([^/?&;=.:]{2,24}+)(?![^/?&;=.:])")  # a longer one is no verb

_COMMAND = re.compile(r"\w*action|act|do|a|sa|mode|view|route|controller")
_COMMAND_OR_TOPIC = re.compile(r"cmd|command|op|task|func|fnc|method")  # in a manual, a topic
_ONE_TIME_TOKEN = re.compile(r"(?:\w*_|wp|_wp)?nonce|\w*[cx]srf\w*|sesskey|sectok|form_?key")
_TOKEN = re.compile(r"\w*token|auth|hash|formhash")
_WAY_BACK = re.compile(r"return\w*|redirect\w*|next|destination|back_?url|goto|continue")
_YES = frozenset({"", "1", "-1", "true", "yes", "on", "up", "down"})
_RECORD_NUMBER = re.compile(r"(?!(?:19|20)\d\d\Z)\d+")  # a year is a date
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d/")
_ACCOUNT_FOLDER = re.compile(r"users?|accounts?|auth|members?|sessions?|customer|admin|my", re.I)
_OBJECT_FOLDER = re.compile(r"comments?|profile|newsletter")
# A verb is a title when it comes right after a collection's folder, or anywhere below a manual's.
_COLLECTION = re.compile(
    r"wiki|w|blog|articles?|posts?|pages?|news|tags?|categor(?:y|ies)|topics?|glossary|words?"
)
_MANUAL = re.compile(
    r"docs?|documentation|manuals?|man|help|guides?|reference|tutorials?|commands|kb|tree|blob|src"
)
_NOT_A_LETTER, _DIGIT = re.compile(r"[^a-z]"), re.compile(r"\d")
_NOFOLLOW = "rel=nofollow"


class _Verb(NamedTuple):
    kind: str  # one of _KINDS
    has_object: bool  # as in `editpost`
    fills_basket: bool

    @property
    def is_plain(self) -> bool:
        return self.kind not in ("doubtful", "noun")


def may_act(url: str) -> bool:
    """A quick test that clears most links: whether it has a verb or a one-time token at all."""
    pieces = _PIECE.findall(unquote(url) if "%" in url else url, url.find("/", 8))
    return any(map(_is_telling, pieces))


def action_in(url: str, marks: Mark) -> str | None:
    """The evidence that a link with these marks is an action, if it is one."""
    if marks and Mark.SUBMITS in marks:
        return "its link is sent as a form"
    if not may_act(url):
        return None
    parts = UrlParts.of(url)
    names = [name.lower() for name, value in parts.parameters if value]
    if token := next(filter(_ONE_TIME_TOKEN.fullmatch, names), None):
        return f"the one-time token {token}"
    return next(_commands(parts, marks), None)


def changes_something(url: str) -> bool:
    """For a redirect's target, where a login or a token may be the way to the page."""
    commands = _commands(UrlParts.of(url), Mark.NONE) if may_act(url) else ()
    verbs = (_verb(word) for found in commands for word in re.split("[=/,]", found)[:2])
    return any(verb and verb.kind in ("change", "logout") for verb in verbs)


def is_verb(segment: str) -> bool:
    return _verb(segment) is not None


def _commands(parts: UrlParts, marks: Mark) -> Iterator[str]:
    tokens = (name for name, value in parts.parameters if value and _TOKEN.fullmatch(name.lower()))
    sign = next((f"the token {name}" for name in tokens), "")
    sign = sign or (_NOFOLLOW if Mark.NOFOLLOW in marks else "")
    is_in_manual = any(_MANUAL.fullmatch(segment.lower()) for segment in parts.segments)
    for parameter in parts.parameters:
        if (why := _as_parameter(parameter, sign, marks, is_in_manual=is_in_manual)) is not None:
            yield "=".join(parameter)[:80] + (why and f", with {why}")
    yield from _account_pages(parts)
    if len(parts.segments) > 1 and _MANUAL.fullmatch(host_of(f"{parts.origin}/").partition(".")[0]):
        return
    for index, segment in enumerate(parts.segments):
        if _MANUAL.fullmatch(segment.lower()) or _DATED.search(parts.path):
            return
        if (verb := _verb(segment)) and (why := _as_segment(parts, index, verb, sign, marks)):
            yield f"/{segment}, {why}"


def _as_parameter(
    parameter: Parameter, sign: str, marks: Mark, *, is_in_manual: bool
) -> str | None:
    """Its second sign if it is a command, which is empty if it needs none."""
    name, value = (unquote_plus(text).lower() for text in parameter)
    if _COMMAND.fullmatch(name) or (_COMMAND_OR_TOPIC.fullmatch(name) and not is_in_manual):
        words = re.split(r"[/.:]", value)  # a route such as `account/logout` ends in its verb
        if not (verb := _verb(words[-1])):
            return None
        if verb.is_plain or verb.fills_basket or _FILLS_BASKET.fullmatch("".join(words[-2:])):
            return ""
        if Mark.ABOUT_PAGE in marks and words[-1] != "new":
            return "the name of the page that links to it"
        return sign if sign and (verb.kind != "noun" or sign != _NOFOLLOW) else None
    if not ((verb := _verb(name)) and verb.is_plain):
        return None
    return "" if verb.kind in ("change", "logout") or value in _YES else sign or None


def _account_pages(parts: UrlParts) -> Iterator[str]:
    """These count wherever they stand, even as a wiki's `?title=Special:UserLogin`."""
    values = [
        unquote_plus(value)
        for name, value in parts.parameters
        if not (_WAY_BACK.fullmatch(name.lower()) or has_way_back(f"?={value}"))
    ]
    returns = len(values) < len(parts.parameters)
    for text in (*parts.segments[-1:], *values):
        verb = _verb(text.rpartition(":")[2])
        if not verb or verb.kind not in ("login", "logout"):
            continue
        if returns:
            yield f"{text[:80]}, with a URL to return to"
        elif re.search(r":(?:User[A-Z]|CreateAccount)", text):
            yield text[:80]


def _as_segment(parts: UrlParts, index: int, verb: _Verb, sign: str, marks: Mark) -> str | None:
    """What makes a verb in the path a command, if anything does."""
    segments = parts.segments
    segment, before, after = segments[index], segments[:index][-1:], segments[index + 1 :][:1]
    values = [value for name, value in parts.choices if value and "lang" not in name]
    is_collected = any(map(_COLLECTION.fullmatch, before))
    is_of_account = any(map(_ACCOUNT_FOLDER.fullmatch, before)) or SCRIPT.search(segment)
    is_title = segment[0].isupper() and not is_of_account
    is_bare = not (after or values or any(map(str.isdigit, before)))
    if (is_collected and is_title) or (is_bare and (is_collected or is_title)):
        return None
    if verb.fills_basket or _FILLS_BASKET.fullmatch("".join([*before, segment]).lower()):
        return "for a basket"
    if sign and (sign != _NOFOLLOW or verb.is_plain or (values and verb.kind != "noun")):
        return f"with {sign}"
    is_about_page = Mark.ABOUT_PAGE in marks and bool(before or after)
    if not verb.is_plain:
        is_button = is_about_page and Mark.BUTTON in marks and verb.kind != "noun"
        return "on a button" if is_button else None
    if any(map(_RECORD_NUMBER.fullmatch, (*before, *after, *values))):
        return "with a record's number"
    if before and _OBJECT_FOLDER.fullmatch(before[0]) and not is_title:
        return f"after /{before[0]}"
    is_account = verb.kind in ("login", "logout") and not after
    if is_account and is_of_account:
        return "for an account"
    if is_title or ("-" in segment and verb.has_object):  # a title, or its slug
        return None
    if is_account and (verb.kind == "logout" or parts.path == f"/{segment}"):
        return "for an account"  # but `/login/` may be a post's slug
    if values and not after:
        return "with parameters"
    if is_about_page:
        return "with the name of the page that links to it"
    return "on a button" if Mark.BUTTON in marks else None


@lru_cache(maxsize=16_384)
def _is_telling(piece: str) -> bool:
    return bool(_verb(piece) or _ONE_TIME_TOKEN.fullmatch(piece.lower()))


def _verb(text: str) -> _Verb | None:
    if _DIGIT.search(text):
        return None
    letters = _NOT_A_LETTER.sub("", SCRIPT.sub("", text).lower())
    if not (found := _VERB.fullmatch(letters)):
        return None
    kind, has_object = next(filter(found.group, _KINDS)), bool(found["before"] or found["after"])
    return _Verb(kind, has_object, _FILLS_BASKET.fullmatch(letters) is not None)
