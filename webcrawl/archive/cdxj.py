"""Makes the lines of the CDXJ index by which replay tools find a URL in a WARC file."""

import re
import time
from urllib.parse import urlsplit

import orjson

from webcrawl.model.http import Exchange

_WWW = re.compile(r"^www\d*\.")


def index_path_name(warc_name: str) -> str:
    return warc_name.removesuffix(".warc.gz") + ".cdxj"


def sort_key(url: str) -> str:
    """The SURT form that replay tools search by: `org,example)/path?a=1`."""
    parts = urlsplit(url.lower())
    host = _WWW.sub("", (parts.hostname or "").rstrip("."))
    port = f":{parts.port}" if parts.port else ""
    query = "?" + "&".join(sorted(parts.query.split("&"))) if parts.query else ""
    return f"{','.join(reversed(host.split('.')))}{port}){parts.path.rstrip('/') or '/'}{query}"


def index_line(
    exchange: Exchange, media_type: str, digest: str, file_name: str, offset: int, length: int
) -> bytes:
    timestamp = time.strftime("%Y%m%d%H%M%S", time.gmtime(exchange.started))
    fields = {
        "url": exchange.url,
        "mime": media_type or "unk",
        "status": str(exchange.status),
        "digest": digest,
        "length": str(length),
        "offset": str(offset),
        "filename": file_name,
    }
    return f"{sort_key(exchange.url)} {timestamp} ".encode() + orjson.dumps(fields) + b"\n"
