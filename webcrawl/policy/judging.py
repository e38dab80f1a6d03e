"""Whether a reply is the page that was asked for, by what the reply itself declares.

`RULES` lists what else it can be. Each rule returns its evidence, or None. A page with much text
has no `Signs`, so only its headers can count against it: an article about CAPTCHAs is an article.
What a host's replies show only together is in `suspicion.py`.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason
from webcrawl.model.signs import Judgement, Signs
from webcrawl.policy import marks, phrases
from webcrawl.policy.redirects import is_quick_refresh, refresh_header
from webcrawl.policy.scope import has_way_back, is_front_page
from webcrawl.policy.urls import host_of, path_of, site_of

SHORT_WORDS = 250  # of main text; a longer page gives no signs
BARE_WORDS = 120  # of all that a page shows
NOTICE_WORDS = 150
_FEW_WORDS = 50
_FEW_LINKS = 5
_REFUSALS = (403, 405, 406, 429, 503)


class Reply(NamedTuple):
    """A response, and how the crawl came to it."""

    response: Exchange
    signs: Signs | None = None
    was_redirected: bool = False
    seed: str | None = None  # that it is, or that redirected to it


def short_words(was_redirected: bool) -> int:
    """Up to how many words a page's signs are wanted. Consent forms are wordy."""
    return 600 if was_redirected else SHORT_WORDS


def judge(reply: Reply) -> Judgement | None:
    """None for the page itself, and for an ordinary error or redirect."""
    response, signs = reply.response, reply.signs
    if judgement := _by_head(response) or _by_destination(reply):
        return judgement
    if signs:
        for reason, takes_errors, rule in RULES:
            if (takes_errors or response.status < 300) and (evidence := rule(reply, signs)):
                return Judgement(reason, evidence)
    return None


def wall_at(url: str) -> Reason | None:
    """What a URL's own words say that it is, for a redirect that leads there."""
    url = url.lower()
    if marks.CHALLENGE_URL.search(url):
        return Reason.CHALLENGED
    url = re.sub(r"=(?:https?(?::|%3a)|/|%2f)[^&]*", "=", url)  # the way back names another page
    if marks.CONSENT_URL.search(url):
        return Reason.CONSENT_WALL
    return Reason.LOGIN_WALL if marks.LOGIN_URL.search(url) else None


def forward_of(reply: Reply) -> str | None:
    """Where a stub sends a browser. Only a seed moves by a frame, which elsewhere embeds."""
    signs, url = reply.signs, reply.response.url
    if not signs or signs.shown_words > _FEW_WORDS or signs.own_links > 1:
        return None
    is_framed = reply.seed and signs.frame and signs.shown_words < 5 and signs.media <= 3
    is_elsewhere = is_framed and host_of(signs.frame or url) != host_of(url)
    frame = signs.frame if is_elsewhere and is_front_page(url) else None
    is_at_once = is_quick_refresh(reply.response.header("refresh") or "")
    return (refresh_header(reply.response) if is_at_once else None) or signs.forward or frame


def _by_head(response: Exchange) -> Judgement | None:
    is_refusal = response.status in _REFUSALS
    for name, value in response.headers:
        starts = marks.CHALLENGE_HEADERS.get(name)
        if response.status == 403 or (is_refusal and name != "server"):
            starts = starts or marks.REFUSAL_HEADERS.get(name)
        if starts and value.lower().startswith(starts):
            shown = name if starts == ("",) else f"{name}: {value[:40]}"
            return Judgement(Reason.CHALLENGED, f"HTTP {response.status} with {shown}")
    return Judgement(Reason.LOGIN_WALL, "HTTP 401") if response.status == 401 else None


def _by_destination(reply: Reply) -> Judgement | None:
    url = reply.response.url
    if reply.seed and (market := site_of(host_of(url))) in marks.DOMAIN_MARKETS:
        asked = site_of(host_of(reply.seed))
        if asked != market and asked.partition(".")[0] in url.split("/", 3)[3].lower():
            return Judgement(Reason.PARKED_DOMAIN, f"a redirect to the domain market {market}")
    return None


def _firewall_mark(reply: Reply, signs: Signs) -> str | None:
    is_refusal = reply.response.status in (403, 429)
    if signs.shown_words > SHORT_WORDS or (signs.own_links > _FEW_LINKS and not is_refusal):
        return None
    is_blocked = is_refusal and signs.own_links <= 1
    found = _mark_in(signs, marks.CHALLENGE_MARKUP)
    return found or (_mark_in(signs, marks.REFUSAL_MARKUP) if is_blocked else None)


def _bot_check(reply: Reply, signs: Signs) -> str | None:
    """A check offers no way into the site, and has nothing to fill in but itself."""
    if signs.shown_words > BARE_WORDS or signs.own_links > 1 or signs.fields > 1:
        return None
    markup, status = marks.PASSIVE_MARKUP.sub("", signs.markup), reply.response.status
    all_said = f"{signs.title} {signs.heading} {signs.text} {signs.notice}"
    has_widget = marks.CAPTCHA_MARKUP.search(markup) and not signs.has_empty_mount
    acts = signs.has_script or signs.has_form or signs.forward or status in _REFUSALS
    is_brief = signs.shown_words <= _FEW_WORDS
    may_be_check = is_brief or (acts and not signs.own_links)
    may_be_ban = status < 300 and is_brief and not signs.own_links
    said = may_be_check and phrases.BOT_CHECK.search(all_said)
    if said := said or (may_be_ban and phrases.BAN.search(all_said)):
        return f"a bare page that says {said[0]!r}"
    if is_brief and has_widget and not signs.has_password:
        return "a bare page with a CAPTCHA"
    if is_brief and not signs.has_empty_mount and marks.CHECK_MARKUP.search(markup):
        return "a bare page with a challenge script"
    if signs.shown_words < 20 and re.search(r"document\.cookie\s*=", markup):
        is_gate = len(markup) < 5000 and marks.RELOAD.search(markup) and not signs.has_empty_mount
        return "a bare page whose script sets a cookie and loads it again" if is_gate else None
    return None


def _parked(reply: Reply, signs: Signs) -> str | None:
    url, asked = reply.response.url, site_of(host_of(reply.seed or reply.response.url))
    if found := _mark_in(signs, marks.PARKING_MARKUP):
        return found
    if reply.response.header("x-adblock-key"):
        return "a parking service's header x-adblock-key"
    if not is_front_page(reply.seed or url) or signs.own_links > _FEW_LINKS:
        return None
    texts = signs.title, signs.heading, signs.text[:200] * (signs.words <= NOTICE_WORDS)
    said = (phrases.FOR_SALE.search(text.replace(asked, "DOMAIN")) for text in texts)
    return next(
        (f"a front page that says {s[0].replace('DOMAIN', asked)!r}" for s in said if s), None
    )


def _login_wall(reply: Reply, signs: Signs) -> str | None:
    """A password field is not enough, since many real pages have one in their margin."""
    url = reply.response.url
    is_at_login = wall_at(url) is Reason.LOGIN_WALL
    is_sent_here = reply.was_redirected and has_way_back(url)
    is_notice = signs.words <= NOTICE_WORDS
    has_login = (signs.has_password and reply.was_redirected) or (is_notice and is_sent_here)
    if is_at_login and (has_login or (is_notice and reply.was_redirected and signs.fields)):
        return "a redirect to a login page"
    if not is_notice:
        return None
    if signs.has_password:
        is_bare = signs.shown_words <= _FEW_WORDS and signs.own_links <= _FEW_LINKS
        if is_at_login or is_bare or is_sent_here or _is_headed(signs, phrases.LOGIN):
            return "a short page with a password field"
    said = _is_headed(signs, phrases.LOGIN_NEEDED, first_sentence=signs.has_password)
    is_all = said and (signs.has_password or signs.words <= _FEW_WORDS)
    return f"a short page that says {said!r}" if is_all and not _names(url, said) else None


def _consent_wall(reply: Reply, signs: Signs) -> str | None:
    """A banner over a real page is no wall: the form must be all that the page is for."""
    url = reply.response.url
    if not signs.has_form or signs.has_password:
        return None
    is_about_consent = phrases.CONSENT.search(f"{signs.title} {signs.heading} {signs.text}")
    if not reply.was_redirected:
        is_headed = phrases.CONSENT.search(f"{signs.title} {signs.heading}")
        is_bare = signs.shown_words <= BARE_WORDS and signs.own_links <= 2 and not signs.fields
        return "a bare consent form" if is_headed and is_bare and signs.holds_way_back else None
    if wall_at(url) is Reason.CONSENT_WALL:
        return "a redirect to a consent form"
    if signs.fields or signs.own_links > 2 * _FEW_LINKS:
        return None
    leads_back = has_way_back(url) or (signs.holds_way_back and is_about_consent)
    is_elsewhere = reply.seed and site_of(host_of(reply.seed)) != site_of(host_of(url))
    if leads_back or (is_elsewhere and is_about_consent and signs.own_links <= 2):
        return "a redirect to a form with nothing but buttons"
    return None


def _soft_404(reply: Reply, signs: Signs) -> str | None:
    if signs.words > NOTICE_WORDS:
        return None
    if marks.NOT_FOUND_MARKUP.search(signs.markup):
        return "its markup declares a 404"
    url = reply.response.url
    if signs.repeats_path and (found := phrases.MISSING.search(signs.text)):
        return None if _names(url, found[0]) else f"it repeats the path, and says {found[0]!r}"
    said = _is_headed(signs, phrases.NOT_FOUND, first_sentence=True)
    if not said and any(
        "404" in h and not phrases.FILLER.sub("", h).strip() for h in _headings(signs)
    ):
        said = "404"
    is_its_subject = said and _names(url, said) and not reply.was_redirected
    return f"a short page that says {said!r}" if said and not is_its_subject else None


def _shell(reply: Reply, signs: Signs) -> str | None:
    if not signs.has_script or signs.words > _FEW_WORDS or forward_of(reply):
        return None
    asks = "javascript" in signs.notice or "javascript" in signs.text
    if signs.has_empty_mount and signs.shown_words <= (_FEW_WORDS if asks else 6):
        return "scripts, and an empty place for their application"
    if not signs.media and (
        not signs.shown_words or (asks and signs.shown_words <= 20 and signs.own_links <= 1)
    ):
        return "scripts, and no text but a call for JavaScript" if asks else "scripts, and no text"
    return None


# Each rule's reason, and whether it also applies to a reply with an error status.
RULES: tuple[tuple[Reason, bool, Callable[[Reply, Signs], str | None]], ...] = (
    (Reason.CHALLENGED, True, _firewall_mark),
    (Reason.PARKED_DOMAIN, False, _parked),
    (Reason.CHALLENGED, True, _bot_check),
    (Reason.LOGIN_WALL, True, _login_wall),
    (Reason.CONSENT_WALL, False, _consent_wall),
    (Reason.SOFT_404, False, _soft_404),
    (Reason.NEEDS_RENDERING, False, _shell),
)


def _mark_in(signs: Signs, table: Mapping[str, tuple[str, ...]]) -> str | None:
    found = (
        (maker, mark) for maker, some in table.items() for mark in some if mark in signs.markup
    )
    return next((f"{mark!r} in its markup, a mark of {maker}" for maker, mark in found), None)


def _headings(signs: Signs) -> list[str]:
    return phrases.PARTS.split(f"{signs.title[:300]}|{signs.heading[:300]}")


def _is_headed(signs: Signs, phrase: re.Pattern[str], *, first_sentence: bool = False) -> str:
    """The part of the title or heading that is just that phrase, or else nothing."""
    opening = phrases.PARTS.split(signs.text[:200])[:2] if first_sentence else []
    for part in (*_headings(signs), *opening):
        if phrase.fullmatch(" ".join(phrases.FILLER.sub(" ", part).split())):
            return part.strip()
    return ""


def _names(url: str, said: str) -> bool:
    """Whether the URL has the page's own words for its name, as an article about them would."""
    name = re.sub(
        r"[\W_]+|html?\Z", " ", (path_of(url).rstrip("/") + url.partition("?")[2]).lower()
    )
    last = " ".join(re.findall(r"\w+", said)[-2:])
    return name.strip().endswith(last) or ("404" in said and name.strip().endswith(" 404"))
