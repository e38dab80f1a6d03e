"""A crawl's durable state, behind one small protocol."""

from pathlib import Path

from webcrawl.options import Options
from webcrawl.store.protocol import Store
from webcrawl.store.sqlite import SqliteStore


def state_folder(out: str | Path) -> Path:
    return Path(out) / "state"


def _sqlite_path(options: Options) -> Path:
    return state_folder(options.out) / "crawl.sqlite"


def find_store(options: Options) -> Store | None:
    """The crawl's store if it has one. Nothing is created."""
    return SqliteStore(_sqlite_path(options)) if _sqlite_path(options).exists() else None


def create_store(options: Options) -> Store:
    return SqliteStore(_sqlite_path(options))
