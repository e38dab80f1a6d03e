import os

from tests.support.crawls import crawl
from tests.support.servers import ca, dns, ftp, nginx, proxy
from tests.support.web import web

__all__ = ["ca", "crawl", "dns", "ftp", "nginx", "proxy", "web"]

# Tests talk to loopback only, whatever proxy the machine uses.
for name in list(os.environ):
    if name.lower().endswith("_proxy"):
        del os.environ[name]
