"""Tells, in one system call, that nothing in a set of folders has changed.

Linux queues an inotify event before the write that caused it returns, so reading the queue when a
query arrives misses nothing. A watcher thread, which hears of a change some milliseconds later,
cannot promise that. Where this is not possible the wire is always tripped.
"""

import os
import re
import sys
import weakref
from pathlib import Path

# IN_MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
_CHANGES = 0xFCE
# Another machine can write to these without this kernel's knowledge.
_SHARED = re.compile(r" - (?:nfs|cifs|smb|9p|fuse|drvfs|virtiofs|vboxsf|afs|ceph|lustre|davfs)")


class Tripwire:
    """Starts out tripped. Not thread-safe."""

    def __init__(self, enabled: bool) -> None:
        self._descriptor = -1
        self._armed = False
        if enabled and sys.platform == "linux":
            import ctypes

            self._libc = ctypes.CDLL(None)
            self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor >= 0:
            weakref.finalize(self, os.close, self._descriptor)

    def tripped(self) -> bool:
        """Whether anything may have changed since the wire was laid."""
        if self._descriptor >= 0:
            try:
                while os.read(self._descriptor, 65_536):
                    self._armed = False
            except BlockingIOError:
                pass
        return not self._armed

    def reset(self, root: Path) -> None:
        """Begin again. Then `cover` each folder before looking into it."""
        self._armed = self._descriptor >= 0 and _is_local(root)

    def cover(self, folder: str) -> None:
        if self._armed:
            watch = self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), _CHANGES)
            self._armed = watch >= 0


def _is_local(root: Path) -> bool:
    try:
        device = root.stat().st_dev
        mounts = Path("/proc/self/mountinfo").read_text(errors="replace").split("\n")
    except OSError:
        return False
    number = f" {os.major(device)}:{os.minor(device)} "
    return not any(number in mount and _SHARED.search(mount) for mount in mounts)
