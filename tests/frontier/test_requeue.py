"""A worker's scans of the store must let other work run between short steps."""

import asyncio
from contextlib import closing

import pytest

from tests.store.making import link
from tests.support.redis import redis_server
from webcrawl.crawl.crawl import RUN_STARTED, Crawl
from webcrawl.crawl.tasks import BackgroundTasks
from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.requeue import Requeuer
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord
from webcrawl.store.protocol import Batch

__all__ = ["redis_server"]


def turns_of_the_loop(crawl, die_after=None):
    """How often other tasks got to run while a new run queued what was parked."""

    async def start_a_run():
        errors, turns = [], 0
        transaction, tasks = Transaction(crawl, ""), BackgroundTasks(errors.append)
        Requeuer(transaction, tasks, FrontQueues(crawl, {})).start_scans()
        while tasks and turns != die_after:
            await asyncio.sleep(0)
            transaction.commit(seal_at=1)
            turns += 1
        assert errors == []
        return turns

    return asyncio.run(start_a_run())


@pytest.fixture
def opened(tmp_path, request):
    store = request.param == "redis" and {"store": request.getfixturevalue("redis_server").url}
    crawl = Crawl.open({"out": str(tmp_path), "scope": "web"} | (store or {}), needs_seeds=False)
    crawl.set_values({RUN_STARTED: "1"})
    with closing(crawl.store):
        yield crawl


@pytest.mark.parametrize("opened", ["redis"], indirect=True)
def test_one_parked_url_among_many_is_found_in_steps(opened):
    done = [link(f"a.org/{n}", Reason.SAVED, state=State.DONE) for n in range(30_000)]
    parked = link("a.org/parked", Reason.NEEDS_LOGIN, state=State.PARKED)
    opened.store.commit(None, Batch(links=[*done, parked]))

    assert turns_of_the_loop(opened) >= 30_000 / 3000
    assert opened.store.find_urls([parked.id])[parked.id].state is State.QUEUED


@pytest.mark.parametrize("opened", ["sqlite", "redis"], indirect=True)
def test_many_parked_hosts_are_freed_in_steps_that_the_next_worker_finishes(opened):
    hosts = [HostRecord(f"h{n}.org", parked=Reason.NO_SUCH_HOST) for n in range(14_000)]
    opened.store.commit(None, Batch(hosts=hosts))

    turns_of_the_loop(opened, die_after=1)
    assert 0 < opened.store.counts().parked_hosts[Reason.NO_SUCH_HOST] < 14_000

    assert turns_of_the_loop(opened) >= 10_000 / 2000
    assert opened.store.counts().parked_hosts == {}
