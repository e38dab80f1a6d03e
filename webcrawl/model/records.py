"""What the store keeps. `facts` are JSON that the store carries and never reads."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from webcrawl.model.reasons import Reason, State

PRIORITIES = 8  # front queues; 0 is served most
UrlId = tuple[str, int]  # host and key


class Kind(StrEnum):
    PAGE = "page"
    SITEMAP = "sitemap"
    ASSET = "asset"


@dataclass(slots=True)
class UrlRecord:
    url: str  # as it is fetched
    host: str
    key: int  # equal for all spellings of the URL
    reason: Reason
    depth: int = 0
    parent: UrlId | None = None
    kind: Kind = Kind.PAGE
    facts: dict[str, Any] = field(default_factory=dict)
    state: State = State.QUEUED
    priority: int = 0
    seed: bool = False
    attempts: int = 0
    due: float | None = None  # when it is to be taken again

    @property
    def id(self) -> UrlId:
        return self.host, self.key


@dataclass(slots=True)
class HostRecord:
    name: str
    next_at: float = 0.0  # no request before this
    parked: Reason | None = None
    wakes: bool = False  # though parked, it may be leased at `next_at`
    facts: dict[str, Any] = field(default_factory=dict)
    # What each origin's robots.txt says. It is large and seldom changes: None writes nothing.
    rules: dict[str, Any] | None = None
    # The store keeps the rest.
    interrupted_at: float = 0.0  # when it was last taken from a dead worker
    queued: int = 0  # URLs queued or leased
    waiting: int = 0
    holder: str | None = None
    inlinks: int = 0  # from other sites


class FileRecord(NamedTuple):
    name: str  # relative to `out`
    writer: str
    length: int  # committed bytes
    records: int
    sealed: bool
    machine: str = ""  # its writer's host name and folder, as `name:/path`
    uploaded: str = ""  # its URL in the bucket, once it is verified there


class WorkerRecord(NamedTuple):
    name: str
    expires: float
    report: dict[str, Any]  # what it last said about itself
