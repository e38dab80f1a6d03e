"""Opens the store, which holds a crawl's durable state: SQLite in `out`, or a shared Redis."""

import logging
import os
import secrets
from pathlib import Path

import msgspec

from webcrawl.model import CrawlError
from webcrawl.options import Options
from webcrawl.store.address import RedisAddress
from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Store
from webcrawl.store.sqlite import SqliteStore
from webcrawl.store.sqlite.database import require_sqlite

logger = logging.getLogger(__name__)


class _Remembered(msgspec.Struct):
    """The Redis store that an `out` folder belongs to, as noted in its store.json."""

    url: str  # without its password
    crawl_id: str


def state_folder(out: str | Path) -> Path:
    return Path(out) / "state"


def redis_address(options: Options) -> RedisAddress | None:
    """The store that was given, or else the one that `out` remembers. None means SQLite."""
    if options.store:
        return RedisAddress.parse(options.store)
    remembered = _recall(options)
    return RedisAddress.parse(remembered.url) if remembered else None


def find_store(options: Options) -> Store | None:
    """The crawl's store if it has one. Nothing is created."""
    if address := redis_address(options):
        return _find_on_redis(options, address)
    require_sqlite()
    return SqliteStore(_sqlite_path(options)) if _sqlite_path(options).exists() else None


def create_store(options: Options) -> Store:
    """The crawl's store, made if need be."""
    address = redis_address(options)
    if address is None:
        require_sqlite()
        return SqliteStore(_sqlite_path(options))
    from webcrawl.store.redis import RedisStore  # slow to import
    from webcrawl.store.redis.risks import risks

    if found := _find_on_redis(options, address):  # only to refuse another crawl's store
        found.close()
    store = RedisStore.create(address)
    try:
        _remember(options, _Remembered(str(address), store.crawl_id))
        for risk in risks(store.servers):
            logger.warning("%s", risk)
    except BaseException:
        store.close()
        raise
    return store


def _find_on_redis(options: Options, address: RedisAddress) -> Store | None:
    """A folder's files belong to one crawl. Its id decides, since a server may move."""
    from webcrawl.store.redis import RedisStore

    if _sqlite_path(options).exists():
        raise CrawlError(
            f"{options.out} holds a crawl on SQLite: leave store out, or give another out"
        )
    remembered, store = _recall(options), RedisStore.find(address)
    if remembered is None or (store and store.crawl_id == remembered.crawl_id):
        return store
    if store:
        store.close()
    if remembered.url != str(address):
        raise CrawlError(
            f"{options.out} belongs to the crawl at {remembered.url}, not {address}: "
            "give that store, or another out"
        )
    raise CrawlError(
        f"the crawl in {options.out} is gone from {address}: restore the server's data, "
        "or start afresh with another out"
    )


def _sqlite_path(options: Options) -> Path:
    return state_folder(options.out) / "crawl.sqlite"


def _note_path(options: Options) -> Path:
    return state_folder(options.out) / "store.json"


def _recall(options: Options) -> _Remembered | None:
    path = _note_path(options)
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Remembered)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise CrawlError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, msgspec.DecodeError):
        raise CrawlError(f"{path} is damaged: remove it and give store again") from None


def _remember(options: Options, remembered: _Remembered) -> None:
    if _recall(options) == remembered:
        return
    path = _note_path(options)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.new")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w") as file:
            print(as_json(remembered), file=file, flush=True)
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise CrawlError(f"cannot write {path}: {error.strerror}") from error
