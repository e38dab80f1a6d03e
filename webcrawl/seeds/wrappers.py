"""Open a seed file through its layers of compression and archives, known by their first bytes."""

import bz2
import gzip
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from webcrawl.extract import codings
from webcrawl.seeds.listing import Refused, named

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_LAYERS = 5
_HEAD_BYTES = 512
_DRAINED_BYTES = 1024 * 1024
_ENCRYPTED_FLAG = 1
_ANY_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 31}  # for `zstd --long`
_WORKBOOK_PARTS = frozenset({"xl/workbook.xml", "xl/workbook.bin"})
_DOCUMENT_PARTS = frozenset({"[Content_Types].xml", "mimetype", "Index/Document.iwa"})
_NOTES = re.compile(r"(?:read_?me|licen[cs]e|copying|notice)\b", re.IGNORECASE)
_DAMAGE = (
    *(OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError, zstd.ZstdError),
    *(zipfile.BadZipFile, tarfile.TarError),
)


@contextmanager
def unwrapped(path: Path) -> Iterator[IO[bytes]]:
    """The innermost content, seekable. A fault met while it is read becomes Refused."""
    layers: list[str] = []
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = stack.enter_context(path.open("rb"))
            while name := _wrapper_of(stream):
                layers.append(name)
                if len(layers) > _MAX_LAYERS:
                    raise Refused(f"is packed more than {_MAX_LAYERS} times; unpack it")
                inner = _WRAPPERS[name][1](stream)
                if inner is None:
                    break
                stream = stack.enter_context(inner)
            stream.seek(0)
            yield stream
    except _DAMAGE as error:
        data = " or ".join(dict.fromkeys(layers)) or "own"
        cause = getattr(error, "strerror", "") or f"its {data} data is damaged or cut short"
        raise Refused(f"can't be read: {cause[0].lower()}{cause[1:]}") from None


def head_of(stream: IO[bytes], size: int = _HEAD_BYTES) -> bytes:
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def _wrapper_of(stream: IO[bytes]) -> str | None:
    head = head_of(stream)
    return next((name for name, (magic, _) in _WRAPPERS.items() if re.match(magic, head)), None)


def _open_strictly(opener: Callable[[IO[bytes]], Any], stream: IO[bytes]) -> Any:
    """`bz2` and `lzma` take a damaged second stream for the end, and have no switch for that."""
    file = opener(stream)
    file._buffer.raw._trailing_error = ()
    return file


def _open_zip(stream: IO[bytes]) -> IO[bytes] | None:
    """None for a workbook, which is content and no wrapper."""
    try:
        archive = zipfile.ZipFile(stream)
        if any(member.flag_bits & _ENCRYPTED_FLAG for member in archive.infolist()):
            raise Refused("is an encrypted archive; unpack it")
        names = archive.namelist()
        if _WORKBOOK_PARTS.intersection(names) or (
            "mimetype" in names and b".spreadsheet" in head_of(archive.open("mimetype"))
        ):
            return None
        if _DOCUMENT_PARTS.intersection(names):
            raise Refused("is an office document; save it as plain text or CSV")
        return archive.open(_only_list([name for name in names if not name.endswith(("/", "\\"))]))
    except NotImplementedError:
        raise Refused("is a ZIP archive with an unusual compression method; unpack it") from None
    except ValueError as error:  # an offset that points outside the archive
        raise zipfile.BadZipFile from error


def _open_tar(stream: IO[bytes]) -> IO[bytes] | None:
    archive = tarfile.TarFile(fileobj=stream)
    names = [member.name for member in archive if member.isfile()]
    # `tarfile` takes a damaged header for the archive's end, and leaves an outer checksum unread.
    stream.seek(archive.offset)
    if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError
    while stream.read(_DRAINED_BYTES):
        pass
    return archive.extractfile(_only_list(names))


def _only_list(names: list[str]) -> str:
    """The archive's one file, apart from what systems and publishers put beside it."""
    files = [
        name
        for name in names
        if not any(p == "__MACOSX" or p.startswith(".") for p in PurePosixPath(name).parts)
    ]
    lists = [name for name in files if not _NOTES.match(PurePosixPath(name).name)] or files
    if not lists:
        raise Refused("is an archive with no file in it")
    if len(lists) > 1:
        raise Refused(f"is an archive of several files ({named(lists)}); unpack it and name them")
    return lists[0]


_WRAPPERS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (codings.GZIP_MAGIC, gzip.open),
    "bzip2": (rb"BZh[1-9](?:1AY&SY|\x17rE8P)", partial(_open_strictly, bz2.open)),
    "xz": (rb"\xfd7zXZ", partial(_open_strictly, lzma.open)),
    "zstd": (codings.ZSTD_MAGIC.pattern, partial(zstd.open, options=_ANY_WINDOW)),
    "ZIP": (rb"PK(?:\x03\x04|\x05\x06)", _open_zip),
    "tar": (rb"(?s).{257}ustar(?:\x00|  \x00)", _open_tar),
}
