"""One server of each kind for all these tests. Each test has a crawl of its own on it."""

import itertools
from contextlib import ExitStack

import pytest

from tests.store.making import Clock
from tests.support.redis import run_cluster, run_kvrocks, run_redis
from webcrawl.store.address import PASSWORD_VARIABLE, RedisAddress
from webcrawl.store.redis import RedisStore
from webcrawl.store.sqlite import SqliteStore

_crawl_numbers = itertools.count()


@pytest.fixture(autouse=True)
def _no_password(monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with run_redis(tmp_path_factory.mktemp("redis"), appendonly="no") as server:
        yield server


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with run_cluster(tmp_path_factory.mktemp("cluster"), appendonly="no") as cluster:
        yield cluster


@pytest.fixture(scope="session")
def shared_kvrocks(tmp_path_factory):
    with run_kvrocks(tmp_path_factory.mktemp("kvrocks"), sync=False) as server:
        yield server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["sqlite", "redis", "cluster", "kvrocks"])
def flavour(request):
    return request.param


@pytest.fixture
def new_url(request):
    """The URL of a crawl that does not exist yet."""

    def new_url(flavour, partitions=None):
        url = f"{request.getfixturevalue(f'shared_{flavour}').url}?crawl=c{next(_crawl_numbers)}"
        return f"{url}&partitions={partitions}" if partitions else url

    return new_url


@pytest.fixture
def connect(flavour, new_url, tmp_path, clock):
    """Opens one more connection to this test's store."""
    url = flavour != "sqlite" and new_url(flavour, 3 if flavour == "kvrocks" else None)
    with ExitStack() as stack:

        def connect():
            if url:
                store = RedisStore.create(RedisAddress.parse(url), clock)
            else:
                store = SqliteStore(tmp_path / "crawl.sqlite", clock)
            stack.callback(store.close)
            return store

        yield connect


@pytest.fixture
def store(connect):
    return connect()
