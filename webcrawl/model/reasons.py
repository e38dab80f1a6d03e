"""Where a URL stands, and why. The values are stored, so they never change."""

from enum import StrEnum
from typing import Self


class State(StrEnum):
    """How far a URL has come."""

    QUEUED = "queued"
    LEASED = "leased"  # in a worker's memory, or in flight
    WAITING = "waiting"  # for a retry
    DONE = "done"
    PARKED = "parked"  # kept for the next run
    DEAD = "dead"  # asked for, and failed for good
    REFUSED = "refused"  # by one of our rules, or the site's


class Reason(StrEnum):
    """Why a URL is in its state, or a host is parked. `phrase` says it to the user."""

    phrase: str

    def __new__(cls, value: str, phrase: str = "") -> Self:
        reason = str.__new__(cls, value)
        reason._value_ = value
        reason.phrase = phrase
        return reason

    # Why a URL was queued.
    SEED = "seed", "given as a seed"
    LINK = "link", "linked from a page"
    REDIRECT_TARGET = "redirect_target", "the target of a redirect"
    IN_SITEMAP = "in_sitemap", "listed in a sitemap"
    IN_ROBOTS = "in_robots", "named in robots.txt"
    GUESSED = "guessed", "the usual place for a sitemap"
    EMBEDDED = "embedded", "needed to replay a page"
    REVISIT = "revisit", "due for another look"
    REQUESTED = "requested", "requested by the spider"

    # How it was done.
    SAVED = "saved", "saved"
    NO_TEXT = "no_text", "archived, with no text to keep"
    SCANNED_PDF = "scanned_pdf", "archived without text, as the PDF has only pictures of it"
    ENCRYPTED_PDF = "encrypted_pdf", "archived without text, as the PDF needs a password"
    DAMAGED_PDF = "damaged_pdf", "archived without text, as the PDF could not be read"
    LARGE_PDF = "large_pdf", "archived without text, as the PDF is very large"
    SAME_BODY = "same_body", "archived as a copy of another page"
    SAME_TEXT = "same_text", "archived, with the same text as another page"
    NEAR_DUPLICATE = "near_duplicate", "archived, with nearly the same text as another page"
    VIEW = "view", "archived as a view or an old version of another page"
    NOINDEX = "noindex", "archived without text, as it is marked noindex"
    TEXT_OFF = "text_off", "archived, with text turned off"
    OPTED_OUT = "opted_out", "archived without text, as it refuses AI training"
    ASSET = "asset", "archived for replay"
    PREREQUISITE = "prerequisite", "archived as a site's rules, or as used by a page's scripts"
    REDIRECTED = "redirected", "redirected"
    SITEMAP = "sitemap", "read as a sitemap"
    NO_SITEMAP = "no_sitemap", "tried for a sitemap, and had none"
    LINKS_ONLY = "links_only", "read only for its links"
    HANDLED = "handled", "given to the spider's callback"

    # Our rules and the site's.
    OUT_OF_SCOPE = "out_of_scope", "out of scope"
    EXCLUDED = "excluded", "matched by exclude"
    NOT_INCLUDED = "not_included", "not matched by include"
    TOO_DEEP = "too_deep", "deeper than max_depth"
    TRAP = "trap", "looks like a crawler trap"
    ACTION = "action", "a link that does something, such as edit or log out"
    VARIANT = "variant", "of a kind that gave only copies, views or noindex pages"
    NOFOLLOW = "nofollow", "linked only from pages marked nofollow"
    ROBOTS = "robots", "disallowed by robots.txt"
    PRIVATE_ADDRESS = "private_address", "on a non-public address"
    UNWANTED_TYPE = "unwanted_type", "of a type that accept leaves out"
    TOO_LARGE = "too_large", "over a size limit"
    SCROLL_LIMIT = "scroll_limit", "had more to show when its scrolling stopped"
    NO_HTTPS = "no_https", "not served by HTTPS, so tried by HTTP"
    NO_BARE_NAME = "no_bare_name", "not served under its name, so tried with www"
    BLOCKED = "blocked", "blocked by the operator"
    DROPPED = "dropped", "dropped by a Scrapy component"

    # Replies that are not the page.
    CHALLENGED = "challenged", "answered with a bot check or a ban"
    LOGIN_WALL = "login_wall", "behind a login"
    CONSENT_WALL = "consent_wall", "behind a consent form"
    SOFT_404 = "soft_404", "not found, though answered as if it were"
    PARKED_DOMAIN = "parked_domain", "the domain is parked or for sale"
    NEEDS_RENDERING = "needs_rendering", "an empty shell that scripts would fill"

    # Failures.
    NO_SUCH_HOST = "no_such_host", "the host name does not exist"
    DNS_FAILED = "dns_failed", "the host name could not be looked up"
    CONNECT_FAILED = "connect_failed", "could not connect"
    PROXY_FAILED = "proxy_failed", "the proxy failed"
    BAD_CERTIFICATE = "bad_certificate", "the certificate is not valid"
    TLS_FAILED = "tls_failed", "the TLS handshake failed"
    TIMEOUT = "timeout", "timed out"
    CONNECTION_LOST = "connection_lost", "the connection broke"
    BAD_RESPONSE = "bad_response", "the reply could not be read"
    NOT_FOUND = "not_found", "not found"
    CLIENT_ERROR = "client_error", "the server declined the request"
    RATE_LIMITED = "rate_limited", "the server asked us to slow down"
    SERVER_ERROR = "server_error", "the server failed"
    BAD_REDIRECT = "bad_redirect", "a redirect with no web address to go to"
    TOO_MANY_REDIRECTS = "too_many_redirects", "redirected too many times"
    UNREADABLE = "unreadable", "the page crashed or hung the parser"
    CALLBACK_ERROR = "callback_error", "the spider's own code raised an error"

    # Why a whole host waits.
    ROBOTS_UNREACHABLE = "robots_unreachable", "robots.txt could not be read"
    CRAWL_DELAY = "crawl_delay", "robots.txt asks for too long a Crawl-delay"
    RETRY_AFTER = "retry_after", "the server asked for a long pause"
    PAGE_BUDGET = "page_budget", "not fetched, as max_pages is spent"
    SITE_BUDGET = "site_budget", "the site reached its page limit"
    LOW_TRUST = "low_trust", "too few trusted sites link to the site"
    PAUSED = "paused", "paused by the operator"
    NEEDS_LOGIN = "needs_login", "the seed's credentials were not given again"


# Refusals that other options or seeds can lift. A later link replaces one that has no captures.
LIFTABLE = frozenset(
    {
        Reason.OUT_OF_SCOPE,
        Reason.EXCLUDED,
        Reason.NOT_INCLUDED,
        Reason.TOO_DEEP,
        Reason.NO_HTTPS,
        Reason.ACTION,
        Reason.VARIANT,
        Reason.NOFOLLOW,
    }
)
# Those of a request that went wrong, or of a host whose requests did.
FAILURES = frozenset(
    {
        Reason.NO_SUCH_HOST,
        Reason.DNS_FAILED,
        Reason.CONNECT_FAILED,
        Reason.PROXY_FAILED,
        Reason.BAD_CERTIFICATE,
        Reason.TLS_FAILED,
        Reason.TIMEOUT,
        Reason.CONNECTION_LOST,
        Reason.BAD_RESPONSE,
        Reason.RATE_LIMITED,
        Reason.SERVER_ERROR,
        Reason.ROBOTS_UNREACHABLE,
        Reason.RETRY_AFTER,
        Reason.CHALLENGED,
    }
)
# Why a page that is no copy of another has no text.
STEERED = (Reason.BLOCKED, Reason.PAUSED)  # by the operator
TEXTLESS = (
    Reason.NO_TEXT,
    Reason.SCANNED_PDF,
    Reason.ENCRYPTED_PDF,
    Reason.DAMAGED_PDF,
    Reason.LARGE_PDF,
)
WITHOUT_DOCUMENT = (
    Reason.SAME_BODY,
    Reason.SAME_TEXT,
    Reason.NEAR_DUPLICATE,
    Reason.VIEW,
    Reason.NOINDEX,
    Reason.OPTED_OUT,
    *TEXTLESS,
)
# The judgements on a reply that is not the page; see policy/judging.py.
NOT_THE_PAGE = (
    Reason.CHALLENGED,
    Reason.LOGIN_WALL,
    Reason.CONSENT_WALL,
    Reason.SOFT_404,
    Reason.PARKED_DOMAIN,
    Reason.NEEDS_RENDERING,
)
