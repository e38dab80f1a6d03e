"""The Scrapy settings that put our components in place of the stock ones."""

import os
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webcrawl.options import REQUEST_HEADERS

_OURS = "webcrawl.components"
_STOCK = "scrapy.downloadermiddlewares"
_HANDLER = f"{_OURS}.downloader.CurlHandler"

# Both listen on a port and run code. By the setting that switches each on:
_CONSOLES = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}
SAFETY = dict.fromkeys(_CONSOLES, False)
REPLACEMENTS = {
    "SCHEDULER": f"{_OURS}.scheduler.Scheduler",
    "DUPEFILTER_CLASS": f"{_OURS}.dupefilter.DupeFilter",
    "DOWNLOADER": f"{_OURS}.downloader.Downloader",
}
_SETTINGS = {
    **SAFETY,
    **REPLACEMENTS,
    "CONCURRENT_ITEMS": 1,  # each more costs a task per response
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 100_000_000,  # one large sitemap must not stall every host
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOGSTATS_INTERVAL": 0,
    "FEED_EXPORT_ENCODING": "utf-8",
    "DEFAULT_REQUEST_HEADERS": REQUEST_HEADERS,
}
# These go into the base tables, so they stay when a user sets a table of their own.
_COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS_BASE": dict.fromkeys(("data", "file", "s3"))
    | dict.fromkeys(("http", "https", "ftp"), _HANDLER),
    "DOWNLOADER_MIDDLEWARES_BASE": {
        f"{_OURS}.middlewares.revalidation.ConditionalRequestMiddleware": 10,
        f"{_OURS}.middlewares.robots.RobotsMiddleware": 100,
        # A response passes these from the last to the first.
        f"{_OURS}.middlewares.retry.RetryMiddleware": 550,
        f"{_OURS}.middlewares.decoding.DecodingMiddleware": 551,
        f"{_OURS}.middlewares.redirect.RedirectMiddleware": 552,
        f"{_OURS}.middlewares.revalidation.RevalidationMiddleware": 553,
        f"{_OURS}.middlewares.judging.JudgingMiddleware": 554,
        f"{_OURS}.middlewares.politeness.PolitenessMiddleware": 950,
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
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
    },
    "ITEM_PIPELINES_BASE": {f"{_OURS}.pipelines.ArchivePipeline": 1000},
    "EXTENSIONS_BASE": {
        f"{_OURS}.upload.Upload": 0,
        f"{_OURS}.redis_lists.start_urls.StartUrls": 0,
    },
}


def install_components(settings: BaseSettings, *, has_start_requests: bool = False) -> None:
    """At the priority of an add-on, so that a project's settings and `-s` both win."""
    settings.setdict(_SETTINGS, priority="addon")
    # Scrapy would import a console, and with it aiohttp, only to find it switched off.
    unused = [path for switch, path in _CONSOLES.items() if not settings.getbool(switch)]
    settings["EXTENSIONS_BASE"].update(dict.fromkeys(unused), priority="addon")
    if not has_start_requests:  # it marks them, and costs each response a little
        start = {"scrapy.spidermiddlewares.start.StartSpiderMiddleware": None}
        settings["SPIDER_MIDDLEWARES_BASE"].update(start, priority="addon")
    for table, components in _COMPONENTS.items():
        settings[table].update(components, priority="addon")
        # `scrapy crawl` merges its settings in once more, replacing any table of equal priority.
        settings.set(table, settings[table], priority=(settings.getpriority(table) or 0) + 1)


def is_given(settings: BaseSettings, name: str) -> bool:
    """By the project, the spider or the command line, as against a default or an add-on."""
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["project"]


def is_checking() -> bool:
    """Whether this is `scrapy check`, which must touch no state."""
    return "SCRAPY_CHECK" in os.environ
