"""Imported once by the process that the crawls of the tests are forked from."""

import gc
from importlib import import_module
from pkgutil import walk_packages

from scrapy.settings import default_settings

from webcrawl.policy.urls import site_of

_STOCK_TABLES = ("EXTENSIONS_BASE", "DOWNLOADER_MIDDLEWARES_BASE", "FEED_STORAGES_BASE")

for name in ("scrapy.core.engine", "twisted.internet.asyncioreactor", "tests.support.crawls"):
    import_module(name)
for table in _STOCK_TABLES:
    stock = getattr(default_settings, table)
    for path in stock.values() if table.startswith("FEED") else stock:
        import_module(path.rpartition(".")[0])
for package in ("components", "spiders", "store", "operate"):
    for module in walk_packages(
        import_module(f"webcrawl.{package}").__path__, f"webcrawl.{package}."
    ):
        import_module(module.name)
for name in ("uvloop", "webcrawl.cli.main", "webcrawl.cli.process", "webcrawl.seeds.reader"):
    import_module(name)

site_of("example.org")  # reads the suffix list
gc.freeze()
