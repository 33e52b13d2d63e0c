"""Asking a worker for the outline of a text that need not be in any index."""

from pi_lsp.errors import Refusal
from pi_lsp.index import outline
from pi_lsp.index.outline.symbols import Outline
from pi_lsp.syntax import ParseTimeout, Worker, WorkerError


def outline_text(worker: Worker, path: str, text: str) -> Outline:
    """Empty if the language of `path` has no outlines. Refuses a text that cannot be parsed."""
    try:
        return worker.call(_outline_in_worker, path, text.encode(errors="replace"))
    except (ParseTimeout, WorkerError) as error:
        raise Refusal(f"{path} could not be outlined. {error} Work on it as plain text.") from error


def _outline_in_worker(path: str, data: bytes) -> Outline:
    """Naming this, and not `outline_of`, keeps tree-sitter out of the calling process."""
    return outline.outline_of(path, data)
