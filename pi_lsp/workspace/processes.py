"""Other processes. A module of its own, since psutil is slow to import and seldom needed."""

import psutil


def is_running(pid: int) -> bool:
    """False for a process that has ended, even if nobody has reaped it."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
