"""A crawl's options, from Scrapy's settings and the spider's arguments."""

from collections.abc import Mapping
from typing import Any

from scrapy.settings import BaseSettings

from webcrawl.archive.bucket import require_boto3
from webcrawl.components.configuration import is_given
from webcrawl.components.redis_lists.settings import refuse_its_scheduler, store_url
from webcrawl.crawl.crawl import Crawl, check
from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS, Options, as_written, suggestion
from webcrawl.store.address import RedisAddress
from webcrawl.threaded.folder import refuse_crawlers_folder

_SETTLED = "_settled"  # a spider argument: the settings' options are already in force
_PREFIX = "WEBCRAWL_"
# Scrapy's own names for our options.
_HABITS = {
    "DOWNLOAD_DELAY": "delay",
    "USER_AGENT": "user_agent",
    "CONCURRENT_REQUESTS": "concurrency",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "host_connections",
    "DOWNLOAD_TIMEOUT": "timeout",
}


def given_options(settings: BaseSettings, arguments: Mapping[str, Any]) -> dict[str, str]:
    """An argument wins over our setting, and that over Scrapy's."""
    given = {} if is_settled(arguments) else _options_in(settings)
    given |= {name: value for name, value in arguments.items() if not name.startswith("_")}
    if "workers" in given:
        raise CrawlError(
            "workers is for `webcrawl crawl --workers N`; under Scrapy, run the same crawl "
            "once for each worker"
        )
    return {name: as_written(value) for name, value in given.items()}


def checked_options(settings: BaseSettings, arguments: Mapping[str, Any]) -> dict[str, str]:
    """Raise CrawlError for whatever would keep the crawl from starting, and change nothing."""
    refuse_its_scheduler(settings)
    if url := store_url(settings):
        RedisAddress.parse(url)  # the lists use it even when `store` names another
    given = given_options(settings, arguments)
    refuse_crawlers_folder(Options.parse(given))
    if check(given).upload:
        require_boto3()
    return given


def for_restart(given: Mapping[str, str]) -> dict[str, str]:
    """The spider's arguments once the store has the rest, so that no `webcrawl set` is undone."""
    local = (name for name, row in DEFINITIONS.items() if not row.remembered)
    return settled({name: given[name] for name in local if name in given})


def settled(checked: Mapping[str, str]) -> dict[str, str]:
    """The spider's arguments, from the result of `checked_options`."""
    return {**checked, _SETTLED: "yes"}


def is_settled(arguments: Mapping[str, Any]) -> bool:
    """Whether the command has checked them, which for a large seed file takes long."""
    return _SETTLED in arguments


def open_crawl(
    given: Mapping[str, str], *, needs_seeds: bool, is_checked: bool = False, is_addon: bool = False
) -> Crawl:
    """A script or another project gets here without passing `checked_options`."""
    refuse_crawlers_folder(Options.parse(given))
    return Crawl.open(given, needs_seeds=needs_seeds, is_checked=is_checked, is_addon=is_addon)


def _options_in(settings: BaseSettings) -> dict[str, Any]:
    given = {"store": url} if (url := store_url(settings)) else {}
    for setting, name in _HABITS.items():
        if is_given(settings, setting):
            given[name] = settings[setting]
    for setting in map(str, settings):
        if setting.startswith(_PREFIX):
            name = setting.removeprefix(_PREFIX).lower()
            if name not in DEFINITIONS and name != "workers":
                raise CrawlError(f"unknown setting {setting}{suggestion(name)}")
            given[name] = settings[setting]
    return given
