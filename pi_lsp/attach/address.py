"""How a client finds a server's socket.

A socket's path must be short, and agents often start with a bare environment. So the socket lives
in a private temporary folder, and a link in the user's state folder points at it, per repository.
"""

import os
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

from pi_lsp import __version__, system
from pi_lsp.workspace import root_key

LINE_LIMIT = 256 * 1024 * 1024
_LONGEST_FOLDER = 80  # leaves room for our part within the 104 bytes of a socket's path


def new_socket() -> tuple[Path, socket.socket]:
    """A bound socket of mode 600 and its place, in a new folder of mode 700."""
    is_short = len(tempfile.gettempdirb()) <= _LONGEST_FOLDER
    place = Path(tempfile.mkdtemp(prefix="pi-lsp-", dir=None if is_short else "/tmp")) / "socket"
    bound = socket.socket(socket.AF_UNIX)
    bound.bind(str(place))
    place.chmod(0o600)
    return place, bound


def _links(root: Path) -> Path:
    return system.state_dir() / "editors" / root_key(root)


def announce(root: Path, place: Path) -> Path:
    """Say that this process serves `root`. Returns the link to remove on exit."""
    link = _links(root) / f"{__version__}-{os.getpid()}"
    link.parent.mkdir(0o700, parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(place)
    return link


def announced(root: Path) -> list[tuple[Path, Path]]:
    """The link and socket of each of this user's servers of this version, latest first."""
    servers = []
    for link in _links(root).glob(f"{__version__}-*"):
        try:
            if link.stat().st_uid == os.getuid():
                servers.append((link.lstat().st_mtime_ns, link, link.readlink()))
        except OSError:
            with suppress(OSError):
                link.unlink()
    return [(link, place) for _, link, place in sorted(servers, reverse=True)]


def withdraw(place: Path, *links: Path) -> None:
    for remove in (*(link.unlink for link in links), place.unlink, place.parent.rmdir):
        with suppress(OSError):
            remove()
