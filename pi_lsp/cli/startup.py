"""The entry point, which tunes the interpreter for a short run before anything is loaded."""

import gc
import os
import threading

from pi_lsp import cli

_START_SECONDS = 2


def main() -> None:
    # numpy otherwise starts a thread per core on import, which doubles its cost.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Starting up makes many objects and no garbage, so collecting then only costs time.
    gc.disable()
    collect_later = threading.Timer(_START_SECONDS, _collect_from_now_on)
    collect_later.daemon = True
    collect_later.start()
    try:
        # On Windows click would expand `$NAME`, `%NAME%`, `~` and `*`, even in an edit's text.
        cli.program(prog_name="pi-lsp", windows_expand_args=False)
    finally:
        gc.freeze()  # and so does the collection on exit


def _collect_from_now_on() -> None:
    gc.freeze()  # the modules, which every full collection would otherwise walk
    gc.enable()
