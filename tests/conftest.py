import os

from tests.support.crawls import crawl
from tests.support.servers import ca, dns, ftp, nginx, proxy
from tests.support.web import web

__all__ = ["ca", "crawl", "dns", "ftp", "nginx", "proxy", "web"]

# Tests talk to loopback only, whatever proxy the machine uses.
for name in list(os.environ):
    if name.lower().endswith("_proxy"):
        del os.environ[name]


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and every process must name the tests alike."""
    return argname if isinstance(val, bytes) else None
