"""A polite, crash-safe web crawler that leaves a WARC archive and clean text."""

from importlib import import_module

__version__ = "0.1.0"

# The public names. Each is imported at its first use, so that nobody pays for Scrapy or libcurl
# unasked. Type checkers read them from __init__.pyi.
_MODULES = {
    "Addon": "components.addon",
    "CrawlError": "model",
    "Crawler": "threaded.crawler",
    "FinalFailure": "threaded.failures",
    "HttpFetch": "threaded.http",
    "Outcome": "threaded.pages",
    "Redirect": "threaded.failures",
    "RetryAfter": "threaded.failures",
    "get": "operate.lookup",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
