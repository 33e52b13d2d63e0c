"""What a worker process does to itself: it ends with its parent, and when its time is up."""

import ctypes
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "win32":
    _BELOW_NORMAL_PRIORITY = 0x4000
    _POLL_SECONDS = 0.05
    _deadline = math.inf
    _limited = threading.Event()

    def settle_in(lifeline: int | None, nice: int) -> None:
        """The parent's job object ends this process.

        The priority is set here, since in a virtual environment the parent holds only a launcher.
        """
        if nice:
            kernel = ctypes.windll.kernel32
            this_process = ctypes.c_void_p(kernel.GetCurrentProcess())
            kernel.SetPriorityClass(this_process, _BELOW_NORMAL_PRIORITY)
        threading.Thread(target=_enforce_deadline, daemon=True).start()

    @contextmanager
    def processor_time(seconds: float) -> Iterator[None]:
        """End this process if the block takes more. An outer limit is paused."""
        global _deadline
        started, outer = time.process_time(), _deadline
        _deadline = started + seconds
        _limited.set()
        try:
            yield
        finally:
            _deadline = outer + time.process_time() - started
            if outer == math.inf:
                _limited.clear()

    def _enforce_deadline() -> None:
        while _limited.wait():
            if time.process_time() > _deadline:
                os._exit(1)
            time.sleep(_POLL_SECONDS)

else:
    import fcntl

    def settle_in(lifeline: int | None, nice: int) -> None:
        """Have SIGIO end this process when the parent's end of the pipe `lifeline` closes.

        macOS ignores that signal by default, and a Python handler cannot run while a grammar
        holds the GIL. So the handler is the C library's own `_exit`.
        """
        assert lifeline is not None
        os.nice(nice)
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGIO, libc._exit)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    @contextmanager
    def processor_time(seconds: float) -> Iterator[None]:
        outer, _ = signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, outer)
