"""What the crawl knows of a host. The store keeps it as JSON, under the same terms as UrlMeta."""

from typing import Any, TypedDict

from msgspec import Struct, field

from webcrawl.model.reasons import Reason
from webcrawl.model.url_meta import Cookie


class Health(Struct):
    """Whether one origin's server is failing. A dead port must not stop the others on its host."""

    served: bool = False  # a page, ever
    answered: bool = False  # anything, ever
    failing_urls: list[int] = []  # their keys
    failing_pattern: str = ""  # that all of those URLs share, if they do
    set_back: int = 0  # URLs of that pattern sent to the last queue since the last failure
    failures: int = 0
    failing_since: float = 0.0
    retry_at: float = 0.0
    gave_up_at: float = 0.0
    reason: str = ""
    detail: str = ""

    @property
    def is_failing(self) -> bool:
        return bool(self.failures or self.gave_up_at)

    @property
    def is_banned(self) -> bool:
        return self.is_failing and self.reason == Reason.CHALLENGED

    @property
    def cause(self) -> tuple[Reason, str]:
        return Reason(self.reason), self.detail


class PatternStats(Struct, array_like=True):
    """What the pages of one URL pattern have yielded. Barren ones are empty, or copies."""

    good: int = 0
    barren_in_a_row: int = 0
    gists: list[int] = []  # hashes of recent short texts
    rated: int = 0
    quality: float = 0.0  # the best


class ValidatorStats(Struct, omit_defaults=True):
    """How far a host's ETag and Last-Modified have proved true."""

    lies: bool = False  # its validators stayed the same while a text changed
    ignored: int = 0  # conditional requests in a row that brought an unchanged body
    wasted_heads: int = 0  # in a row
    since_audit: int = 200  # checks taken on trust; a new host is due for an audit


class RenderStats(Struct, omit_defaults=True):
    """How often rendering a host's pages has added text or links."""

    paid: int = 0
    in_vain: int = 0  # in a row
    skipped: int = 0
    scroll_limits: int = 0  # pages that had more to show when their scrolling stopped
    last_scroll_limit: str = ""  # one of them, and what stopped it


class ReplyStats(Struct, omit_defaults=True):
    """What tells a host's pages from its other replies. policy/suspicion.py has the terms."""

    witnesses: list[tuple[str, int]] = []  # the last real pages, each with its gist
    entrance: str = ""  # the seed or front page that set its cookies
    streak: list[int] = []  # the keys of the last URLs, which were all answered alike
    streak_gist: int = 0
    gists: dict[int, int] = {}  # how often each recent short text came
    linked_in_a_row: int = 0  # pages that were not bare
    false_alarms: int = 0
    stand_in: tuple[int, Reason] | None = None  # the gist of a text that replaced its pages
    no_page_gist: int | None = None  # of its reply for a URL that does not exist
    no_page_digest: int = 0
    landing: list[int] | None = None  # the keys of the URLs that its `/` redirects through


class TraitStats(Struct, array_like=True, omit_defaults=True):
    """What the URLs with one trait have given; see policy/variants.py."""

    pages: int = 0  # real ones
    skipped: int = 0
    # The rest is since the last real page.
    evidence: int = 0
    variants: int = 0
    gives: str = ""  # the last one's reason
    source: int = 0  # the key of the page that it varied
    instead: str | None = None  # what their originals have in the trait's place
    tried: list[str] = []  # the cases that it has had a sample of
    next_check: int = 0  # at this many skipped


class VariantStats(Struct, omit_defaults=True):
    """What a host's variant rules are learned from."""

    basis: int = 0  # a hash of the options that say what a variant is
    pages: int = 0  # real ones
    traits: dict[str, TraitStats] = {}


class HostStats(Struct, omit_defaults=True):
    """What a host's pages have taught the crawl."""

    rated: int = 0  # pages
    quality: float = 0.0  # their moving mean
    has_poor_pages: bool = False
    has_good_pages: bool = False
    evidence: tuple[float, float] = (0.0, 0.0)  # changes and seconds; see policy/revisit.py
    validators: ValidatorStats = field(default_factory=ValidatorStats, name="trust")
    render: RenderStats = field(default_factory=RenderStats)
    render_lists: RenderStats = field(default_factory=RenderStats)  # full pages with "load more"
    render_samples: RenderStats = field(default_factory=RenderStats)  # run only for their assets
    replies: ReplyStats = field(default_factory=ReplyStats)
    variants: VariantStats = field(default_factory=VariantStats)
    barren_sitemaps: int = 0  # in a row that listed no page
    breaks_parser: str | None = None  # "maybe" or "yes": its pages are parsed in the pool
    cookies: dict[str, list[dict[str, Any]]] = {}  # the add-on's, by jar, as http.cookiejar's


class HostState(Struct, omit_defaults=True):
    """All that the next holder of a host's lease needs, apart from its robots.txt."""

    detail: str = ""  # of why it is parked
    failing_origin: str = ""  # the one that holds it up, as of its last commit
    requests: int = 0
    turns: int = 0  # refills, which choose the leading front queue
    last_end: float = 0.0  # of its last request
    last_duration: float = 0.0
    misses: int = 0  # requests in a row that got no reply
    streak: int = 0  # its requests while others waited for its address, since it last gave way
    is_paid: bool = False  # its next URL, from its site's allowance
    addresses: list[str] = []
    addresses_expire: float = 0.0
    health: dict[str, Health] = {}  # by origin
    patterns: dict[str, PatternStats] = {}
    cookies: tuple[Cookie, ...] = ()
    stats: HostStats = field(default_factory=HostStats, name="notes")
    delay: float | None = None  # only in the folder of a `Crawler`


class OriginRules(Struct, omit_defaults=True):
    """An origin's robots.txt, and its tdmrep.json once that has been read too."""

    robots: str
    read_at: float
    tdmrep: list["TdmRule"] | None = None
    old_tdmrep: list["TdmRule"] = []  # as last read, in case reading it again fails


class TdmRule(TypedDict):
    """One rule of a tdmrep.json."""

    location: str  # a path pattern, as in robots.txt
    reserved: bool
