"""Named points at which a test can plant a fault, such as a crash. A real crawl plants none."""

from collections.abc import Callable
from enum import Enum, auto


class Hook(Enum):
    """The product calls `reach` as it passes the point, which runs whatever a test planted."""

    ROUND = auto()  # a worker is about to commit and refill
    SEED_ENQUEUED = auto()
    READING = auto()  # a response has reached the spider; given the worker
    EXTRACTING = auto()  # in whichever process extracts; given the body
    CLAIMED = auto()  # a page holds the claims on its fingerprints; given its URL
    RULE_DROPPED = auto()  # that is committed, and its URLs are yet to be queued
    CAPTURE_ADDED = auto()
    DOCUMENT_ADDED = auto()
    FILE_WRITTEN = auto()
    BEFORE_COMMIT = auto()  # these three are in the SQLite store
    MID_COMMIT = auto()
    AFTER_COMMIT = auto()  # given the batch
    INDEX_SORTED = auto()
    INDEX_RENAMED = auto()
    FILE_SEALED = auto()
    FILE_CUT = auto()  # back to its committed length, after a crash
    SALVAGE_COMMIT = auto()  # `verify --repair` is about to commit one step

    def __init__(self, _number: int) -> None:
        self.planted: Callable[..., object] | None = None

    def reach(self, *context: object) -> None:
        if self.planted:
            self.planted(*context)
