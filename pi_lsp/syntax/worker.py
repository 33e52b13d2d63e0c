"""A child process that runs functions, and is replaced when it crashes or stalls."""

from __future__ import annotations

import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar, cast

import pi_lsp
from pi_lsp import system
from pi_lsp.syntax.failures import WorkerClosed, WorkerCrashed, WorkerStalled

T = TypeVar("T")

_START_SECONDS = 60.0
_PROGRAM = os.path.join(os.path.dirname(__file__), "child.py")
_PACKAGE_HOME = os.path.dirname(pi_lsp.__path__[0])


class Worker:
    """Starts on the first call. Calls from several threads take turns; use several for speed."""

    def __init__(self, nice: int = 0) -> None:
        self._nice = nice
        self._child: _Child | None = None
        self._closed = False
        self._turn = threading.Lock()
        self._replacing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, function: Callable[..., T], *args: object, timeout: float = 30.0) -> T:
        """`function(*args)` in the child, or what it raises there, or a `WorkerError`.

        The function is found by its module and name; arguments and results are pickled. The
        child runs outside the workspace. The timeout leaves out waiting for a turn and starting up.
        """
        request = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
        with self._turn:
            try:
                succeeded, value = self._running_child().exchange(request, timeout)
            except BaseException as error:
                status = self._discard_child()  # its next reply would answer the wrong call
                if self._closed:
                    raise WorkerClosed("The parser was closed.") from None
                if isinstance(error, TimeoutError):
                    raise WorkerStalled(f"The parser gave no answer in {timeout:g} s.") from None
                if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                    cause = error if status is None else f"exit status {status}"
                    raise WorkerCrashed(f"The parser crashed ({cause}).") from None
                raise
        if not succeeded:
            raise value
        return cast(T, value)

    def close(self) -> None:
        """End the process now. A running call, and every later one, raises `WorkerClosed`."""
        with self._replacing:
            self._closed = True
            if self._child:
                self._child.process.kill()
        with self._turn:
            self._discard_child()

    def _running_child(self) -> _Child:
        if self._child and self._child.process.poll() is not None:
            self._discard_child()  # it died between calls, through no fault of this one
        if self._child:
            return self._child
        with self._replacing:
            if self._closed:
                raise WorkerClosed
            self._child = _Child(self._nice)
        self._child.exchange(self._child.first_request, _START_SECONDS)
        return self._child

    def _discard_child(self) -> int | None:
        with self._replacing:
            child, self._child = self._child, None
        return child.stop() if child else None


class _Child:
    """One process, which takes requests on its input and replies on its output."""

    def __init__(self, nice: int) -> None:
        # Isolated: neither the current folder, PYTHON* variables nor .pth files add any code.
        python = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}"]
        env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        self._child = system.ChildProcess([*python, _PROGRAM, *_module_folders()], env)
        self.process = self._child.process
        self.first_request = pickle.dumps((system.settle_in, (self._child.lifeline, nice)))
        self._stalled = False

    def exchange(self, request: bytes, timeout: float) -> tuple[bool, Any]:
        """Not every system can put a time limit on a pipe, so a timer kills the process."""
        requests, replies = self.process.stdin, self.process.stdout
        assert requests and replies
        timer = threading.Timer(timeout, self._give_up)
        timer.daemon = True
        timer.start()
        try:
            requests.write(len(request).to_bytes(8) + request)
            requests.flush()
            succeeded, value = pickle.load(replies)
        except Exception:
            if self._stalled:
                raise TimeoutError from None
            raise
        finally:
            timer.cancel()
        return succeeded, value

    def stop(self) -> int:
        with suppress(OSError), self.process:  # a request may be left in its pipe
            self.process.kill()
        self._child.release()
        return self.process.wait()

    def _give_up(self) -> None:
        self._stalled = True
        self.process.kill()


def _module_folders() -> list[str]:
    """Where this process finds modules, less the current folder, which may be a repository.

    If pi-lsp itself was loaded from there, it keeps its place, so the child runs the same copy.
    """
    folders = [path for path in sys.path if os.path.isabs(path) and os.path.exists(path)]
    safe = [path for path in folders if path == _PACKAGE_HOME or not os.path.samefile(path, ".")]
    return [*safe, _PACKAGE_HOME]
