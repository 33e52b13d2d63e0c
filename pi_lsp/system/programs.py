"""Finding programs, and this process's place among the others."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pi_lsp.system.paths import real_path

if sys.platform == "win32":
    import psutil


def find_program(name: str, *, outside: Path | None = None, scripts: bool = False) -> str | None:
    """The program in an absolute folder of PATH that is not below `outside`.

    `shutil.which` would look in the current folder on Windows. A batch file there hands its
    arguments to a shell, so it counts only with `scripts`, for a caller that will not run it.
    """
    suffixes = [""]
    if sys.platform == "win32":
        suffixes = [".exe", ".cmd", ".bat"] if scripts else [".exe"]
    for folder in filter(os.path.isabs, (entry.strip('"') for entry in os.get_exec_path())):
        for program in (Path(folder, name + suffix) for suffix in suffixes):
            if os.path.isfile(program) and os.access(program, os.X_OK):
                places = (real_path(program.parent), real_path(program))
                if not (outside and any(place.is_relative_to(outside) for place in places)):
                    return str(program)
    return None


def process_exists(pid: int) -> bool:
    """Even if it has ended and is not yet reaped. On POSIX this needs no psutil."""
    if pid <= 0:
        return False
    with suppress(OSError, OverflowError):
        if sys.platform == "win32":
            return psutil.pid_exists(pid)  # signal 0 is Ctrl-C here
        os.kill(pid, 0)
        return True
    return False


def on_termination(callback: Callable[[], object]) -> None:
    """Call it on the running event loop when this process is asked to end."""
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))
    else:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, callback)
