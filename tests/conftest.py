import os

from tests.support.web import web

__all__ = ["web"]

# Tests talk to loopback only, whatever proxy the machine uses.
for name in list(os.environ):
    if name.lower().endswith("_proxy"):
        del os.environ[name]
