"""Which language a file is in, parsing under a deadline, and the processes that parsing runs in.

A grammar can crash, so `pi_lsp.syntax.parsing` is for functions that a `Worker` runs; importing
this package loads no tree-sitter. Nothing here knows a workspace, or what a tree is wanted for.
"""

from pi_lsp.syntax.failures import (
    BadQuery,
    ParseTimeout,
    WorkerClosed,
    WorkerCrashed,
    WorkerError,
    WorkerStalled,
)
from pi_lsp.syntax.languages import LANGUAGES, Language, language_of
from pi_lsp.syntax.worker import Worker

__all__ = [
    "LANGUAGES",
    "BadQuery",
    "Language",
    "ParseTimeout",
    "Worker",
    "WorkerClosed",
    "WorkerCrashed",
    "WorkerError",
    "WorkerStalled",
    "language_of",
]
