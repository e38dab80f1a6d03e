"""The parts of a URL that name a visitor or a campaign, and not a page."""

import re

_TRACKING = frozenset(
    {"_ga", "_gl", "_hsenc", "_hsmi", "__hsfp", "__hssc", "__hstc", "_openstat", "dclid", "fbclid"}
    | {"gad_campaignid", "gad_source", "gbraid", "gclid", "gclsrc", "hsctatracking", "igshid"}
    | {"li_fat_id", "mc_cid", "mc_eid", "mkt_tok", "msclkid", "mtm_campaign", "mtm_content"}
    | {"mtm_keyword", "mtm_kwd", "mtm_medium", "mtm_source", "oly_anon_id", "oly_enc_id"}
    | {"pk_campaign", "pk_content", "pk_kwd", "pk_medium", "pk_source", "srsltid", "ttclid"}
    | {"twclid", "vero_id", "wbraid", "yclid", "ysclid"}
    # Not every `utm_` name: maps have `utm_zone`.
    | {"utm_campaign", "utm_cid", "utm_content", "utm_creative_format", "utm_id", "utm_keyword"}
    | {"utm_marketing_tactic", "utm_medium", "utm_name", "utm_reader", "utm_referrer"}
    | {"utm_source", "utm_source_platform", "utm_term"}
)
_SESSIONS = frozenset(
    {"cfid", "cftoken", "cgisessid", "jsessionid", "oscsid", "phpsessid", "xtcsid", "zenid"}
    | {"asp.net_sessionid", "force_sid"}
)
_ASP_SESSION = "aspsessionid"  # and eight letters
_ALWAYS = _TRACKING | _SESSIONS

# These names also mean a search, a story or a talk at a conference, so the value decides.
# 24 hex digits are left out: that is a MongoDB record's id.
_LONG_TOKEN = re.compile(
    r"(?=.*[a-z])(?![0-9a-f]{24}\Z)(?:[0-9a-f]{32,128}|(?=(?:\D*+\d++){3})[0-9a-z]{20,128})",
    re.ASCII | re.IGNORECASE,
)
_TOKEN = re.compile(rf"{_LONG_TOKEN.pattern}|(?=.*[a-f])[0-9a-f]{{16}}", _LONG_TOKEN.flags)
_WITH_TOKEN = {
    **dict.fromkeys(["s", "sid"], _LONG_TOKEN),
    **dict.fromkeys(["sess", "sess_id", "sessid", "session", "session_id", "sessionid"], _TOKEN),
}
_PATH_SESSION = re.compile(
    r";(?i:jsessionid|phpsessid)=[^/;]*+"
    r"|/\((?:[A-Z]\([\w-]*+\))*?S\([a-z0-5]{24}\)(?:[A-Z]\([\w-]*+\))*+\)(?=/)",  # ASP.NET
    re.ASCII,
)


def is_noise(parameter: str) -> bool:
    """Whether a query's `name=value` says nothing about which page is meant."""
    name, equals, value = parameter.partition("=")
    name = name.lower()
    if name in _ALWAYS or name.startswith(_ASP_SESSION):
        return bool(equals)
    return name in _WITH_TOKEN and _WITH_TOKEN[name].fullmatch(value) is not None


def without_path_session(path: str) -> str:
    removed = ";" in path or "(" in path
    while removed:  # taking one out can uncover another
        path, count = _PATH_SESSION.subn("", path)
        removed = count > 0
    return path
