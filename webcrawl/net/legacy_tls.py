"""Lets libcurl connect to TLS 1.2 servers that lack the extension of RFC 5746, as browsers do.

OpenSSL 3 refuses them unless its configuration says otherwise, and libcurl has no option for that.
Certificates are checked as before.
"""

import ctypes
import tempfile
from functools import cache

from pycurl import _pycurl

REFUSAL = "unsafe legacy renegotiation disabled"  # as OpenSSL words it

_CONFIGURATION = b"""
openssl_conf = init
[init]
ssl_conf = contexts
[contexts]
system_default = client
[client]
Options = UnsafeLegacyServerConnect
"""


@cache
def allow_legacy_servers() -> None:
    """For the rest of the process. It replaces the system's TLS defaults, so it waits for need."""
    openssl = ctypes.CDLL(_pycurl.__file__)  # pycurl's wheels bring an OpenSSL of their own
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(_CONFIGURATION)
        openssl.CONF_modules_load_file(file.name.encode(), None, ctypes.c_ulong(0))
