import pytest

from tests.operate.support import Operator
from tests.support.redis import run_redis


@pytest.fixture(scope="module", params=["sqlite", "redis"])
def new_store(request, tmp_path_factory):
    """Gives the `store` option of a new crawl, on each kind of store."""
    if request.param == "sqlite":
        yield lambda name: None
        return
    with run_redis(tmp_path_factory.mktemp("redis")) as server:
        yield lambda name: f"{server.url}?crawl={name}&partitions=4"


@pytest.fixture
def store(new_store, tmp_path):
    return new_store(tmp_path.name)


@pytest.fixture
def operator(crawl):
    return Operator(crawl)
