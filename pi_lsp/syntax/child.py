"""The program that a `Worker` runs: `child.py SOCKET NICE MODULE_FOLDER...`."""

import contextlib
import fcntl
import os
import pickle
import signal
import sys
import threading
import traceback


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel, nice, *folders = sys.argv[1:]
    sys.path += [folder for folder in folders if folder not in sys.path]
    os.nice(int(nice))
    _die_with_parent()
    with open(int(channel), "rb") as requests, open(int(channel), "wb", closefd=False) as replies:
        while size := int.from_bytes(requests.read(8)):
            replies.write(_answer(requests.read(size)))
            replies.flush()


def _answer(request: bytes) -> bytes:
    try:
        function, args = pickle.loads(request)
        return pickle.dumps((True, function(*args)), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return pickle.dumps((False, error))


def _die_with_parent() -> None:
    """Exit when standard input closes, which it does however the parent ends."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
    # That thread cannot run while C code holds the GIL. On Linux, SIGIO ends the process anyway.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):  # the parent went first
        main()
