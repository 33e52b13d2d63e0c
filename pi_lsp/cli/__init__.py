"""The `pi-lsp` program. It translates a shell's words, and knows no feature."""

import os


def main() -> None:
    # numpy otherwise starts a thread per core on import, which doubles its cost.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from pi_lsp.cli.program import program

    program(prog_name="pi-lsp")
