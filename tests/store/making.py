"""Short ways to make records, and to see all that a store holds."""

from msgspec.structs import replace

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import PRIORITIES, UrlRecord, WorkerRecord, WorkerReport
from webcrawl.policy.urls import site_of, url_key
from webcrawl.store.protocol import Batch, Refill

ALL = range(PRIORITIES)
START = 1_800_000_000.123456
FOREVER = float("inf")


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now


def link(address, reason=Reason.LINK, **fields):
    url = f"https://{address}"
    return UrlRecord(url, address.partition("/")[0], url_key(url), reason, **fields)


def refused(address, reason, **fields):
    return link(address, reason, state=State.REFUSED, **fields)


def done(record):
    return replace(record, state=State.DONE, reason=Reason.SAVED)


def waiting(record, due):
    return replace(record, state=State.WAITING, reason=Reason.TIMEOUT, due=due)


def add(store, *links):
    records = [link(given) if isinstance(given, str) else given for given in links]
    store.commit(None, Batch(links=records))
    return records


def join(store, *workers, lease=60):
    for worker in workers:
        store.join(WorkerRecord(worker, store.now() + lease, WorkerReport()))


def lease(store, worker, priorities=ALL, limit=10_000, until=None):
    hosts = store.lease_hosts(worker, priorities, limit, until or store.now())
    return [host.name for host in hosts]


def take(store, worker, host, size=100, priorities=ALL):
    return store.take_urls(worker, [Refill(host, size, priorities)], store.now())


def addresses(records):
    return [record.url.removeprefix("https://") for record in records]


def stored(store, record):
    return store.find_urls([record.id])[record.id]


def by_name(hosts):
    return sorted(hosts, key=lambda host: host.name)


def contents(store, hosts):
    return {
        "files": store.files(),
        "counts": store.counts(),
        "next_due": [store.next_due([priority]) for priority in ALL],
        "urls": sorted(store.urls(), key=lambda record: record.id),
        "hosts": [store.find_host(host) for host in hosts],
        "parked": by_name(store.parked_hosts()),
        "failing": {why: by_name(store.failing_hosts(why)) for why in store.counts().failing},
        "first_seeds": sorted(seed.host for seed in store.first_seeds()),
        "by_host": {
            host.name: (host, counts) for host, counts in store.hosts_of(set(map(site_of, hosts)))
        },
        "workers": store.workers(),
    }
