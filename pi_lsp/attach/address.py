"""How a client finds a server's channel.

Agents often start with a bare environment, so each server leaves a notice in the user's state
folder, for each repository that it serves.
"""

import os
from contextlib import suppress
from pathlib import Path

from pi_lsp import __version__, system
from pi_lsp.system import channel
from pi_lsp.workspace import root_key


def announce(root: Path, address: str) -> Path:
    """Say that this process serves `root`. Returns the notice to remove on exit."""
    notice = _notices(root) / f"{__version__}-{os.getpid()}"
    notice.parent.mkdir(0o700, parents=True, exist_ok=True)
    notice.unlink(missing_ok=True)
    channel.publish(notice, address)
    return notice


def announced(root: Path) -> list[tuple[Path, str]]:
    """The notice and address of each of this user's servers of this version, latest first."""
    servers = []
    for notice in _notices(root).glob(f"{__version__}-*"):
        try:
            if address := channel.published(notice):
                servers.append((notice.lstat().st_mtime_ns, notice, address))
        except OSError:
            with suppress(OSError):
                notice.unlink()
    return [(notice, address) for _, notice, address in sorted(servers, reverse=True)]


def withdraw(address: str, *notices: Path) -> None:
    for notice in notices:
        with suppress(OSError):
            notice.unlink()
    channel.discard(address)


def _notices(root: Path) -> Path:
    return system.state_dir() / "editors" / root_key(root)
