"""Looking at the workers of a crawl, and a web for them to share."""

from pathlib import Path

from tests.support.graphs import tree
from webcrawl.model import CrawlError
from webcrawl.store.protocol import StoreUnavailable


def workers_of(output):
    """What each worker last said about itself: `pid`, `hosts` and so on."""
    try:
        store = output.open().store
        try:
            return [worker.report for worker in store.workers()]
        finally:
            store.close()
    except (CrawlError, StoreUnavailable):  # not there yet
        return []


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def linked_hosts(web, hosts, pages=None, **reply):
    """Trees whose pages also link into one another. Returns the roots, and all the URLs."""
    sites = [web.site() for _ in range(hosts)]
    urls = []
    for place, site in enumerate(sites):

        def elsewhere(number, place=place):
            return [sites[(place + number + 1) % hosts].url(f"/p/{number}")]

        urls += tree(site, pages, extra_links=elsewhere, **reply)
    return [site.url("/p/0") for site in sites], urls
