"""The migration of a Redis store of format 1, cut off at each of its calls and run again.

The frozen store has three partitions and six hosts. Its worker `cut` committed each host's page
/1. It died in the commit of each /2, with the journal entry written and one step applied. A second
worker, `idle`, holds a claim.
"""

import itertools
import json
from contextlib import closing
from pathlib import Path

import pytest

from tests.store.making import START, Clock, addresses, contents, join, lease, take
from tests.support.redis import kvrocks, redis_cluster, redis_server
from webcrawl.model.reasons import Reason, State
from webcrawl.store.address import RedisAddress
from webcrawl.store.protocol import Want
from webcrawl.store.redis import RedisStore
from webcrawl.store.redis.servers import Servers

__all__ = ["kvrocks", "redis_cluster", "redis_server"]

HOSTS = [f"h{number}.test" for number in range(6)]
LINES = (Path(__file__).parent / "1/redis-cut-keys.jsonl").read_text().splitlines()


class Killed(BaseException):
    pass


def load(server):
    with server.client() as client:
        client.flushall()
        for line in LINES:
            command, key, *rest = (word.encode("latin-1") for word in json.loads(line))
            client.execute_command(command.decode(), key, *rest)


def open_store(server):
    return closing(RedisStore.find(RedisAddress.parse(f"{server.url}?crawl=cut"), Clock()))


def is_killed_at(call, server, monkeypatch):
    """Of the round trip that is cut, only the first command arrives."""
    run, calls = Servers.run, itertools.count()

    def run_or_die(self, commands):
        if next(calls) < call:
            return run(self, commands)
        run(self, commands[:1])
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(Servers, "run", run_or_die)
        try:
            with open_store(server):
                return False
        except Killed:
            return True


def assert_whole(store):
    counts = store.counts()
    assert counts.urls == {(State.DONE, Reason.SAVED): 12, (State.QUEUED, Reason.LINK): 18}
    assert counts.stats == {"pages": 12}
    assert store.prefixes(["prefix 1", "prefix 2"]) == {"prefix 1": 1, "prefix 2": 2}
    assert [(file.length, file.records) for file in store.files("cut")] == [(200, 2)]
    assert store.workers() == []

    join(store, "new")
    assert store.reserve("new", {"pages": Want(99, 20)})["pages"].amount == 8
    assert store.claim("new", [[77, 78]]) == [[]]
    for page, host in itertools.product((1, 2), range(6)):
        prints = [[(1000 * page + 100 * host + k) * (-1) ** k] for k in range(30)]
        assert store.claim("new", prints) == [[f"card {page} {host}"]] * 30
    assert sorted(lease(store, "new", until=START)) == HOSTS
    for host in HOSTS:
        left = sorted(addresses(take(store, "new", host)))
        assert left == [f"{host}/3", f"{host}/from1", f"{host}/from2"]


@pytest.mark.parametrize(
    "kind",
    [
        "redis_server",
        pytest.param("redis_cluster", marks=pytest.mark.slow),
        pytest.param("kvrocks", marks=pytest.mark.slow),
    ],
)
def test_a_migration_that_is_killed_anywhere_ends_as_one_that_is_not(kind, request, monkeypatch):
    server = request.getfixturevalue(kind)
    load(server)
    with open_store(server) as store:
        expected = contents(store, HOSTS)
        assert_whole(store)

    for call in itertools.count():
        load(server)
        if not is_killed_at(call, server, monkeypatch):
            break
        is_killed_at(call // 2, server, monkeypatch)  # and once more
        with open_store(server) as store:
            assert contents(store, HOSTS) == expected, call
            assert_whole(store)
    assert call > 20
