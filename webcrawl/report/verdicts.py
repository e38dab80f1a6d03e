"""A site's verdict: the reasons that each one stands for, and the command that may mend them."""

from enum import StrEnum
from typing import NamedTuple

from webcrawl.model.reasons import Reason


class Verdict(StrEnum):
    """The main cause of what a site lacks."""

    COMPLETE = "complete"  # nothing is known to be missing
    UNFINISHED = "unfinished"
    BUDGET_SPENT = "budget_spent"
    MOVED = "moved"
    ROBOTS = "robots"
    NOFOLLOW = "nofollow"
    CHALLENGED = "challenged"
    LOGIN_NEEDED = "login_needed"
    RENDERING_NEEDED = "rendering_needed"
    FAILING = "failing"
    DOWN = "down"
    NO_SUCH_NAME = "no_such_name"
    PARKED_DOMAIN = "parked_domain"
    NOT_FOUND = "not_found"
    EXCLUDED = "excluded"

    @property
    def is_trouble(self) -> bool:
        """Whether more time or a larger budget would not mend it."""
        return self not in (Verdict.COMPLETE, Verdict.UNFINISHED, Verdict.BUDGET_SPENT)


class Rule(NamedTuple):
    """What a URL that is missing for some reason makes of its site. `remedy.py` joins the parts."""

    verdict: Verdict
    before: str = ""  # a command to run first
    flags: str | None = ""  # of `webcrawl crawl`; None if there is no remedy
    proviso: str = ""


RETRY = "retry --host {site} --reason {reasons}"
_FAILING, _DOWN = Rule(Verdict.FAILING, RETRY), Rule(Verdict.DOWN, RETRY, "", "once it is back")
_COOKIES = "--cookies cookies.txt"

# A URL with one of these reasons is missing, whatever else its site gave.
MISSING = {
    Reason.LINK: Rule(Verdict.UNFINISHED),  # stands for all that only wait for their turn
    Reason.PAUSED: Rule(Verdict.UNFINISHED, "resume {subject}"),
    Reason.PAGE_BUDGET: Rule(Verdict.BUDGET_SPENT, flags="--max-pages none"),
    Reason.SITE_BUDGET: Rule(Verdict.BUDGET_SPENT, flags="--max-pages-per-site none"),
    Reason.LOW_TRUST: Rule(Verdict.BUDGET_SPENT, "add {url}"),
    Reason.TOO_DEEP: Rule(Verdict.BUDGET_SPENT, flags="--max-depth none"),
    Reason.TOO_LARGE: Rule(Verdict.BUDGET_SPENT, flags="--max-size {larger_size}"),
    Reason.SCROLL_LIMIT: Rule(
        Verdict.BUDGET_SPENT,
        flags="--max-scrolls {more_scrolls} --scroll-timeout {longer_scrolling} --recrawl once",
        proviso="unless the list is endless",
    ),
    Reason.ROBOTS: Rule(Verdict.ROBOTS, RETRY, "", "only once its owner allows it"),
    Reason.CRAWL_DELAY: Rule(Verdict.ROBOTS, flags="--host-overrides {longer_delay}"),
    Reason.NOFOLLOW: Rule(Verdict.NOFOLLOW, "", "--nofollow ignore", "if it is yours to back up"),
    Reason.CHALLENGED: Rule(Verdict.CHALLENGED, RETRY, "", "later, and with a longer delay"),
    Reason.RATE_LIMITED: Rule(Verdict.CHALLENGED, RETRY, "", "later, and with a longer delay"),
    Reason.RETRY_AFTER: Rule(Verdict.CHALLENGED, proviso="when that pause is over"),
    Reason.LOGIN_WALL: Rule(Verdict.LOGIN_NEEDED, "", _COOKIES, "saved after logging in"),
    Reason.CONSENT_WALL: Rule(Verdict.LOGIN_NEEDED, "", _COOKIES, "saved after answering it"),
    Reason.NEEDS_LOGIN: Rule(Verdict.LOGIN_NEEDED, proviso="with the credentials in the seed"),
    Reason.NEEDS_RENDERING: Rule(Verdict.RENDERING_NEEDED, flags="--render auto"),
    Reason.BLOCKED: Rule(Verdict.EXCLUDED, "unblock {subject}"),
    Reason.DROPPED: Rule(Verdict.EXCLUDED, RETRY, "", "after changing that component"),
    Reason.DNS_FAILED: _DOWN,
    Reason.CONNECT_FAILED: _DOWN,
    Reason.TLS_FAILED: _DOWN,
    Reason.BAD_CERTIFICATE: Rule(Verdict.FAILING, RETRY, "", "once it is mended, or with ca_file"),
    Reason.PROXY_FAILED: _FAILING,
    Reason.TIMEOUT: _FAILING,
    Reason.CONNECTION_LOST: _FAILING,
    Reason.BAD_RESPONSE: _FAILING,
    Reason.CLIENT_ERROR: _FAILING,
    Reason.SERVER_ERROR: _FAILING,
    Reason.BAD_REDIRECT: _FAILING,
    Reason.TOO_MANY_REDIRECTS: _FAILING,
    Reason.UNREADABLE: _FAILING,
    Reason.CALLBACK_ERROR: Rule(Verdict.FAILING, RETRY, "", "with your spider, once it is mended"),
    Reason.ROBOTS_UNREACHABLE: _FAILING,
}
# These count only on a host that has a seed or gave a page. On any other they are dead links.
NO_SITE = {
    Reason.NO_SUCH_HOST: Rule(Verdict.NO_SUCH_NAME, RETRY, "", "if the name comes back"),
    Reason.PARKED_DOMAIN: Rule(Verdict.PARKED_DOMAIN, flags=None),
    Reason.PRIVATE_ADDRESS: Rule(
        Verdict.EXCLUDED, "", "--allow-networks {networks}", "only if that network is yours"
    ),
}
# These count only for a site that gave no page at all.
NO_PAGE = {
    Reason.NOT_FOUND: Rule(Verdict.NOT_FOUND, flags=None),
    Reason.SOFT_404: Rule(Verdict.NOT_FOUND, flags=None),
    Reason.UNWANTED_TYPE: Rule(Verdict.EXCLUDED, flags="--accept '*/*'"),
    Reason.LINKS_ONLY: Rule(Verdict.EXCLUDED, flags="--accept '*/*'"),
    Reason.EXCLUDED: Rule(Verdict.EXCLUDED, flags="--exclude none"),
    Reason.NOT_INCLUDED: Rule(Verdict.EXCLUDED, flags="--include none"),
}
# And this guess of ours counts where a sitemap contradicts it.
IF_IN_SITEMAP = {Reason.TRAP: Rule(Verdict.EXCLUDED, flags="--allow-traps {site_pattern}")}

RULES = MISSING | NO_SITE | NO_PAGE | IF_IN_SITEMAP
MOVED = Rule(Verdict.MOVED, "add {url}")
