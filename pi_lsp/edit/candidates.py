"""Asks the index which files may hold some lines: for an edit that names no file."""

from functools import reduce

from pi_lsp.app import Project
from pi_lsp.errors import Refusal
from pi_lsp.text import RelPath
from pi_lsp.workspace import Snapshot

_MOST_FILES = 200
_MOST_TERMS = 100


def possible_holders(project: Project, snapshot: Snapshot, text: str) -> list[RelPath]:
    """The files that have the words of `text`. Refuses when it cannot name them all."""
    import numpy as np

    from pi_lsp.search import terms

    view = project.index.view(snapshot)
    if not view.complete:
        raise Refusal("It names no file, and the index is not ready. Put the path above it.")
    # Numbers are left out, since they may be pasted line numbers.
    words = [term for term in dict.fromkeys(terms(text)) if not term.isdigit()][:_MOST_TERMS]
    postings = (view.postings("body", word).docs for word in words)
    docs = reduce(np.intersect1d, postings, np.arange(len(view)))
    if len(docs) > _MOST_FILES:
        raise Refusal("It names no file, and too many have its words. Put the path above it.")
    return [view.paths[doc] for doc in docs]
