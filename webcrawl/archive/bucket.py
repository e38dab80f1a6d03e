"""Uploads finished output files to S3 or a compatible store, and reads them back.

The endpoint and the credentials come from AWS's usual environment variables and files.
"""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webcrawl.model import CrawlError

if TYPE_CHECKING:
    from botocore.response import StreamingBody
    from mypy_boto3_s3 import S3Client

_SCHEME = "s3://"
_LARGEST_SINGLE_PUT = 4 << 30  # up to here, the ETag is usually the file's MD5
_CHUNK_BYTES = 1 << 20
_md5 = partial(hashlib.md5, usedforsecurity=False)


class NoSuchObject(CrawlError):
    """The bucket answered, and does not have the object."""


class Bucket:
    """An upload destination, `s3://bucket/prefix`. Making one sends no request."""

    def __init__(self, url: str) -> None:
        _split(url)
        require_boto3()
        self.url = url.rstrip("/")

    def upload(self, path: Path, name: str) -> str:
        """Returns the object's URL, once the bucket is known to hold the same bytes."""
        from boto3.s3.transfer import TransferConfig

        url = f"{self.url}/{name}"
        bucket, key = _split(url)
        config = TransferConfig(
            multipart_threshold=_LARGEST_SINGLE_PUT,
            multipart_chunksize=64 << 20,
            use_threads=False,
        )
        with _explained("upload", url):
            with path.open("rb") as file:
                digest, size = hashlib.file_digest(file, _md5).hexdigest(), file.tell()
            _client().upload_file(str(path), bucket, key, Config=config)
            head = _client().head_object(Bucket=bucket, Key=key)
        # An encrypted or multipart object has another sort of ETag, so it is read back.
        etag = head.get("ETag", "").strip('"')
        if head["ContentLength"] != size or (etag != digest and _digest_of(url) != digest):
            raise CrawlError(f"cannot upload {url}: the bucket's copy differs from the file")
        return url

    def names(self, folder: str) -> list[str]:
        """Of the objects under a folder of this destination, as `upload` takes them."""
        bucket, prefix = _split(f"{self.url}/")
        with _explained("list", self.url):
            pages = _client().get_paginator("list_objects_v2")
            found = pages.paginate(Bucket=bucket, Prefix=f"{prefix}{folder}/")
            keys = [entry["Key"] for page in found for entry in page.get("Contents", [])]
        return [key.removeprefix(prefix) for key in keys if not key.endswith("/")]

    def copy(self, name: str, new_name: str) -> None:
        bucket, prefix = _split(f"{self.url}/")
        with _explained("write", f"{self.url}/{new_name}"):
            _client().copy({"Bucket": bucket, "Key": prefix + name}, bucket, prefix + new_name)


def is_bucket_url(text: str) -> bool:
    return text.startswith(_SCHEME)


def require_boto3() -> None:
    if find_spec("boto3") is None:
        raise CrawlError("S3 needs boto3, which is not installed: pip install 'webcrawl[s3]'")


def read_object(object_url: str, offset: int = 0, length: int | None = None) -> bytes:
    if length == 0:
        return b""
    last = "" if length is None else offset + length - 1
    part = {"Range": f"bytes={offset}-{last}"} if offset or length else {}
    with open_object(object_url, **part) as stream:
        return stream.read()


def delete_object(object_url: str) -> None:
    bucket, key = _split(object_url)
    with _explained("remove", object_url):
        _client().delete_object(Bucket=bucket, Key=key)


def open_object(url: str, **arguments: Any) -> "io.BufferedReader[_ObjectStream]":
    """The object as a stream that can't seek. Reading it raises CrawlError too."""
    bucket, key = _split(url)
    with _explained("read", url):
        body = _client().get_object(Bucket=bucket, Key=key, **arguments)["Body"]
    return io.BufferedReader(_ObjectStream(url, body), _CHUNK_BYTES)


class _ObjectStream(io.RawIOBase):
    """An object's body as a raw stream whose network errors are CrawlErrors."""

    def __init__(self, url: str, body: "StreamingBody") -> None:
        self._url = url
        self._body = body

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained("read", self._url):
            data = self._body.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._body.close()
        super().close()


def _digest_of(url: str) -> str:
    with open_object(url) as stream:
        return hashlib.file_digest(stream, _md5).hexdigest()


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix(_SCHEME).partition("/")
    if not is_bucket_url(url) or not bucket:
        raise CrawlError(f"{url!r} is not of the form s3://bucket/prefix")
    return bucket, key


@cache
def _client() -> "S3Client":
    import boto3
    from botocore.config import Config

    # Many S3-compatible stores refuse boto3's checksum trailer, and `upload` verifies the copy.
    checksums: Any = os.environ.get("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    config = Config(
        connect_timeout=5,
        read_timeout=60,
        retries={"mode": "standard", "total_max_attempts": 2},
        request_checksum_calculation=checksums,
    )
    return boto3.Session().client("s3", config=config)


@contextmanager
def _explained(verb: str, url: str) -> Iterator[None]:
    require_boto3()
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError, HTTPError, OSError, ValueError) as error:
        cause = error.__context__ if isinstance(error, Boto3Error) and error.__context__ else error
        if isinstance(cause, ClientError) and cause.response["Error"].get("Code") == "NoSuchKey":
            raise NoSuchObject(f"cannot {verb} {url}: the bucket has no such object") from error
        raise CrawlError(f"cannot {verb} {url}: {' '.join(str(cause).split())}") from error
