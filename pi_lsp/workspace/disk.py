"""Reading from disk: one file, its stamp, and the one walk of a tree."""

import codecs
import os
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pi_lsp import system
from pi_lsp.errors import Refusal
from pi_lsp.text import File, RelPath

Stamp = tuple[int, int]
"""The size, and a mark made of the change time, the modification time and the inode.

No tool can set the change time back, but Windows has none, and gives the creation time for it. The
inode tells apart files that were written in the same instant, when their folders trade names.
"""

_INODE_BITS = (1 << 20) - 1
_MARK_BITS = (1 << 63) - 1
_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 50


def stamp_of(status: os.stat_result) -> Stamp:
    times = (status.st_ctime_ns + status.st_mtime_ns) & _MARK_BITS
    return status.st_size, times ^ (status.st_ino & _INODE_BITS)


def strict_stamp_of(status: os.stat_result) -> Stamp:
    """As `stamp_of`, but never the same twice for a file written within a tick of the clock.

    Such a file can be written again, at the same size, and keep its times.
    """
    now = time.time_ns()
    for changed in (status.st_ctime_ns, status.st_mtime_ns):
        if 0 <= now - changed < (_CLOCK_TICK if changed % _SECOND else 2 * _SECOND):
            return status.st_size, -now
    return stamp_of(status)


def read_bytes(location: str | Path, name: str, limit: int) -> bytes:
    """The content of a regular file, which errors call `name`. A FIFO or a link is refused."""
    try:
        descriptor = system.open_unlinked(location)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise IsADirectoryError
            if status.st_size > limit:
                raise Refusal(f"{name} has {status.st_size:,} bytes; the limit is {limit:,}.")
            with open(descriptor, "rb", buffering=0, closefd=False) as stream:
                return stream.read()
        finally:
            os.close(descriptor)
    except IsADirectoryError:
        raise Refusal(f"{name} is not a regular file. Name a text file.") from None
    except OSError as error:
        raise Refusal(f"Cannot read {name}: {error.strerror}.") from error


def is_binary(data: bytes) -> bool:
    """Git's test: a NUL among the first 8,000 bytes."""
    return b"\0" in data[:8000]


class BinaryFile(Refusal):
    """A file holds no UTF-8 text."""


def decode_file(path: RelPath, data: bytes, errors: str = "replace") -> File:
    if is_binary(data):
        raise BinaryFile(f"{path} is binary or UTF-16, not UTF-8 text. Save it as UTF-8.")
    return File(path, data.decode("utf-8-sig", errors), bom=data.startswith(codecs.BOM_UTF8))


class Entry(NamedTuple):
    """Something that a walk has met."""

    path: str
    """Relative to the top of the walk. A folder's ends in a slash."""
    location: str
    """Where it is on disk: for a link that was followed, where that leads."""
    is_folder: bool
    is_link: bool


def walk(
    top: str | Path,
    keep: Callable[[Entry], bool] = lambda entry: True,
    follow: Callable[[Entry], str | None] | None = None,
) -> Iterator[Entry]:
    """What lies below `top`, level by level. A folder that is not kept is not entered.

    A link counts as a file, unless `follow` is given: that says where it leads, or None to drop it.
    Then the order is fixed, with links last, and a folder that is met again is dropped.
    A folder is yielded before it is read. One that cannot be read is empty.
    """
    folders, entered = [("", str(top))], {str(top)}
    for prefix, folder in folders:
        entries = _entries(prefix, folder)
        for entry in _followed(entries, follow) if follow else entries:
            if (entry.is_folder and entry.location in entered) or not keep(entry):
                continue
            if entry.is_folder:
                entered.add(entry.location)
                folders.append((entry.path, entry.location))
            yield entry


def _entries(prefix: str, folder: str) -> list[Entry]:
    try:
        with os.scandir(folder) as listed:
            return [
                Entry(f"{prefix}{item.name}/", item.path, True, False)
                if system.is_plain_folder(item)
                else Entry(prefix + item.name, item.path, False, item.is_symlink() or item.is_dir())
                for item in listed
            ]
    except OSError:
        return []


def _followed(entries: list[Entry], follow: Callable[[Entry], str | None]) -> Iterator[Entry]:
    for entry in sorted(entries, key=lambda entry: (entry.is_link, entry.path)):
        if not entry.is_link:
            yield entry
        elif location := follow(entry):
            is_folder = os.path.isdir(location)
            yield Entry(f"{entry.path}/" if is_folder else entry.path, location, is_folder, True)
