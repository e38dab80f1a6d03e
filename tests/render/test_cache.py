import asyncio

import pytest

from webcrawl.render.cache import Cache
from webcrawl.render.messages import Answer, Ask

CODE = Ask("http://site.test/app.js", "GET", {}, b"", is_code=True)
DATA = CODE._replace(is_code=False)


class Server:
    def __init__(self, status=200, headers=(), size=10):
        self.answer = Answer(status, list(headers), b"x" * size)
        self.asked = []

    async def __call__(self, ask):
        self.asked.append(ask.url)
        await asyncio.sleep(0)
        return self.answer


@pytest.mark.parametrize(
    ("first", "second", "headers", "fetches"),
    [
        (CODE, CODE._replace(headers={"cookie": "a=1"}), [("cache-control", "no-store")], 1),
        (DATA, DATA._replace(headers={"referer": "http://site.test/b"}), [], 1),
        (DATA, DATA._replace(headers={"x-page": "2"}), [], 2),
        (DATA, DATA, [("cache-control", "no-store")], 2),
        (DATA, DATA, [("vary", "Referer")], 2),
        (DATA._replace(method="POST"), DATA._replace(method="POST"), [], 2),
    ],
)
def test_pages_that_ask_at_once_share_what_may_be_shared(first, second, headers, fetches):
    server = Server(headers=headers)

    async def ask():
        cache = Cache(server)
        return await asyncio.gather(cache.fetch(first), cache.fetch(second))

    assert asyncio.run(ask()) == [server.answer] * 2
    assert len(server.asked) == fetches


def test_the_least_recently_used_makes_room():
    server = Server(size=100_000)
    cache = Cache(server, max_bytes=250_000)
    for url in "abacab":
        asyncio.run(cache.fetch(CODE._replace(url=url)))
    assert server.asked == list("abcb")


@pytest.mark.parametrize(("status", "fetches"), [(200, 1), (503, 2), (0, 2)])
def test_a_failure_is_soon_forgotten(status, fetches):
    server, now = Server(status), [0]
    cache = Cache(server, clock=lambda: now[0])
    for now[0] in (0, 1, 60):
        asyncio.run(cache.fetch(CODE))
    assert len(server.asked) == fetches


def test_a_fetch_outlives_the_page_that_began_it():
    server = Server()

    async def ask():
        cache = Cache(server)
        first = asyncio.create_task(cache.fetch(CODE))
        await asyncio.sleep(0)
        first.cancel()
        return await cache.fetch(CODE)

    assert asyncio.run(ask()) == server.answer
    assert len(server.asked) == 1
