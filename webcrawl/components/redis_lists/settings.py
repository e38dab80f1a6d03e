"""scrapy-redis's `REDIS_*` settings, as the URL of a store."""

from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from scrapy.settings import BaseSettings

from webcrawl.model import CrawlError

_TLS_PARAMETERS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


def store_url(settings: BaseSettings) -> str | None:
    """The server that the settings name. As in scrapy-redis, what the URL says wins."""
    try:
        return _url_of(_parameters(settings))
    except (ValueError, TypeError):  # the message could quote a password
        raise CrawlError(
            "bad REDIS_URL or REDIS_PARAMS: expected redis://host:port and a dictionary"
        ) from None


def refuse_its_scheduler(settings: BaseSettings) -> None:
    for name in ("SCHEDULER", "DUPEFILTER_CLASS"):
        if "scrapy_redis." in str(settings[name]):
            raise CrawlError(f"remove the setting {name}: webcrawl shares its own through Redis")


def _parameters(settings: BaseSettings) -> dict[str, Any]:
    parameters = settings.getdict("REDIS_PARAMS")
    for name in ("url", "host", "port", "db"):
        if value := settings.get(f"REDIS_{name.upper()}"):
            parameters[name] = value
    return parameters


def _url_of(given: dict[str, Any]) -> str | None:
    if not any(given.get(name) for name in ("url", "host", "port")):
        return None
    host = str(given.get("host") or "localhost")
    address = f"{f'[{host}]' if ':' in host else host}:{given.get('port') or 6379}"
    url = urlsplit(given.get("url") or f"{'rediss' if given.get('ssl') else 'redis'}://{address}")
    if given.get("password") and "@" not in url.netloc:
        login = (quote(given.get(name) or "", safe="") for name in ("username", "password"))
        url = url._replace(netloc=f"{':'.join(login)}@{url.netloc}")
    if given.get("db") and not url.path.strip("/"):
        url = url._replace(path=f"/{given['db']}")
    if tls := {name: given[name] for name in _TLS_PARAMETERS if given.get(name)}:
        url = url._replace(query=urlencode(tls | dict(parse_qsl(url.query))))
    return url.geturl()
