"""Which language a file is in, parsing under a deadline, and the processes that parsing runs in.

A grammar can crash, so the names from `parsing`, which alone load tree-sitter, are for functions
that a `Worker` runs. Nothing here knows a workspace, or what a tree is wanted for.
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
    from pi_lsp.syntax.imports import (
        IMPORT_LINE as IMPORT_LINE,
        Import as Import,
        import_statements as import_statements,
        imports_at as imports_at,
        read_go_mod as read_go_mod,
        read_imports as read_imports,
    )
    from pi_lsp.syntax.languages import (
        LANGUAGES,
        Ecosystem as Ecosystem,
        Language,
        language_of,
        outline_query as outline_query,
        suffix_kind as suffix_kind,
    )
    from pi_lsp.syntax.parsing import (
        DEADLINE_SECONDS as DEADLINE_SECONDS,
        compile_query as compile_query,
        deadline as deadline,
        matches as matches,
        parse as parse,
        record_edit as record_edit,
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
