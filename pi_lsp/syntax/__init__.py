"""Which language a file is in, parsing under a deadline, and the processes that parsing runs in.

A grammar can crash, so `pi_lsp.syntax.parsing` is for functions that a `Worker` runs; importing
this package loads no tree-sitter. Nothing here knows a workspace, or what a tree is wanted for.
"""

from typing import TYPE_CHECKING

from pi_lsp import lazy

if TYPE_CHECKING:
    from pi_lsp.syntax.failures import (
        BadQuery,
        ParseTimeout,
        WorkerClosed,
        WorkerCrashed,
        WorkerError,
        WorkerStalled,
    )
    from pi_lsp.syntax.languages import LANGUAGES, Language, language_of
    from pi_lsp.syntax.parsing import (
        DEADLINE_SECONDS as DEADLINE_SECONDS,
        compile_query as compile_query,
        deadline as deadline,
        matches as matches,
        parse as parse,
    )
    from pi_lsp.syntax.worker import Worker
else:
    __getattr__ = lazy.exports(__name__)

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
