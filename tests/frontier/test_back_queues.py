import random

import pytest

from webcrawl.frontier.back_queues import BackQueue, BackQueues
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord


def queue_in(queues, name, next_at=0.0, due=None):
    queue = BackQueue(name, next_at)
    queue.urls.append(UrlRecord(f"http://{name}/", name, 0, Reason.LINK, due=due))
    queues.add(queue)
    queues.schedule(queue)
    return queue


def drain(queues, now):
    return [queue.name for queue in iter(lambda: queues.pop_due(now), None)]


@pytest.mark.parametrize(
    ("due", "in_flight", "connections", "ready_at"),
    [(None, 0, 1, 5), (3, 0, 1, 5), (9, 0, 1, 9), (None, 1, 1, None), (None, 1, 2, 5)],
)
def test_a_queue_is_ready_when_its_host_its_url_and_a_connection_are(
    due, in_flight, connections, ready_at
):
    queue = queue_in(BackQueues(), "a", 5, due)
    queue.in_flight, queue.connections = in_flight, connections
    assert queue.ready_at() == ready_at


def test_queues_come_out_by_time_then_by_arrival_and_never_early():
    queues = BackQueues()
    for name, next_at in [("late", 9), ("b", 2), ("a", 2), ("first", 1)]:
        queue_in(queues, name, next_at)
    assert drain(queues, 2) == ["first", "b", "a"]
    assert queues.next_due() == 9


def test_a_queue_scheduled_many_times_comes_out_once_and_the_heap_stays_small():
    queues = BackQueues()
    queue = queue_in(queues, "a")
    for _ in range(1000):
        queues.schedule(queue)
    assert len(queues._heap) < 100
    assert drain(queues, 0) == ["a"]


def test_a_queue_that_moves_to_another_heap_leaves_the_first():
    old, new = BackQueues(), BackQueues()
    queue = queue_in(old, "a")
    old.remove(queue)
    new.add(queue)
    new.schedule(queue)
    assert (drain(old, 0), drain(new, 0)) == ([], ["a"])


@pytest.mark.parametrize("seed", range(10))
def test_the_heap_agrees_with_a_scan(seed):
    chance, queues, waiting = random.Random(seed), BackQueues(), {}
    for step in range(500):
        known = list(queues.table.values())
        action = chance.choice(["add", "add", "move", "put off", "remove", "pop"])
        if action == "add" or not known:
            waiting[str(step)] = queue_in(queues, str(step), chance.uniform(0, 100))
            continue
        queue = chance.choice(known)
        if action == "move":
            queue.next_at = chance.uniform(0, 100)
            queues.schedule(queue)
            waiting[queue.name] = queue
        elif action == "put off":  # needs no scheduling
            queue.next_at += chance.uniform(0, 30)
        elif action == "remove":
            queues.remove(queue)
            waiting.pop(queue.name, None)
        else:
            now = chance.uniform(0, 100)
            first = min(waiting.values(), key=BackQueue.ready_at, default=None)
            is_due = first and first.next_at <= now
            assert queues.pop_due(now) is (waiting.pop(first.name) if is_due else None)
        assert queues.next_due() == min((q.next_at for q in waiting.values()), default=None)
