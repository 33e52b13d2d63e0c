"""Linux's events, read straight from the kernel.

The kernel queues an event before the write that caused it returns, so reading the queue when a
request arrives misses nothing. A library's thread, which reports some milliseconds later, cannot
promise that. Folders are watched one by one, so that ignored trees cost none of the user's limit.
"""

import ctypes
import errno
import os
import re
import select
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

assert sys.platform == "linux"

# IN_MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
_CHANGES = 0xFCE
_IN_DELETE_SELF, _IN_MOVE_SELF, _IN_UNMOUNT = 0x400, 0x800, 0x2000
_IN_Q_OVERFLOW, _IN_ISDIR = 0x4000, 0x40000000
_ABOUT_A_FOLDER = _IN_ISDIR | _IN_DELETE_SELF | _IN_MOVE_SELF | _IN_UNMOUNT
_HEADER = struct.Struct("iIII")  # the watch, the mask, a cookie and the length of the name

# Another machine can write to these without this kernel's knowledge.
_SHARED = re.compile(r" - (?:nfs|cifs|smb|9p|fuse|drvfs|virtiofs|vboxsf|afs|ceph|lustre|davfs)")

_libc = ctypes.CDLL(None, use_errno=True)


class Inotify:
    """An `EventSource` that is exact on a local disk."""

    def __init__(self, root: Path) -> None:
        self.is_exact = _is_local(root)
        self._root = str(root)
        self._folders: dict[int, str] = {}
        self._descriptor = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "No inotify instance is left")
        self._readable = select.poll()
        self._readable.register(self._descriptor, select.POLLIN)

    def follow(self, inside: Iterable[str], outside: Iterable[str]) -> bool:
        before, wanted = dict(self._folders), {}
        for folders in (inside, outside):
            for folder in folders:
                watch = _libc.inotify_add_watch(self._descriptor, os.fsencode(folder), _CHANGES)
                if watch >= 0 and watch not in wanted:
                    wanted[watch] = self._folders[watch] = folder
                elif watch < 0 and ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
                    raise OSError(ctypes.get_errno(), "No inotify watch is left")
        self._folders = wanted
        for watch in before.keys() - wanted.keys():
            _libc.inotify_rm_watch(self._descriptor, watch)
        return not wanted.items() <= before.items()

    def wait(self, seconds: float) -> bool:
        return bool(self._readable.poll(1000 * seconds))

    def read(self) -> list[tuple[str, bool]]:
        events = []
        data, position = self._drain(), 0
        while position < len(data):
            watch, mask, _, length = _HEADER.unpack_from(data, position)
            position += _HEADER.size + length
            name = os.fsdecode(data[position - length : position].rstrip(b"\0"))
            if mask & _IN_Q_OVERFLOW:
                events.append((self._root, True))
            elif folder := self._folders.get(watch):
                location = os.path.join(folder, name) if name else folder
                events.append((location, bool(mask & _ABOUT_A_FOLDER)))
        return events

    def close(self) -> None:
        os.close(self._descriptor)

    def _drain(self) -> bytes:
        chunks = []
        while True:
            try:
                chunks.append(os.read(self._descriptor, 65_536))
            except BlockingIOError:
                return b"".join(chunks)


def _is_local(root: Path) -> bool:
    try:
        device = root.stat().st_dev
        mounts = Path("/proc/self/mountinfo").read_text(errors="replace").split("\n")
    except OSError:
        return False
    number = f" {os.major(device)}:{os.minor(device)} "
    return not any(number in mount and _SHARED.search(mount) for mount in mounts)
