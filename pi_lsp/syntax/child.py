"""The program that a `Worker` runs: `child.py MODULE_FOLDER...`."""

import contextlib
import os
import pickle
import signal
import sys
import traceback


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path += [folder for folder in sys.argv[1:] if folder not in sys.path]
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # Nothing that a function prints or reads may touch the channel.
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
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


if __name__ == "__main__":
    with contextlib.suppress(OSError):  # the parent went first
        main()
