"""Files that may be deleted at any time, each with a version and a checksum.

Any number of processes may share a cache: an entry is published by rename, and one that is
missing, damaged or of another version is a miss.
"""

import mmap
import os
import shutil
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from pi_lsp import system, workspace

_PACKAGE = Path(__file__).parent
_TRAILER = struct.Struct("<8sIq")  # the version, the content's checksum, and the seal
_CHUNK_BYTES = 1 << 20
_MAPPED_BYTES = 16 << 20
"""A smaller entry is read instead, which holds no descriptor."""


@cache
def code_version(*sources: str, also: str = "") -> str:
    """A version that changes with these files and folders of `pi_lsp`, and with `also`.

    Name all the code that decides what a cache holds, and nobody has to remember to raise a
    number. Raises FileNotFoundError for a source that has moved.
    """
    checksum = zlib.crc32(also.encode())
    for source in ("cache.py", *sources):
        files = list(_source_files(_PACKAGE / source))
        if not files:
            raise FileNotFoundError(f"A cache is keyed by pi_lsp/{source}, which holds no code.")
        for file in files:
            with open(file, "rb", buffering=0) as stream:
                checksum = zlib.crc32(stream.read(), checksum)
    return f"{checksum:08x}"


def _source_files(source: Path) -> Iterator[str]:
    if source.is_file():
        yield str(source)
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        yield from (os.path.join(folder, name) for name in sorted(names))


class Cache:
    """The entries of one `code_version`, by name, in a folder that holds no other cache."""

    def __init__(self, folder: Path, version: str) -> None:
        self.folder = folder
        self._version = version

    def location(self, name: str) -> Path:
        return self.folder / f"{self._version}-{name}"

    def names(self) -> list[str]:
        prefix = f"{self._version}-"
        return [file.removeprefix(prefix) for file in self._files() if file.startswith(prefix)]

    def write(self, name: str, *pieces: bytes | memoryview) -> None:
        """Publish by rename, then seal: set the time that the trailer names. Raises OSError."""
        checksum, seal = 0, int(time.time()) - 2
        for piece in pieces:
            checksum = zlib.crc32(piece, checksum)
        trailer = _TRAILER.pack(self._version.encode(), checksum, seal)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        workspace.replace_file(self.location(name), b"".join([*pieces, trailer]))
        os.utime(self.location(name), (seal, seal))

    def read(self, name: str, max_age: float | None = None) -> bytes | None:
        """The entry, unless it was written more than `max_age` seconds ago."""
        content = None if _is_older(self.location(name), max_age) else self.map(name)
        return None if content is None else bytes(content)

    def map(self, name: str, *, trust_seal: bool = False) -> bytes | mmap.mmap | None:
        """The entry, mapped into memory if it is large. A damaged one is deleted.

        With `trust_seal`, an entry that nothing has written to since skips the checksum.
        """
        try:
            with open(self.location(name), "rb") as stream:
                content = self._verified(stream, trust_seal)
        except OSError:
            return None
        if content is None:
            self.delete(name)
        return content

    def delete(self, name: str) -> None:
        with suppress(OSError):
            self.location(name).unlink()

    def prune(self, max_age: float | None = None) -> None:
        """Delete other versions' entries, and those written more than `max_age` seconds ago."""
        for file in self._files():
            if not file.startswith(f"{self._version}-") or _is_older(self.folder / file, max_age):
                with suppress(OSError):
                    os.unlink(self.folder / file)

    def _files(self) -> list[str]:
        """Without the hidden ones, which are still being written."""
        try:
            return [file for file in os.listdir(self.folder) if not file.startswith(".")]
        except OSError:
            return []

    def _verified(self, stream: BinaryIO, trust_seal: bool) -> bytes | mmap.mmap | None:
        status = os.fstat(stream.fileno())
        size = status.st_size - _TRAILER.size
        stream.seek(max(size, 0))
        trailer = stream.read()
        if len(trailer) != _TRAILER.size:
            return None
        version, expected, seal = _TRAILER.unpack(trailer)
        if version != self._version.encode():
            return None
        is_sealed = trust_seal and status.st_mtime == seal
        stream.seek(0)
        if size <= _MAPPED_BYTES:
            content = stream.read(size)
            return content if is_sealed or zlib.crc32(content) == expected else None
        if is_sealed or _checksum(stream, size) == expected:
            return system.map_file(stream.fileno(), size)
        return None


def delete_unused(parent: Path, max_age: float) -> None:
    """Delete the caches in `parent` whose folders nothing has touched for `max_age` seconds."""
    with suppress(OSError):
        for folder in parent.iterdir():
            if _is_older(folder, max_age):
                shutil.rmtree(folder, ignore_errors=True)


def _is_older(location: Path, max_age: float | None) -> bool:
    """A time that far in the future counts too, since the clock must have been set back."""
    try:
        return max_age is not None and abs(time.time() - location.stat().st_mtime) > max_age
    except OSError:
        return False


def _checksum(stream: BinaryIO, size: int) -> int:
    """Read in chunks, so that checking a large entry does not bring it all into memory."""
    checksum = 0
    for start in range(0, size, _CHUNK_BYTES):
        checksum = zlib.crc32(stream.read(min(_CHUNK_BYTES, size - start)), checksum)
    return checksum
