"""What the crawl knows of a URL beyond its place in the queue. The store keeps it as JSON.

A field's `name` is its stored key, which never changes. Reading drops a key that has no field.
"""

from enum import IntFlag
from typing import Any, NamedTuple

from msgspec import Struct, field

from webcrawl.model.reasons import Reason

# A spider's own Scrapy request as JSON. Its keys are open, since a Request subclass adds its own.
SpiderRequest = dict[str, Any]


class Mark(IntFlag):
    """What a page says about one of its links. The numbers are stored."""

    NONE = 0
    NOFOLLOW = 1  # the link's own `rel`
    BUTTON = 2  # styled or scripted as one
    SUBMITS = 4  # a script sends it as a form
    NEXT_PAGE = 8  # or another page of the same listing
    TRANSLATION = 16
    ABOUT_PAGE = 32  # its URL adds one word to the page's name
    PAGE_NOFOLLOW = 64  # the page's robots directive, for all its links


class Location(Struct, frozen=True):
    """Where a record is in the archive."""

    file: str
    offset: int
    length: int


class Capture(Location, frozen=True, omit_defaults=True):
    """One archived response."""

    date: str
    status: int
    digest: str
    copy_of: str | None = None  # for a revisit record, the URL whose record holds the body

    @property
    def location(self) -> Location:
        return Location(self.file, self.offset, self.length)


class StoredBody(NamedTuple):
    """The WARC record that holds a page's newest body, for a revisit record to refer to."""

    digest: str = ""
    url: str = ""
    date: str = ""
    record_id: str = ""


class FailedAttempt(NamedTuple):
    """One failed fetch, as `explain` shows it."""

    at: float
    reason: Reason
    detail: str


class Cookie(Struct, frozen=True, omit_defaults=True):
    """One cookie. Its text is decoded as Latin-1, so it keeps its bytes."""

    name: str
    domain: str  # starts with a dot if subdomains get it too
    path: str
    pair: str  # name=value
    scheme: str  # "https:" for a secure cookie, else empty
    expires: float | None = None

    @property
    def place(self) -> tuple[str, str, str]:
        """A new cookie replaces the one in its place."""
        return self.name, self.domain, self.path

    @property
    def is_shared(self) -> bool:
        return self.domain.startswith(".")


class Detour(Struct, omit_defaults=True):
    """A temporary redirect whose chain has not ended yet; see frontier/detours.py."""

    at: float
    detail: str
    cookies_held: tuple[str, ...] = ()  # by name
    is_unarchived: bool = False  # since it would stand in front of a good version
    looks: int = 0


class Visits(Struct, omit_defaults=True):
    """The history of a page that has been archived. Times are Unix time."""

    first: float
    last: float = field(name="at")
    checks: int
    reason: Reason = Reason.LINK  # how its last full fetch ended, once that is written
    body: StoredBody = StoredBody()
    text_hash: str = field(default="", name="text")
    quality: float | None = None
    original_text_hash: str = field(default="", name="original_text")  # of the page that it copies
    changed: float | None = None
    gone: float | None = None
    was_kept: bool = False  # at least once without an opt-out, so the page can go missing
    evidence: tuple[float, float] = (0.0, 0.0)  # changes and seconds; see policy/revisit.py
    rate: float | None = None  # changes a second
    validators: dict[str, str] = {}  # its ETag and Last-Modified
    trusted: int = 0  # revalidations in a row that were believed without a body


class UrlMeta(Struct, omit_defaults=True, gc=False):
    """Most queued URLs have none of these, and then nothing is stored."""

    # How the URL was found.
    is_bare_domain: bool = field(default=False, name="bare")  # a seed whose HTTPS is a guess
    seed: str | None = None  # the seed that redirected here
    invited_by: str | None = field(default=None, name="invited")  # exempts it from the scope
    is_listed: bool = field(default=False, name="listed")  # exempts it from learned trap rules
    lastmod: float | None = None  # by a sitemap
    nesting: int = 0  # for a sitemap, the indexes above it
    barren_parent: str | None = field(default=None, name="via")  # that page's URL pattern
    marks: Mark = Mark.NONE  # of the link that led here
    variant_parent: str | None = None  # that page's URL, if it was a variant
    stands_for: str | None = None  # a variant that was skipped in its favour
    is_wanted: bool = False  # exempts it from variant rules
    is_check: bool = False  # it is fetched to test such a rule
    is_guess: bool = False  # a sitemap that nothing names
    is_from_non_page: bool = False  # a wall, a soft 404 or a shell links to it
    referer: str | None = None  # to send; only kept with `assets`
    request: SpiderRequest | None = None
    chain: tuple[int, ...] = ()  # the keys of the redirects that led here
    cookies: tuple[Cookie, ...] = ()  # that the host before it in that chain shares

    # How to fetch it next.
    unconditional: str | None = None  # "yes" or "after HEAD": a revalidation found a change
    needs_cookies: bool = False  # though it looks like a language switch
    is_suspect: bool = field(default=False, name="suspect")  # a worker died while parsing it

    # What became of it.
    detail: str = ""  # of its reason
    checked: float | None = None  # when it last had an outcome
    failures: tuple[FailedAttempt, ...] = ()
    target: str | None = None  # of its redirect
    detour: Detour | None = None
    repeats: int = 0  # requests in a row that a detour has called for
    sets_cookies: tuple[str, ...] = ()  # by name, if it is a hop or a front page
    captures: tuple[Capture, ...] = ()
    document: Location | None = None  # the capture whose text is in the corpus
    duplicate_of: str | None = None
    is_noindex: bool = False
    is_utility: bool = False  # it is closed to us, and is only an account page or the like
    opt_outs: tuple[str, ...] = ()
    render: str | None = None  # "rendered", or why rendering failed
    has_plain_text: bool = False  # it was rendered, but had much of its text without that
    scroll_limit: str | None = None  # what stopped its scrolling short of the end
    uses: tuple[tuple[str, int], ...] = ()  # the ids of the URLs that it asked the browser for
    referrer_policy: str | None = None  # its own, if stricter than a browser's
    visits: Visits | None = None

    # Only in the folder of a `Crawler`.
    order: int | None = None  # among the fetched pages
    adopted: str | None = None  # where this seed has moved to
    robots_for: str | None = field(default=None, name="rules_of")  # an origin
    is_escaped: bool = field(default=False, name="escaped")  # the URL held lone surrogates

    @property
    def is_shell(self) -> bool:
        return self.render == "rendered" and not self.has_plain_text

    def has_just_archived(self, status: int, digest: str) -> bool:
        return any((c.status, c.digest) == (status, digest) for c in self.captures[-1:])
