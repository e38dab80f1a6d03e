"""Chooses the certificate authorities that TLS servers are checked against."""

import os
import re
import ssl
import tempfile
from pathlib import Path
from typing import IO

from webcrawl.model import CrawlError

_FILE_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",  # Red Hat
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",  # macOS, BSD
)
_HASHED_NAME = re.compile(r"[0-9a-f]{8}\.[0-9]+")


class Authorities:
    """The trusted certificates as one file: libcurl would parse a folder for every connection."""

    def __init__(self, ca_file: str | None) -> None:
        self._merged: IO[bytes] | None = None
        named = [("ca_file", Path(ca_file))] if ca_file else _from_environment()
        files = [file for source, path in named for file in _certificate_files(source, path)]
        if not named:
            bundles = (*_SYSTEM_BUNDLES, ssl.get_default_verify_paths().openssl_cafile)
            self.path = next((path for path in bundles if Path(path).is_file()), bundles[0])
        elif not files:
            raise CrawlError(f"{named[0][0]}: no certificates in {named[0][1]}")
        elif len(files) == 1:
            self.path = str(files[0].absolute())
        else:
            self._merged = tempfile.NamedTemporaryFile(prefix="webcrawl-ca-")  # noqa: SIM115
            self._merged.write(b"\n".join(file.read_bytes() for file in files))
            self._merged.flush()
            self.path = self._merged.name

    def close(self) -> None:
        if self._merged:
            self._merged.close()


def _from_environment() -> list[tuple[str, Path]]:
    files = [(name, Path(os.environ[name])) for name in _FILE_VARIABLES if os.environ.get(name)]
    folders = os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)
    return files[:1] + [("SSL_CERT_DIR", Path(folder)) for folder in folders if folder]


def _certificate_files(source: str, path: Path) -> list[Path]:
    try:
        if path.is_dir():
            hashed = (file for file in path.iterdir() if _HASHED_NAME.fullmatch(file.name))
            return sorted(file for file in hashed if file.is_file())
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise CrawlError(f"{source}: no PEM certificates in {path}") from None
    except OSError as error:
        raise CrawlError(f"{source}: cannot read {path}: {error.strerror}") from None
    return [path]
