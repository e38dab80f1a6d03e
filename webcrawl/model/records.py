"""The rows of the store: a URL, a host, a file and a worker."""

from enum import IntFlag, StrEnum
from typing import NamedTuple

from msgspec import Struct, field

from webcrawl.model.host_state import Health, HostState, OriginRules
from webcrawl.model.reasons import Reason, State
from webcrawl.model.url_meta import UrlMeta

PRIORITIES = 8  # front queues; 0 is served most
UrlId = tuple[str, int]  # host and key
Votes = dict[str, int]  # for one site: each sponsor, and its distance; see policy/reputation.py


class Kind(StrEnum):
    """What a URL is fetched as."""

    PAGE = "page"
    SITEMAP = "sitemap"
    ASSET = "asset"


class Flag(IntFlag):
    """What the store counts a host's URLs by, beside state and reason. The numbers are stored."""

    IN_SITEMAP = 1
    PAGE = 2  # it has been archived as one, whatever came of later visits
    DOCUMENT = 4
    INCIDENTAL = 8  # a closed account page or the like, or a nofollow link of a variant or a wall


_IN_SITEMAP, _PAGE, _DOCUMENT, _INCIDENTAL = map(int, Flag)  # every link pays for `flags`


class UrlRecord(Struct, gc=False):
    """A URL that the crawl has seen, whether or not it will be fetched."""

    url: str  # as it is fetched
    host: str
    key: int  # equal for all spellings of the URL
    reason: Reason
    depth: int = 0
    parent: UrlId | None = None
    kind: Kind = Kind.PAGE
    meta: UrlMeta = field(default_factory=UrlMeta)
    state: State = State.QUEUED
    priority: int = 0
    seed: bool = False
    attempts: int = 0
    due: float | None = None  # when it is to be taken again
    in_sitemap: bool = False  # like `seed`, once stored it stays

    @property
    def id(self) -> UrlId:
        return self.host, self.key

    @property
    def flags(self) -> int:
        meta = self.meta
        flags = _IN_SITEMAP if self.in_sitemap else 0
        if meta.visits and meta.visits.reason is not Reason.ASSET:
            flags |= _PAGE | _DOCUMENT if meta.document else _PAGE
        is_aside = (meta.variant_parent or meta.is_from_non_page) and self.reason is Reason.NOFOLLOW
        return flags | _INCIDENTAL if is_aside or meta.is_utility else flags

    @property
    def is_spider_request(self) -> bool:
        """Whether a spider's own callback reads the response, in place of our page processing."""
        return self.meta.request is not None

    @property
    def is_new_page(self) -> bool:
        """Whether it would count against a page budget. Revisits, sitemaps and assets don't."""
        return self.kind is Kind.PAGE and self.meta.visits is None

    @property
    def seed_url(self) -> str | None:
        """The seed that this URL is, or that redirected to it."""
        return self.url if self.seed else self.meta.seed


class HostRecord(Struct):
    """A host, which one worker at a time may lease."""

    name: str
    next_at: float = 0.0  # no request before this
    parked: Reason | None = None
    wakes: bool = False  # though parked, it may be leased at `next_at`
    state: HostState = field(default_factory=HostState)
    # By origin. These are large and seldom change, so None in a batch leaves them as they are.
    rules: dict[str, OriginRules] | None = None
    # The store keeps the rest.
    interrupted_at: float = 0.0  # when it was last taken from a dead worker
    queued: int = 0  # URLs queued or leased
    waiting: int = 0
    holder: str | None = None
    inlinks: int = 0  # from other sites
    # Set when it is released, to put it on a wait list instead of the ready queue. A lease ends it.
    waits_for: str = ""

    @property
    def backlog(self) -> int:
        """Its URLs that are still to be fetched."""
        return self.queued + self.waiting

    @property
    def failure(self) -> Health | None:
        """Of the origin whose failure holds the host up."""
        return self.state.health.get(self.state.failing_origin)


class FileRecord(NamedTuple):
    """A WARC file, index or text shard, as far as it is committed."""

    name: str  # relative to `out`
    writer: str
    length: int  # committed bytes
    records: int
    sealed: bool
    machine: str = ""  # its writer's host name and folder, as `name:/path`
    uploaded: str = ""  # its URL in the bucket, once it is verified there


class WorkerReport(Struct):
    """What a worker says of itself in each heartbeat, for its peers and for `status`."""

    at: float = 0.0
    machine: str = ""
    pid: int = 0
    out: str = ""
    command: str = ""  # set by a command, such as `retry`, that has joined for a moment
    busy: bool = False  # keeps the crawl from ending
    hosts: int = 0  # leased
    full: bool = False  # it has no room for more hosts
    in_flight: int = 0
    outage: bool = False  # its own network seems to be down
    free_disk: int | None = None
    rates: dict[str, float] = {}
    error_share: float | None = None  # of its latest requests
    waits: dict[str, int] | list[str] = {}  # hosts by what they wait for; format 1 also stored []
    failing: dict[str, int] = {}  # the part of `waits` that is of failing hosts
    busiest: dict[str, str | None] = {}  # hosts with the most URLs, and what each waits for
    overdue: dict[str, float] = {}  # some hosts whose reply is overdue, and when each was asked
    cpu: float = 0.0  # the share of the last seconds in which it computed
    store_wait: float = 0.0  # the share in which its rounds waited for the store or the disk
    crowded: dict[str, int] = {}  # addresses that hosts wait for, with its connections to each


class WorkerRecord(NamedTuple):
    """A member of the crawl. Once `expires` has passed, any other worker may fence it."""

    name: str
    expires: float
    report: WorkerReport
