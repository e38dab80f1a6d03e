"""Language and currency switches, whose cookies would change every later page of a site."""

import re
from urllib.parse import unquote

from webcrawl.model.url_meta import Cookie
from webcrawl.policy.urls import path_of

_SETTING = (
    r"(?:lang(?:uage|ue)?|lng|locale?|i18n|culture|sprache|idioma|lingua|curr(?:ency)?|waehrung"
    r"|devise|moneda|country|region)"
)
_VERB = r"(?:set|switch|change|select|choose|use)"
_NAME = re.compile(rf"(?:\A|[^a-z]|{_VERB}){_SETTING}(?:[^a-z]|code|id|\Z)|\Ahl\Z|store\Z")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CODE = re.compile(r"(?!(?i:ok|on|no|yes|off)\Z)(?:[a-zA-Z]{2}(?:[-_][a-zA-Z]{2,4})?|[A-Z]{3})")
_SWITCH_PATH = re.compile(
    rf"/(?:{_VERB}[-_/]?{_SETTING}|{_SETTING}[-_/]?(?:{_VERB}(?:er|or)?|/[a-z]{{2,3}}(?:[-_]\w+)?/?\Z))"
    r"(?![a-z])"
)
_WAY_BACK = ("/", "%2f", "http")
_TOKENS = re.compile(r"[/?&=;]")


def is_switch(url: str) -> bool:
    """Whether the URL seems to do nothing but choose a setting, which a session would keep."""
    pairs = [pair.partition("=") for pair in url.partition("?")[2].split("&") if pair]
    names = [name for name, _, value in pairs if not value.lower().startswith(_WAY_BACK)]
    is_only_setting = bool(names) and all(map(_names_a_setting, names))
    return is_only_setting or bool(_SWITCH_PATH.search(path_of(url).lower()))


def is_preference(cookie: Cookie, url: str) -> bool:
    """By its name, by a value such as `de` or `EUR`, or by a value that `url` has chosen."""
    value = cookie.pair.partition("=")[2].strip('"')
    if _names_a_setting(cookie.name) or _CODE.fullmatch(value):
        return True
    chosen = _TOKENS.split(unquote(url.split("/", 3)[3]).lower())
    return 1 < len(value) < 16 and value.lower() in chosen


def _names_a_setting(name: str) -> bool:
    return bool(_NAME.search(_WORD_BREAK.sub("_", name).lower()))
