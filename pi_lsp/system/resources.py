"""Processors and memory."""

import ctypes
import os
import sys
from contextlib import suppress


def processors() -> int:
    """How many this process may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_thread_priority() -> None:
    """Have the calling thread give way to others. If the system refuses, it runs as before."""
    if sys.platform == "win32":
        lowest, kernel = -2, ctypes.windll.kernel32
        kernel.SetThreadPriority(ctypes.c_void_p(kernel.GetCurrentThread()), lowest)
    elif sys.platform == "darwin":
        utility = 0x11
        ctypes.CDLL(None).pthread_set_qos_class_self_np(utility, 0)
    else:
        with suppress(OSError):
            os.nice(10)  # on Linux, each thread has its own


def return_freed_memory() -> None:
    """glibc would keep what a merge used, which can exceed all that a server needs."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def share_heaps() -> None:
    """Have threads use the same heaps. Call it before starting them.

    glibc gives each thread a heap of its own, and each keeps the most that it ever held. Requests
    land on any thread, so a server would go on growing until every heap had met the largest one.
    """
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        m_arena_max = -8
        tune(m_arena_max, 1)
