import asyncio
from ipaddress import ip_network

import pytest
import uvloop

from webcrawl.model.http import FetchFailed
from webcrawl.net.dns import Resolver
from webcrawl.net.fetcher import Fetcher
from webcrawl.net.request import Fetch
from webcrawl.policy.addresses import AddressGuard


class Client:
    """A Fetcher for tests that don't await."""

    def __init__(self, run, resolver, allow, **options):
        self.run = run
        self.resolver = resolver
        guard = AddressGuard([ip_network(network) for network in allow])
        self.fetcher = Fetcher(resolver, guard, **options)

    def get(self, url, **options):
        return self.run(self.fetcher.fetch(Fetch(url, **{"timeout": 10, **options})))

    def failure(self, url, **options):
        with pytest.raises(FetchFailed) as caught:
            self.get(url, **options)
        assert caught.value.detail and caught.value.detail.isprintable()
        return caught.value

    def get_all(self, urls, **options):
        async def together():
            fetches = (self.fetcher.fetch(Fetch(url, **options)) for url in urls)
            return await asyncio.gather(*fetches, return_exceptions=True)

        return self.run(together())


@pytest.fixture
def run(request):
    """Runs coroutines on one loop, and fails the test if a callback on it raised."""
    errors = []
    with asyncio.Runner(loop_factory=getattr(request, "param", uvloop.new_event_loop)) as runner:
        runner.get_loop().set_exception_handler(lambda loop, context: errors.append(context))
        yield runner.run
    assert not errors


@pytest.fixture
def name_server(dns):
    return dns({})


@pytest.fixture
def new_client(run, ca, name_server):
    clients = []

    def new(allow=("127.0.0.0/8",), max_connections=8, ca_file=ca.file):
        resolver = Resolver([name_server.address])
        clients.append(
            Client(run, resolver, allow, max_connections=max_connections, ca_file=ca_file)
        )
        return clients[-1]

    yield new
    for client in clients:
        run(client.fetcher.close())
        client.resolver.close()


@pytest.fixture
def client(new_client):
    return new_client()


@pytest.fixture
def site(web):
    return web.site()
