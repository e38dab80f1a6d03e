"""Many named sites on one address."""

from collections import defaultdict

from tests.support.web import Reply, assert_polite, html, prose


def name_of(hit):
    return hit.headers["host"].partition(":")[0]


class Hosting:
    """Each site is a chain of `pages` pages. `reply(hit)` may answer in their place."""

    def __init__(self, web, prefix, sites, pages=1, delay=0.0, reply=lambda hit: None):
        self.site = web.site()
        self.site.fallback = lambda hit: reply(hit) or self._page(hit)
        self.records = {f"{prefix}{number}.test": self.site.host for number in range(sites)}
        self.seeds = [f"http://{name}:{self.site.port}/0" for name in self.records]
        self.log, self.pages, self.delay = self.site.log, pages, delay

    def at_once(self):
        """For each request, how many were under way as it began, itself included."""
        counts, under_way = [], []
        for hit in list(self.log):
            under_way = [h for h in under_way if h.ended is None or h.ended > hit.started] + [hit]
            counts.append(len(under_way))
        return counts

    def under_way(self):
        return sum(hit.ended is None for hit in self.log[-200:])

    def assert_polite(self, delay):
        by_name = defaultdict(list)
        for hit in self.log:
            by_name[name_of(hit)].append(hit)
        for hits in by_name.values():
            assert_polite(hits, delay)

    def _page(self, hit):
        if not hit.path[1:].isdecimal():
            return Reply(status=404, delay=self.delay)
        links = [f"/{int(hit.path[1:]) + 1}"] * (int(hit.path[1:]) + 1 < self.pages)
        return Reply(html(*links, text=prose(name_of(hit) + hit.path)), delay=self.delay)


def seed_file(crawl, dns, *hostings, seeds=None):
    """Returns the crawl's options, with a name server for those sites."""
    seeds = seeds or [seed for hosting in hostings for seed in hosting.seeds]
    (crawl.folder / "seeds.txt").write_text("\n".join(seeds))
    server = dns({name: at for hosting in hostings for name, at in hosting.records.items()})
    return server, {
        "seeds": "seeds.txt",
        "dns_servers": server.address,
        "allow_networks": "127.0.0.0/8",
    }
