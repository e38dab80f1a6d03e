"""Scrapy's settings for a crawl, and the options that Scrapy's settings and arguments give."""

from collections.abc import Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webcrawl.archive.bucket import require_boto3
from webcrawl.components.redis_settings import refuse_its_scheduler, store_url
from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS, Options, as_written, suggestion
from webcrawl.store.address import RedisAddress
from webcrawl.threaded.folder import refuse_crawlers_folder
from webcrawl.worker.crawl import Crawl, check

SETTLED = "_settled"  # a spider argument: the settings' options are already in force
_PREFIX = "WEBCRAWL_"
_OURS = "webcrawl.components"
_STOCK = "scrapy.downloadermiddlewares"
_HANDLER = f"{_OURS}.downloader.CurlHandler"

# Both listen on a port and run code. By the setting that switches each on:
_CONSOLES = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}
SAFETY = dict.fromkeys(_CONSOLES, False)
_SETTINGS = SAFETY | {
    "SCHEDULER": f"{_OURS}.scheduler.Scheduler",
    "DUPEFILTER_CLASS": f"{_OURS}.dupefilter.DupeFilter",
    "DOWNLOADER": f"{_OURS}.downloader.Downloader",
    "CONCURRENT_ITEMS": 1,  # each more costs a task per response
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 100_000_000,  # one large sitemap must not stall every host
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOGSTATS_INTERVAL": 0,
    "FEED_EXPORT_ENCODING": "utf-8",
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
        "Accept-Encoding": "gzip, deflate, br, zstd",
    },
}
# These go into the base tables, so they stay when a user sets a table of their own.
_COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS_BASE": dict.fromkeys(("data", "file", "s3"))
    | dict.fromkeys(("http", "https", "ftp"), _HANDLER),
    "DOWNLOADER_MIDDLEWARES_BASE": {
        f"{_OURS}.robots.RobotsMiddleware": 100,
        f"{_OURS}.retry.RetryMiddleware": 550,
        f"{_STOCK}.offsite.OffsiteMiddleware": None,
        f"{_STOCK}.robotstxt.RobotsTxtMiddleware": None,
        f"{_STOCK}.httpauth.HttpAuthMiddleware": None,
        f"{_STOCK}.downloadtimeout.DownloadTimeoutMiddleware": None,
        f"{_STOCK}.useragent.UserAgentMiddleware": None,
        f"{_STOCK}.retry.RetryMiddleware": None,
        f"{_STOCK}.redirect.MetaRefreshMiddleware": None,
        f"{_STOCK}.httpcompression.HttpCompressionMiddleware": None,
        f"{_STOCK}.redirect.RedirectMiddleware": None,
        f"{_STOCK}.cookies.CookiesMiddleware": None,
    },
    "SPIDER_MIDDLEWARES_BASE": {
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        f"{_OURS}.lineage.LineageMiddleware": 1000,
    },
    "ITEM_PIPELINES_BASE": {f"{_OURS}.pipelines.ArchivePipeline": 1000},
    "EXTENSIONS_BASE": {f"{_OURS}.upload.Upload": 0, f"{_OURS}.start_urls.StartUrls": 0},
}
# Scrapy's own names for our options.
_HABITS = {
    "DOWNLOAD_DELAY": "delay",
    "USER_AGENT": "user_agent",
    "CONCURRENT_REQUESTS": "concurrency",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "host_connections",
    "DOWNLOAD_TIMEOUT": "timeout",
}


def install_components(settings: BaseSettings) -> None:
    """At the priority of an add-on, so that a project's settings and `-s` both win."""
    settings.setdict(_SETTINGS, priority="addon")
    # Scrapy would import a console, and with it aiohttp, only to find it switched off.
    unused = [path for switch, path in _CONSOLES.items() if not settings.getbool(switch)]
    settings["EXTENSIONS_BASE"].update(dict.fromkeys(unused), priority="addon")
    for table, components in _COMPONENTS.items():
        settings[table].update(components, priority="addon")
        # `scrapy crawl` merges its settings in once more, replacing any table of equal priority.
        settings.set(table, settings[table], priority=(settings.getpriority(table) or 0) + 1)


def given_options(settings: BaseSettings, arguments: Mapping[str, Any]) -> dict[str, str]:
    """An argument wins over our setting, and that over Scrapy's."""
    given = {} if SETTLED in arguments else _options_in(settings)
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


def open_crawl(given: Mapping[str, str], *, needs_seeds: bool = True) -> Crawl:
    """A script or another project gets here without passing `checked_options`."""
    refuse_crawlers_folder(Options.parse(given))
    return Crawl.open(given, needs_seeds=needs_seeds)


def _options_in(settings: BaseSettings) -> dict[str, Any]:
    given = {"store": url} if (url := store_url(settings)) else {}
    for setting, name in _HABITS.items():
        if (settings.getpriority(setting) or 0) >= SETTINGS_PRIORITIES["project"]:
            given[name] = settings[setting]
    for setting in map(str, settings):
        if setting.startswith(_PREFIX):
            name = setting.removeprefix(_PREFIX).lower()
            if name not in DEFINITIONS and name != "workers":
                raise CrawlError(f"unknown setting {setting}{suggestion(name)}")
            given[name] = settings[setting]
    return given
