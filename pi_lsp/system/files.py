"""Opening, replacing, locking and mapping files."""

import errno
import mmap
import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":
    from filelock import FileLock

    from pi_lsp.system.folders import state_dir

    _PATIENCE_SECONDS = 2

    def open_unlinked(location: str | Path) -> int:
        """A descriptor for reading, that follows no final link and waits for no FIFO's writer."""
        mode = os.lstat(location).st_mode
        if stat.S_ISDIR(mode):
            raise IsADirectoryError(errno.EISDIR, "Is a directory")
        if stat.S_ISLNK(mode):
            raise OSError(errno.ELOOP, "It is a symbolic link")
        return os.open(location, os.O_RDONLY | os.O_BINARY)

    def replace(source: Path, target: Path) -> None:
        """As `os.replace`. A reader, such as a virus scanner, holds a file against that briefly."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            with suppress(PermissionError):
                return os.replace(source, target)
            if time.monotonic() > deadline:
                reason = "It is protected, or open in another program"
                raise PermissionError(errno.EACCES, reason, str(target))
            time.sleep(0.02)

    def copy_permissions(like: os.stat_result, location: Path) -> None:
        """A new file takes its folder's access list, and there is no mode worth keeping."""

    @contextmanager
    def locked(folder: Path) -> Iterator[None]:
        """One process at a time for each folder. A kill releases it."""
        # Not in the temporary folder, which differs between an editor, a shell and an agent.
        with FileLock(state_dir() / "locks" / f"{zlib.crc32(os.fsencode(folder)):08x}.lock"):
            yield

    def map_file(descriptor: int, size: int) -> bytes | mmap.mmap:
        """A copy, since a mapped file could not be deleted by whoever merges it into another."""
        with mmap.mmap(descriptor, size, access=mmap.ACCESS_READ) as mapped:
            return mapped[:]

    def release_pages(content: mmap.mmap, start: int) -> None:
        """Nothing is mapped here."""

else:
    import fcntl

    def open_unlinked(location: str | Path) -> int:
        return os.open(location, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)

    def replace(source: Path, target: Path) -> None:
        os.replace(source, target)

    def copy_permissions(like: os.stat_result, location: Path) -> None:
        with suppress(OSError):  # only root may give a file away
            os.chown(location, like.st_uid, like.st_gid)
        if location.stat().st_mode != like.st_mode:  # some disks have one mode for all files
            location.chmod(stat.S_IMODE(like.st_mode))

    @contextmanager
    def locked(folder: Path) -> Iterator[None]:
        """The lock is on the folder itself, so it needs no file."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def map_file(descriptor: int, size: int) -> bytes | mmap.mmap:
        return mmap.mmap(descriptor, size, access=mmap.ACCESS_READ)

    def release_pages(content: mmap.mmap, start: int) -> None:
        """Give back the memory that holds the mapping from `start` on."""
        content.madvise(mmap.MADV_DONTNEED, start - start % mmap.PAGESIZE)
