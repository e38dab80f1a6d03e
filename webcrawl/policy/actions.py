"""Links that do something, such as edit, log out or fill a basket, and so are never requested.

A verb is evidence by where it stands. In `?action=edit` it is a command. In `?title=Edit` or
`/wiki/Edit` it may be a page's name, so there it counts only with a second sign.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

from webcrawl.model.url_meta import Mark
from webcrawl.policy.scope import has_way_back
from webcrawl.policy.url_parts import Parameter, UrlParts

_LOGIN = (
    r"log[io]n|sign(?:in|on|up)|register|anmelden|connexion|resendpwd|(?:lost|forgot|reset)pass"
)
_LOGOUT = r"logo(?:ut|ff)|signo(?:ut|ff)|abmelden|deconnexion"
_CHANGES = r"edit|delete|remove|unsubscribe|replyto|addto|buynow|purge|rollback|revert|unwatch"
_PLAIN_VERBS = rf"{_LOGIN}|{_LOGOUT}|{_CHANGES}|reply|vote|subscribe|undo|checkout|createaccount"
# These also name a view or a thing: a post, the new pages, a video to watch.
_DOUBTFUL_VERBS = (
    r"add|append|buy|copy|create|del|flag|follow|like|lock|move|new|post|protect|quote|rate|rename"
    r"|report|save|submit|unfollow|unlock|upload|watch"
)
_OBJECT = (
    r"(?:account|basket|bag|cart|comment|compare|do|down|item|page|post|product|section|thread"
    r"|ticket|tkt|topic|up|user|wiki|wishlist|word|wp|new)"
)
_VERB = re.compile(rf"{_OBJECT}??(?:({_PLAIN_VERBS})|{_DOUBTFUL_VERBS}){_OBJECT}?")
_ACCOUNT_VERB = re.compile(rf"{_OBJECT}??(?:{_LOGIN}|({_LOGOUT})|createaccount){_OBJECT}?")
_CHANGE_VERB = re.compile(rf"{_OBJECT}??(?:{_LOGOUT}|{_CHANGES}){_OBJECT}?")
_TECHNICAL_NAME = re.compile(rf"(?:user|wp)(?:{_LOGIN}|{_LOGOUT})|addto{_OBJECT}")
_MAY_ACT = re.compile(
    r"\?|(?:log|sign)[-_]?[iou][nufp]|regist|meld|nexion|pass|edit|delet|remov|subscr|reply|add"
    r"|vote|buy|purge|rollb|revert|undo|checkout|account"
)

_COMMANDS = frozenset({"action", "act", "do", "cmd", "command", "op", "task", "func", "route"})
_MODES = frozenset({"a", "mode", "view", "method", "controller", "sa", "fuseaction"})
_ONE_TIME_TOKEN = re.compile(r"\w*(?:(?<![a-z])nonce|wpnonce|csrf|xsrf|sesskey|sectok|formkey)\w*")
_ANY_TOKEN = re.compile(r"\w*token|auth|hash|formhash")
_WAY_BACK = re.compile(r"return\w*|redirect\w*|next|destination|back_?url|goto|continue")
_YES = frozenset({"", "1", "-1", "true", "yes", "on", "up", "down"})
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cgi|pl|do|cfm)\Z")
_RECORD_NUMBER = re.compile(r"(?!(?:19|20)\d\d\Z)\d+")  # a year is a date
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d/")
_ACCOUNT_FOLDER = re.compile(r"users?|accounts?|auth|members?|sessions?|customer|admin|[a-z]{2}")
_BASKET = re.compile(r"cart|basket|bag|wishlist")
# A verb is a title when it comes right after a collection's folder, or anywhere below a manual's.
_COLLECTION = re.compile(
    r"wiki|w|blog|articles?|posts?|pages?|news|tags?|categor(?:y|ies)|topics?|glossary|words?"
)
_MANUAL = re.compile(
    r"docs?|documentation|manuals?|man|help|guides?|reference|tutorials?|commands|kb|tree|blob|src"
)
_NOT_A_LETTER = re.compile(r"[^a-z]")


def may_act(url: str) -> bool:
    """A quick test that clears most unmarked links."""
    return _MAY_ACT.search(url.lower(), url.index("/", 8)) is not None


def action_in(url: str, marks: Mark) -> str | None:
    """The evidence that a link with these marks is an action, if it is one."""
    if not marks and not may_act(url):
        return None
    if Mark.SUBMITS in marks:
        return "its link is sent as a form"
    parts = UrlParts.of(url)
    sign = _second_sign(parts, marks)
    found = (_in_parameter(parameter, sign, marks) for parameter in parts.parameters)
    return next(filter(None, found), None) or next(_in_path(parts, url, sign, marks), None)


def changes_something(url: str) -> bool:
    """For a redirect's target, where a login or a token may be the way to the page."""
    words = re.split(r"[^a-z_-]+", (action_in(url, Mark.NONE) or "").lower())
    return any(_CHANGE_VERB.fullmatch(_letters(word)) for word in words)


def _second_sign(parts: UrlParts, marks: Mark) -> str:
    names = [name.lower() for name, value in parts.parameters if value]
    if token := next(filter(_ANY_TOKEN.fullmatch, names), None):
        return f"the token {token}"
    return "rel=nofollow" if Mark.NOFOLLOW in marks else ""


def _in_parameter(parameter: Parameter, sign: str, marks: Mark) -> str | None:
    name, value = (unquote_plus(text).lower() for text in parameter)
    written = "=".join(parameter)[:80]
    if value and _ONE_TIME_TOKEN.fullmatch(name.replace("_key", "key")):
        return f"the one-time token {parameter[0][:40]}"
    sign = sign or ("the name of the page that links to it" if Mark.ABOUT_PAGE in marks else "")
    if name in _COMMANDS or name in _MODES or name.endswith("action"):
        # A route such as `account/logout` or `user.edit` ends in its verb.
        words = re.split(r"[/.:]", value)
        verb = _VERB.fullmatch(_letters(words[-1]))
        if verb and (verb[1] or any(map(_BASKET.fullmatch, words)) or _fills_basket(verb)):
            return written
        return f"{written}, with {sign}" if verb and sign else None
    if verb := _VERB.fullmatch(_letters(name)):
        if _CHANGE_VERB.fullmatch(verb[0]) or verb[0] == "replytocom":
            return written
        if verb[1] and (sign or value in _YES):
            return f"{written}, with {sign}" if sign else written
    return written if name.startswith("replyto") else None


def _in_path(parts: UrlParts, url: str, sign: str, marks: Mark) -> Iterator[str]:
    """A wiki's `?title=Special:UserLogin` is a path too, though only for an account's verbs."""
    segments = parts.segments
    folded = [segment.lower() for segment in segments]
    names = [name.lower() for name, _ in parts.parameters]
    returns = has_way_back(url) or any(map(_WAY_BACK.fullmatch, names))
    for text in (*segments[-1:], *(unquote_plus(value) for _, value in parts.parameters)):
        name = _letters(_SCRIPT.sub("", text).rpartition(":")[2])
        is_technical = _TECHNICAL_NAME.fullmatch(name) and (":" in text or _SCRIPT.search(text))
        if is_technical or (returns and _ACCOUNT_VERB.fullmatch(name)):
            yield text[:80] + ("" if is_technical else ", with a URL to return to")

    for index, segment in enumerate(segments):
        verb = _VERB.fullmatch(_letters(_SCRIPT.sub("", segment)))
        before, after = folded[:index], folded[index + 1 :]
        if not verb or any(map(str.isdigit, segment)) or any(map(_MANUAL.fullmatch, before)):
            continue
        is_collected = bool(before) and _COLLECTION.fullmatch(before[-1])
        if (is_collected and not (after or names)) or _DATED.search(parts.path):
            continue
        if found := _sign_in_path(parts, verb, segment, before, after, marks):
            yield f"/{segment}{found}"
        elif sign and (verb[1] or sign != "rel=nofollow" or names):
            yield f"/{segment}, with {sign}"


def _sign_in_path(
    parts: UrlParts,
    verb: re.Match[str],
    segment: str,
    before: list[str],
    after: list[str],
    marks: Mark,
) -> str | None:
    """What makes this segment a command, as the words to put after it."""
    if _fills_basket(verb) or (before and _BASKET.fullmatch(before[-1]) and "add" in verb[0]):
        return " for a basket"
    is_title = segment[0].isupper() and not before
    if not verb[1]:
        is_for_page = Mark.BUTTON | Mark.ABOUT_PAGE in marks and not after
        is_noun = verb[0] in ("new", "post", "report", "quote")
        return ", on a button" if is_for_page and before and not is_noun else None
    if (account := _ACCOUNT_VERB.fullmatch(verb[0])) and not after and not is_title:
        is_at_top = not before and not parts.path.endswith("/")  # `/login/` may be a post's slug
        is_of_account = bool(before) and _ACCOUNT_FOLDER.fullmatch(before[-1])
        if account[1] or is_at_top or is_of_account or _SCRIPT.search(segment):
            return " for an account"
    values = [value for parameter in parts.choices for value in parameter[1:]]
    if any(map(_RECORD_NUMBER.fullmatch, (*before[-1:], *after[:1], *values))) and not is_title:
        return ", with a record's number"
    if Mark.ABOUT_PAGE in marks and (before or after) and not is_title:
        return ", with the name of the page that links to it"
    return ", on a button" if Mark.BUTTON in marks and not is_title else None


def _fills_basket(verb: re.Match[str]) -> bool:
    return "add" in verb[0] and _BASKET.search(verb[0]) is not None


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.lower())
