"""What the start of each WARC file says about the crawl that made it."""

from collections.abc import Collection, Iterator
from itertools import islice

from webcrawl.archive.warc import Field
from webcrawl.crawl.crawl import Crawl
from webcrawl.options import as_written
from webcrawl.policy.urls import is_under

_MAX_SEEDS = 1000
_SCOPE_OPTIONS = ("scope", "include", "exclude", "max_depth")


def about_crawl(crawl: Crawl, sites: Collection[str] = ()) -> Iterator[Field]:
    """With `sites`, only the seeds under those domains are named."""
    options = crawl.options
    yield "http-header-user-agent", options.user_agent_header
    seeds = (s for s in crawl.store.urls(seeds_only=True) if not sites or is_under(s.host, sites))
    named = [("seed", seed.url) for seed in islice(seeds, _MAX_SEEDS)]
    for name in _SCOPE_OPTIONS if named else ():  # the add-on has neither seeds nor a scope
        if (value := getattr(options, name)) is not None:
            yield name.replace("_", "-"), as_written(value)
    yield from named
    if next(seeds, None):
        yield "more-seeds", "yes"
