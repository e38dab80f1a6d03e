"""One request on its way through a worker."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from webcrawl.extract.duplicates import ContentEntry, Match
from webcrawl.extract.page import Page
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.records import UrlRecord
from webcrawl.policy.cookies import Jar
from webcrawl.policy.validators import Check
from webcrawl.worker.hosts import HeldHost


class Use(Enum):
    PAGE = auto()  # archived and counted
    ASSET = auto()  # archived
    LINKS = auto()  # only read


@dataclass(slots=True)
class Findings:
    """A page that has been read and judged, and waits to be written."""

    use: Use
    page: Page
    card: ContentEntry
    match: Match | None = None
    claimed: list[int] = field(default_factory=list)
    opt_outs: list[str] = field(default_factory=list)
    is_withheld: bool = False  # its text, for those opt-outs
    text_hash: str = ""
    # Against its last visit.
    is_same_body: bool = False
    has_changed: bool = False
    keeps_its_text: bool = False
    rendered: bytes | None = None


@dataclass(slots=True, eq=False)
class Job:
    url: str
    host: HeldHost
    record: UrlRecord | None  # None for an errand
    max_size: int
    address_limit: str | None
    started: float
    budgets: tuple[str, ...] = ()  # one of each is held until the page counts, or doesn't
    cookies: Jar = field(default_factory=list)
    # How it differs from a plain GET: "method", "headers", "body" in base64, and Scrapy's own.
    request: dict[str, Any] = field(default_factory=dict)
    wants: Callable[[Exchange, bytes | None], bool] | None = None
    check: Check = Check.FULL
    refusal: FetchFailed | None = None  # it is not sent; its errback gets this
    in_flight: bool = True
    settled: bool = False  # its URL has an outcome, or is back in the queue

    exchange: Exchange | None = None
    body: bytes = b""  # less its content encoding
    media_type: str = ""
    findings: Findings | None = None
