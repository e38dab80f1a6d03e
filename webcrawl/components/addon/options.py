"""Our options for another project's spider, from what its settings mean in Scrapy."""

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from webcrawl.components.crawl_options import given_options

_MANY = 10_000  # for Scrapy's 0, which is no limit
# Scrapy turns these into settings only after it has loaded the add-ons. Each has our option too.
_SPIDER_ATTRIBUTES = {
    "download_delay": ("DOWNLOAD_DELAY", "delay"),
    "max_concurrent_requests": ("CONCURRENT_REQUESTS_PER_DOMAIN", "host_connections"),
}


def options_of(settings: BaseSettings, spider: Spider) -> dict[str, str]:
    """The project decides what to fetch, so our own limits on that are off."""
    retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
    given = {
        "scope": "web",
        "max_depth": "none",
        "max_pages_per_site": "none",
        "allow_traps": ".",
        "delay": str(settings.getfloat("DOWNLOAD_DELAY")),
        "delay_factor": "0",
        "backoff": "0.5",
        "max_attempts": str(retries + 1),
        "concurrency": str(settings.getint("CONCURRENT_REQUESTS")),
        "host_connections": str(settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")),
        "user_agent": settings.get("USER_AGENT") or "Scrapy",
    } | given_options(settings, {})
    for attribute, (setting, name) in _SPIDER_ATTRIBUTES.items():
        is_outranked = (settings.getpriority(setting) or 0) >= SETTINGS_PRIORITIES["spider"]
        is_outranked |= f"WEBCRAWL_{name.upper()}" in settings
        if hasattr(spider, attribute) and not is_outranked:
            given[name] = str(getattr(spider, attribute))
    if user_agent := settings.get("ROBOTSTXT_USER_AGENT") or getattr(spider, "user_agent", None):
        given["user_agent"] = user_agent
    for name in ("concurrency", "host_connections"):
        given[name] = str(_MANY) if given[name] == "0" else given[name]
    return given
